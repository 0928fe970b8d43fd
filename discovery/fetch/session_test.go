package fetch

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
)

// twoSchemes serves one handler over http and, on port 443, over https.
func twoSchemes(t *testing.T, handler http.HandlerFunc) Config {
	secure := serveTLS(t, handler)
	config := secure.config()
	config.ConnectTo = []string{":443:" + secure.Listener.Addr().String(), "::" + serve(t, handler).Listener.Addr().String()}
	return config
}

func echo(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get(name)) }
}

func TestWhereTheSessionsHeaderGoes(t *testing.T) {
	client := newClient(t, twoSchemes(t, echo("X-Key")))
	for start, urls := range map[string]map[string]string{
		"https://example.com/": {
			"https://example.com/": "k", "https://www.example.com/": "k",
			"http://example.com/": "", "https://docs.example.com/": "",
		},
		"http://www.example.com/": {"http://example.com/": "k", "https://www.example.com/": "k", "http://other.test/": ""},
	} {
		session := open(t, client, SessionConfig{StartURL: start, Subdomains: true, Header: http.Header{"x-key": {"k"}}})
		for url, want := range urls {
			if got := mustGet(t, session, url); got != want {
				t.Errorf("from %s, %s got %q, want %q", start, url, got, want)
			}
		}
	}
}

func TestWhereAHostsHeadersGo(t *testing.T) {
	config := twoSchemes(t, echo("X-Key"))
	config.Hosts = map[string]Host{
		"Example.com":             {Headers: map[string]string{"x-key": "secure"}, Concurrency: 2},
		"http://a.example.com/":   {Headers: map[string]string{"x-key": "either"}},
		"http://b.example.com:81": {Headers: map[string]string{"x-key": "one port"}},
	}
	client := newClient(t, config)
	session := open(t, client, SessionConfig{})
	for url, want := range map[string]string{
		"https://example.com/": "secure", "http://example.com/": "", "https://www.example.com/": "",
		"http://a.example.com/": "either", "https://a.example.com/": "either",
		"http://b.example.com:81/": "one port", "http://b.example.com/": "",
	} {
		if got := mustGet(t, session, url); got != want {
			t.Errorf("%s got %q, want %q", url, got, want)
		}
	}
	if own, other := client.Concurrency("http://example.com"), client.Concurrency("https://other.test"); own != 2 || other != 8 {
		t.Errorf("concurrency is %d and %d, want 2 and 8", own, other)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, config := range map[string]Config{
		"rate is -1":           {Rate: -1},
		"a.test: rate is NaN":  {Hosts: map[string]Host{"a.test": {Rate: new(math.NaN())}}},
		"concurrency is -1":    {Concurrency: -1},
		"user agent":           {UserAgent: "a\nb"},
		`"a.test/docs" is not`: {Hosts: map[string]Host{"a.test/docs": {}}},
		`"*.a.test" is not`:    {Hosts: map[string]Host{"*.a.test": {}}},
		"credentials":          {Hosts: map[string]Host{"me:secret@a.test": {}}},
		"named twice":          {Hosts: map[string]Host{"a.test": {}, "A.test": {}}},
		"a header needs":       {Hosts: map[string]Host{"a.test": {Headers: map[string]string{"Key: secret": ""}}}},
		`"a:80:b" is not`:      {ConnectTo: []string{"a:80:b"}},
		`"::b:99999" is not`:   {ConnectTo: []string{"::b:99999"}},
	} {
		if _, err := New(config); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestConnectToReadsIPv6(t *testing.T) {
	if got, ok := parseConnectRule("[0::1]:080:[::2]:"); !ok || got != (connectRule{"::1", "80", "::2", ""}) {
		t.Errorf("got %+v, %t", got, ok)
	}
}

func TestEachSessionHasItsOwnCookies(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if cookie := r.URL.Query().Get("set"); cookie != "" {
			w.Header().Set("Set-Cookie", cookie)
		}
		echo("Cookie")(w, r)
	})
	client := newClient(t, site.config())
	session := open(t, client, SessionConfig{StartURL: "http://example.com/", Header: http.Header{"Cookie": {"typed=1"}}})
	mustGet(t, session, "http://example.com/shop/cart?set=seen=a,b")
	for url, want := range map[string]string{
		"http://example.com/shop/pay": "typed=1; seen=a,b", "http://example.com/": "typed=1", "http://other.test/shop/": "",
	} {
		if got := mustGet(t, session, url); got != want {
			t.Errorf("%s got %q, want %q", url, got, want)
		}
	}
	if got := mustGet(t, open(t, client, SessionConfig{}), "http://example.com/shop/pay"); got != "" {
		t.Errorf("another session sent %q", got)
	}

	var sent string
	for i := range maxCookies + 10 {
		sent = mustGet(t, session, fmt.Sprintf("http://other.test/?set=cookie%d=1", i))
	}
	if len(sent) > maxCookieHeader || len(session.cookies.known) > maxCookies {
		t.Errorf("sent %d bytes of %d cookies", len(sent), len(session.cookies.known))
	}
}

func TestClosedSessionsLeaveNothingBehind(t *testing.T) {
	for scheme, site := range map[string]*site{"http": serve(t, hello), "https": serveTLS(t, hello)} {
		client := newClient(t, site.config())
		for i := range 50 {
			url := fmt.Sprintf("%s://site%d.example.com/", scheme, i)
			session := client.NewSession(SessionConfig{StartURL: url, TrustStart: i%2 == 0})
			mustGet(t, session, url)
			session.Close()
			<-site.closed
		}
		if left := len(client.hosts.byName); left != 0 {
			t.Errorf("%s: %d hosts are still kept", scheme, left)
		}
	}
}

func TestRobots(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Host {
		case "moved.test":
			http.Redirect(w, r, "//rules.test/elsewhere", http.StatusFound)
		case "loop.test":
			http.Redirect(w, r, "/robots.txt", http.StatusFound)
		case "rules.test":
			_, _ = io.WriteString(w, "one\ntwo")
		case "long.test":
			_, _ = io.WriteString(w, "one\ntwo and more")
		case "down.test":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			http.Error(w, "Disallow: /", http.StatusForbidden)
		}
	})
	session := newSession(t, site.config())
	for host, want := range map[string]string{"moved": "one\ntwo", "long": "one\n", "loop": "", "closed": ""} {
		body, cut, err := session.Robots(t.Context(), "http://"+host+".test", len("one\ntwo"))
		if err != nil || string(body) != want || cut != (host == "long") {
			t.Errorf("%s: got %q, cut %t, error %v", host, body, cut, err)
		}
	}
	_, _, err := session.Robots(t.Context(), "http://down.test", 100)
	if status, ok := errors.AsType[*StatusError](err); !ok || status.Status != http.StatusServiceUnavailable || !Retryable(err) {
		t.Errorf("got %v, want status 503", err)
	}
}

func TestCookiesGoBackAsTheyCame(t *testing.T) {
	for _, cookie := range []string{`a={"ok":[1, 2]}`, `cart[id]=1`, `a="b c"`, `a=café`, `a=1+%20=\`, `a=`} {
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Set-Cookie", cookie+" ; Path=/")
			_, _ = w.Write([]byte(r.Header.Get("Cookie")))
		})
		session := newSession(t, site.config())
		for _, want := range []string{"", cookie} {
			if _, got, err := get(t, session, "http://example.com/"); err != nil || got != want {
				t.Errorf("sent %q with error %v, want %q", got, err, want)
			}
		}
	}
}
