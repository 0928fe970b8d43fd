package fetch

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
)

// These addresses are only judged, never dialled.
func TestWhichAddressesArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: `1.1.1.1 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::1.1.1.1 2002:101:101::1`,
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.9.9.9 169.254.0.1 172.16.0.1 192.0.0.8 192.168.0.1 198.19.0.1
			203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::1%lo ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1
			64:ff9b::10.0.0.1 64:ff9b::7f00:1%lo 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2001:db8::1%lo 2002:7f00:1::1
			fc00::1 fd00::1 fe80::1%eth0 fec0::1 ff02::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := new(guard).check(netip.MustParseAddr(address)) == nil; got != want {
				t.Errorf("%s: allowed is %t", address, got)
			}
		}
	}
}

func wantForbidden(t *testing.T, session *Session, url string) {
	t.Helper()
	if _, _, err := get(t, session, url); !errors.Is(err, ErrForbiddenAddress) || Retryable(err) {
		t.Errorf("%s: got %v, want ErrForbiddenAddress", url, err)
	}
}

// serveAt starts a second site on another loopback address, with the port of the first.
func serveAt(t *testing.T, address string, first *site) *site {
	listener, err := net.Listen("tcp", net.JoinHostPort(address, first.port()))
	if err != nil {
		t.Skipf("this system cannot listen on %s: %v", address, err)
	}
	s := newSite(t, hello)
	_ = s.Listener.Close()
	s.Listener = listener
	s.Start()
	return s
}

func TestLoopbackIsRefusedInEverySpelling(t *testing.T) {
	site := serve(t, hello)
	config := Config{
		resolver:  serveDNS(t, zone(map[string]string{"inside.test.": "127.0.0.1"})),
		ConnectTo: []string{"inside.test:80::" + site.port()}, // names a port, but no address
	}
	session := newSession(t, config)
	for _, host := range []string{"127.0.0.1", "[::ffff:7f00:1]", "inside.test"} {
		wantForbidden(t, session, "http://"+host+":"+site.port()+"/")
	}
	wantForbidden(t, session, "http://inside.test/")
	if got := site.connections.Load(); got != 0 {
		t.Errorf("%d connections were made", got)
	}

	config.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	mustGet(t, newSession(t, config), "http://inside.test/")
}

func TestTrustCoversOneAddressOfOneSession(t *testing.T) {
	typed := serve(t, hello)
	other := serveAt(t, "127.0.0.2", typed)
	client := newClient(t, Config{})
	trusting := open(t, client, SessionConfig{StartURL: typed.URL + "/", TrustStart: true})
	mustGet(t, trusting, typed.URL+"/")
	wantForbidden(t, trusting, other.URL+"/")
	wantForbidden(t, open(t, client, SessionConfig{StartURL: typed.URL + "/"}), typed.URL+"/")
}

func TestConnectToCoversOnlyItsHost(t *testing.T) {
	site := serve(t, hello)
	session := newSession(t, Config{ConnectTo: []string{"Example.com:80:127.0.0.1:" + site.port()}})
	mustGet(t, session, "http://example.com/")
	wantForbidden(t, session, site.URL+"/")
}

func TestANameThatChangesItsAddressIsCheckedAgain(t *testing.T) {
	var address atomic.Value
	address.Store("127.0.0.1")
	first := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") })
	second := serveAt(t, "127.0.0.2", first)
	resolver := serveDNS(t, func(string) string { return address.Load().(string) })
	url := "http://fickle.test:" + first.port() + "/"
	sessions := []*Session{
		newSession(t, Config{resolver: resolver, AllowNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}),
		open(t, newClient(t, Config{resolver: resolver}), SessionConfig{StartURL: url, TrustStart: true}),
	}
	for _, session := range sessions {
		mustGet(t, session, url)
	}
	address.Store("127.0.0.2")
	for _, session := range sessions {
		wantForbidden(t, session, url)
	}
	if second.connections.Load() != 0 {
		t.Error("the second address was dialled")
	}
}

func TestAProxyDoesNotGetRoundTheGuard(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	t.Setenv("HTTP_PROXY", proxy.URL)
	session := newSession(t, Config{
		resolver:      serveDNS(t, zone(map[string]string{"allowed.test.": "127.0.0.2", "inside.test.": "127.0.0.1"})),
		AllowNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.2/32")},
	})
	for _, url := range []string{"http://allowed.test/a|b?", "http://only-the-proxy-knows.test//a"} {
		if got := mustGet(t, session, url); got != url {
			t.Errorf("the proxy was asked for %q, want %q", got, url)
		}
	}
	for _, url := range []string{"http://inside.test/", "http://intranet/", "http://wiki.internal./", proxy.URL + "/"} {
		wantForbidden(t, session, url)
	}
	if got := proxy.requests.Load(); got != 2 {
		t.Errorf("the proxy got %d requests, want 2", got)
	}
}

func TestHTTPSThroughAProxy(t *testing.T) {
	site := serveTLS(t, hello)
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "example.com:443" || r.Header.Get("Proxy-Authorization") == "" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = far.Close() }()
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(near, far)
			_ = near.Close()
		}()
		_, _ = io.Copy(far, near)
	})
	t.Setenv("HTTPS_PROXY", "http://me:secret@"+proxy.Listener.Addr().String())
	session := newSession(t, Config{RootCAs: site.config().RootCAs, resolver: serveDNS(t, zone(nil))})
	mustGet(t, session, "https://example.com/")
	if _, _, err := get(t, session, "https://other.test/"); err == nil || !strings.Contains(err.Error(), "proxy answered with status 407") {
		t.Errorf("got %v", err)
	}
}
