package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/wait"
	"github.com/mapstage/mapstage/stage"
)

const (
	// startGrace is how long a service waits for a server that may have been started together with it.
	startGrace    = 10 * time.Second
	reconnectWait = 250 * time.Millisecond
)

// NATS says where the stage is. The second variables are those of the nats command.
type NATS struct {
	URL      Servers `setting:"NATS_URL" group:"nats" name:"nats-url" placeholder:"URL,..." help:"The NATS servers (NATS_URL). Default: 127.0.0.1:4222, which a worker then runs itself."`
	User     string  `setting:"NATS_USER" group:"nats" name:"nats-user" placeholder:"NAME" help:"A user name or, without a password, a token (NATS_USER)."`
	Password string  `setting:"NATS_PASSWORD" group:"nats" name:"nats-password" placeholder:"SECRET" help:"The user's password (NATS_PASSWORD)."`
	Token    string  `setting:"NATS_TOKEN" group:"nats" name:"nats-token" placeholder:"SECRET" help:"A token (NATS_TOKEN)."`
	Creds    string  `setting:"NATS_CREDS" group:"nats" name:"nats-creds" placeholder:"FILE" help:"A credentials file (NATS_CREDS)."`
	NKey     string  `setting:"NATS_NKEY" group:"nats" name:"nats-nkey" placeholder:"FILE" help:"An NKey seed file (NATS_NKEY)."`
	JWT      string  `setting:"NATS_JWT" group:"nats" name:"nats-jwt" placeholder:"JWT" help:"A user JWT, in place of a credentials file (NATS_JWT)."`
	Seed     string  `setting:"NATS_SEED" group:"nats" name:"nats-seed" placeholder:"SECRET" help:"The seed for that JWT (NATS_SEED)."`
	CA       string  `setting:"NATS_CA" group:"nats" name:"nats-ca" placeholder:"FILE" help:"The certificates that vouch for the servers (NATS_CA)."`
	Cert     string  `setting:"NATS_CERT" group:"nats" name:"nats-cert" placeholder:"FILE" help:"A client certificate (NATS_CERT)."`
	Key      string  `setting:"NATS_KEY" group:"nats" name:"nats-key" placeholder:"FILE" help:"That certificate's private key (NATS_KEY)."`
	TLSFirst bool    `setting:"" group:"nats" name:"nats-tls-first" help:"Start TLS before the server's greeting."`
	Timeout  Period  `setting:"NATS_TIMEOUT" group:"nats" name:"nats-timeout" default:"5s" help:"How long to wait for a server's answer (NATS_TIMEOUT)."`

	SubjectPrefix  subject        `setting:"" group:"nats" default:"map" help:"The first part of every subject."`
	RequestsStream requestsStream `setting:"" group:"nats" default:"MAP_REQUESTS" help:"The stream of requests."`
	ResultsStream  resultsStream  `setting:"" group:"nats" default:"MAP_RESULTS" help:"The stream of results."`
}

// Names returns the names of the subjects and streams.
func (n *NATS) Names() stage.Names {
	return stage.Names{Prefix: string(n.SubjectPrefix), Requests: string(n.RequestsStream), Results: string(n.ResultsStream)}
}

// Connect connects a command that a person waits for, and fails at once if no
// server answers. The caller closes the connection, through Conn.
func (n *NATS) Connect(extra ...nats.Option) (jetstream.JetStream, error) {
	options, err := n.options()
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(cmp.Or(n.URL.private, nats.DefaultURL), append(options, extra...)...)
	switch {
	case errors.Is(err, nats.ErrNoServers):
		return nil, fmt.Errorf("%w at %s; start `mapstage worker`, or name a server with --nats-url", err, n.URL)
	case errors.Is(err, nats.ErrAuthorization):
		return nil, fmt.Errorf("%w at %s; check NATS_CREDS, NATS_NKEY, NATS_TOKEN, or NATS_USER and NATS_PASSWORD", err, n.URL)
	case err != nil:
		return nil, fmt.Errorf("connecting to NATS at %s: %w", n.URL, err)
	}
	return jetstream.New(conn, jetstream.WithDefaultTimeout(time.Duration(n.Timeout)))
}

// ConnectService connects a long-running program. It gives the server a little
// time to start, and from then on reconnects without end.
func (n *NATS) ConnectService(ctx context.Context, log *slog.Logger, extra ...nats.Option) (jetstream.JetStream, error) {
	options := append([]nats.Option{
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.NoCallbacksAfterClientClose(),
		// A server that froze or lost its network closes nothing; only pings notice.
		nats.PingInterval(5 * time.Second),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the connection to NATS", "error", err) }),
		nats.ReconnectHandler(func(c *nats.Conn) { log.Info("reconnected to NATS", "server", c.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS error", "error", err) }),
	}, extra...)
	for deadline := time.Now().Add(startGrace); ; {
		js, err := n.Connect(options...)
		if !errors.Is(err, nats.ErrNoServers) || time.Now().After(deadline) {
			return js, err
		}
		if err := wait.For(ctx, reconnectWait); err != nil {
			return nil, err
		}
	}
}

func (n *NATS) options() ([]nats.Option, error) {
	options := []nats.Option{nats.Name("mapstage"), nats.Timeout(time.Duration(n.Timeout)), nats.ReconnectWait(reconnectWait)}
	switch {
	case n.Creds != "":
		options = append(options, nats.UserCredentials(n.Creds))
	case n.JWT != "" || n.Seed != "":
		options = append(options, nats.UserJWTAndSeed(n.JWT, n.Seed))
	case n.NKey != "":
		nkey, err := nats.NkeyOptionFromSeed(n.NKey)
		if err != nil {
			return nil, fmt.Errorf("--nats-nkey: %w", err)
		}
		options = append(options, nkey)
	}
	user, password, token := n.Login()
	options = append(options, nats.UserInfo(user, password), nats.Token(token))
	if n.CA != "" {
		options = append(options, nats.RootCAs(n.CA))
	}
	if n.Cert != "" || n.Key != "" {
		options = append(options, nats.ClientCert(n.Cert, n.Key))
	}
	if n.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	return options, nil
}

// Login returns a user and a password, or a token. As for the nats command, a
// user without a password is a token.
func (n *NATS) Login() (user, password, token string) {
	if n.Password == "" {
		return "", "", cmp.Or(n.Token, n.User)
	}
	return n.User, n.Password, ""
}

// Servers is a list of NATS URLs, which may hold credentials.
type Servers struct{ private, public string }

// IsZero reports whether no server was named.
func (s Servers) IsZero() bool { return s.private == "" }

// String returns the URLs without their credentials.
func (s Servers) String() string { return cmp.Or(s.public, nats.DefaultURL) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Servers) UnmarshalText(text []byte) error {
	var public []string
	for raw := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		if !strings.Contains(raw, "://") {
			raw = "nats://" + raw
		}
		u, err := url.Parse(raw)
		if err != nil || u.Host == "" || u.User == nil && strings.Contains(raw, "@") || !natsScheme(u.Scheme) {
			return errors.New("want URLs such as nats://host:4222 or tls://host:4222, with any credentials percent-encoded")
		}
		public = append(public, u.Scheme+"://"+u.Host)
	}
	*s = Servers{string(text), strings.Join(public, ",")}
	return nil
}

func natsScheme(scheme string) bool {
	return scheme == "nats" || scheme == "tls" || scheme == "ws" || scheme == "wss"
}

type subject string

func (s *subject) UnmarshalText(text []byte) error {
	*s = subject(text)
	return stage.Names{Prefix: string(text)}.Validate()
}

type requestsStream string

func (s *requestsStream) UnmarshalText(text []byte) error {
	*s = requestsStream(text)
	return stage.Names{Requests: string(text)}.Validate()
}

type resultsStream string

func (s *resultsStream) UnmarshalText(text []byte) error {
	*s = resultsStream(text)
	return stage.Names{Results: string(text)}.Validate()
}
