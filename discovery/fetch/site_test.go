package fetch

import (
	"context"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/net/dns/dnsmessage"
)

func TestMain(m *testing.M) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"} {
		_ = os.Unsetenv(name)
	}
	goleak.VerifyTestMain(m)
}

// site is a server on loopback that counts what reaches it.
type site struct {
	*httptest.Server
	requests, connections atomic.Int64
	closed                chan struct{} // gets a value for each connection that ends
}

func newSite(tb testing.TB, handler http.HandlerFunc) *site {
	s := &site{closed: make(chan struct{}, 10000)}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.connections.Add(1)
		case http.StateClosed:
			s.closed <- struct{}{}
		}
	}
	tb.Cleanup(s.Close)
	return s
}

func serve(tb testing.TB, handler http.HandlerFunc) *site {
	s := newSite(tb, handler)
	s.Start()
	return s
}

// serveTLS speaks HTTP/2, with a certificate for example.com and the hosts below it.
func serveTLS(tb testing.TB, handler http.HandlerFunc) *site {
	s := newSite(tb, handler)
	s.EnableHTTP2 = true
	s.StartTLS()
	return s
}

// serveRaw answers every request with the given bytes, and hangs up.
func serveRaw(t *testing.T, answer string) *site {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		_, _ = io.WriteString(conn, answer)
		_ = conn.Close()
	})
}

func hello(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }

func (s *site) port() string {
	_, port, _ := net.SplitHostPort(s.Listener.Addr().String())
	return port
}

// config sends every host's requests to the site.
func (s *site) config() Config {
	config := Config{ConnectTo: []string{"::" + s.Listener.Addr().String()}}
	if s.TLS != nil {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AddCert(s.Certificate())
	}
	return config
}

func newClient(tb testing.TB, config Config) *Client {
	tb.Helper()
	if config.RetryDelay == 0 {
		config.RetryDelay = time.Millisecond
	}
	client, err := New(config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(client.Close)
	return client
}

func open(tb testing.TB, client *Client, config SessionConfig) *Session {
	session := client.NewSession(config)
	tb.Cleanup(session.Close)
	return session
}

func newSession(tb testing.TB, config Config) *Session {
	return open(tb, newClient(tb, config), SessionConfig{})
}

func get(tb testing.TB, session *Session, url string) (resp Response, body string, err error) {
	resp, err = session.Get(tb.Context(), Request{URL: url}, func(_ Response, r io.Reader) error {
		data, err := io.ReadAll(r)
		body = string(data)
		return err
	})
	return resp, body, err
}

func mustGet(t *testing.T, session *Session, url string) string {
	t.Helper()
	resp, body, err := get(t, session, url)
	if err != nil || resp.Status != http.StatusOK {
		t.Fatalf("%s: status %d, error %v", url, resp.Status, err)
	}
	return body
}

// serveDNS returns a resolver that asks only a name server on loopback. An
// empty address means that the name does not exist.
func serveDNS(t *testing.T, addressOf func(name string) string) *net.Resolver {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		packet := make([]byte, 1500)
		for {
			n, from, err := conn.ReadFrom(packet)
			var m dnsmessage.Message
			if err != nil || m.Unpack(packet[:n]) != nil {
				return
			}
			m.Response, m.RecursionAvailable, m.RCode = true, true, dnsmessage.RCodeNameError
			if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
				if addr, err := netip.ParseAddr(addressOf(q.Name.String())); err == nil {
					m.RCode = dnsmessage.RCodeSuccess
					m.Answers = []dnsmessage.Resource{{
						Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
						Body:   &dnsmessage.AResource{A: addr.As4()},
					}}
				}
			}
			answer, _ := m.Pack()
			_, _ = conn.WriteTo(answer, from)
		}
	}()
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", conn.LocalAddr().String())
	}}
}

func zone(addresses map[string]string) func(string) string {
	return func(name string) string { return addresses[name] }
}
