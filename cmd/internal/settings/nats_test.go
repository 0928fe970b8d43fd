package settings

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

func startServer(t *testing.T, options *server.Options) *server.Server {
	t.Helper()
	options.Host, options.NoSigs = "127.0.0.1", true
	if options.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s
}

func tempFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// vouchFor gives a server that trusts a new operator, and that operator's JWT for a user.
func vouchFor(user string) (*server.Options, string) {
	operator, _ := nkeys.CreateOperator()
	operatorKey, _ := operator.PublicKey()
	account, _ := nkeys.CreateAccount()
	accountKey, _ := account.PublicKey()
	accountJWT, _ := jwt.NewAccountClaims(accountKey).Encode(operator)
	userJWT, _ := jwt.NewUserClaims(user).Encode(account)
	resolver := &server.MemAccResolver{}
	_ = resolver.Store(accountKey, accountJWT)
	return &server.Options{TrustedKeys: []string{operatorKey}, AccountResolver: resolver}, userJWT
}

func TestConnectWithCredentials(t *testing.T) {
	user, _ := nkeys.CreateUser()
	seed, _ := user.Seed()
	publicKey, _ := user.PublicKey()

	https := httptest.NewTLSServer(nil) // for its certificate
	https.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(https.TLS.Certificates[0].PrivateKey)
	certFile := tempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: https.Certificate().Raw}))
	keyFile := tempFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	mutualTLS := &tls.Config{Certificates: https.TLS.Certificates, ClientAuth: tls.RequireAnyClientCert}

	operatorMode, userJWT := vouchFor(publicKey)
	creds, _ := jwt.FormatUserConfig(userJWT, seed)

	tests := map[string]struct {
		server *server.Options
		env    map[string]string
	}{
		"password":      {&server.Options{Username: "me", Password: "secret"}, map[string]string{"NATS_USER": "me", "NATS_PASSWORD": "secret"}},
		"token":         {&server.Options{Authorization: "secret"}, map[string]string{"NATS_TOKEN": "secret"}},
		"user as token": {&server.Options{Authorization: "secret"}, map[string]string{"NATS_USER": "secret"}},
		"nkey":          {&server.Options{Nkeys: []*server.NkeyUser{{Nkey: publicKey}}}, map[string]string{"NATS_NKEY": tempFile(t, seed)}},
		"creds":         {operatorMode.Clone(), map[string]string{"NATS_CREDS": tempFile(t, creds)}},
		"JWT":           {operatorMode.Clone(), map[string]string{"NATS_JWT": userJWT, "NATS_SEED": string(seed)}},
		"TLS first": {
			&server.Options{TLSConfig: https.TLS, TLSTimeout: 30, TLSHandshakeFirst: true},
			map[string]string{"NATS_CA": certFile, "MAPSTAGE_NATS_TLS_FIRST": "true"},
		},
		"mutual TLS": {&server.Options{TLSConfig: mutualTLS, TLSTimeout: 30}, map[string]string{"NATS_CA": certFile, "NATS_CERT": certFile, "NATS_KEY": keyFile}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			address := startServer(t, test.server).Addr().String()
			stranger := mustSettle(t, "", "--nats-url", "nats://me:wrong-secret@"+address, "--nats-timeout", "300ms")
			if _, err := stranger.Connect(); err == nil || !strings.Contains(err.Error(), address) || strings.Contains(err.Error(), "secret") {
				t.Errorf("with the wrong credentials: %v", err)
			}
			for name, value := range test.env {
				t.Setenv(name, value)
			}
			member := mustSettle(t, "", "--nats-url", address)
			js, err := member.Connect()
			if err != nil {
				t.Fatal(err)
			}
			js.Conn().Close()
		})
	}
}

func TestOnlyAServiceWaitsForItsServer(t *testing.T) {
	first := startServer(t, &server.Options{})
	address := first.Addr().(*net.TCPAddr)
	first.Shutdown()
	all := mustSettle(t, "", "--nats-url", address.String())
	if _, err := all.Connect(); err == nil || !strings.Contains(err.Error(), "mapstage worker") {
		t.Errorf("a command got %v", err)
	}

	// The server starts only once the service has been refused.
	var second *server.Server
	dialer := dialerFunc(func(network, target string) (net.Conn, error) {
		conn, err := net.Dial(network, target)
		if second == nil {
			second = startServer(t, &server.Options{Port: address.Port})
		}
		return conn, err
	})
	js, err := all.ConnectService(t.Context(), slog.New(slog.DiscardHandler), nats.SetCustomDialer(dialer))
	if err != nil {
		t.Fatal(err)
	}
	defer js.Conn().Close()

	connected := js.Conn().StatusChanged(nats.CONNECTED)
	second.Shutdown()
	startServer(t, &server.Options{Port: address.Port})
	select {
	case <-connected:
	case <-time.After(time.Minute):
		t.Error("the service did not reconnect")
	}
}

type dialerFunc func(network, address string) (net.Conn, error)

func (f dialerFunc) Dial(network, address string) (net.Conn, error) { return f(network, address) }
