package discovery_test

import (
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const home = "https://example.com"

// full puts a path on the home origin.
func full(url string) string {
	if strings.HasPrefix(url, "/") {
		return home + url
	}
	return url
}

// routes maps URLs to their answers. The key "*" takes all others, which else give 404.
type routes map[string]http.HandlerFunc

// A site answers on loopback for every host name, over http and HTTP/2.
type site struct {
	config fetch.Config

	mu     sync.Mutex
	routes routes
	hits   []string
}

func serve(t testing.TB, r routes) *site {
	t.Helper()
	s := new(site)
	s.set(r)
	plain, secure := httptest.NewServer(s), httptest.NewUnstartedServer(s)
	secure.EnableHTTP2, secure.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	s.config = fetch.Config{
		RootCAs: x509.NewCertPool(), RetryDelay: time.Microsecond,
		ConnectTo: []string{":443:" + secure.Listener.Addr().String(), "::" + plain.Listener.Addr().String()},
	}
	s.config.RootCAs.AddCert(secure.Certificate())
	return s
}

func (s *site) set(r routes) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes, s.hits = routes{}, nil
	for url, handler := range r {
		s.routes[full(url)] = handler
	}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	url := "http://" + r.Host + r.RequestURI
	if r.TLS != nil {
		url = "https://" + r.Host + r.RequestURI
	}
	s.mu.Lock()
	s.hits = append(s.hits, url)
	handler := s.routes[url]
	if handler == nil {
		handler = s.routes["*"]
	}
	s.mu.Unlock()
	if handler == nil {
		handler = status(http.StatusNotFound)
	}
	handler(w, r)
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.hits)
}

func (s *site) count(url string) int {
	return len(slices.DeleteFunc(s.requests(), func(hit string) bool { return hit != full(url) }))
}

func (s *site) mapper(t testing.TB) *discovery.Mapper {
	t.Helper()
	client, err := fetch.New(s.config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return &discovery.Mapper{Client: client}
}

func (s *site) run(t testing.TB, request discovery.Request) *discovery.Result {
	t.Helper()
	if request.URL == "" {
		request.URL = home
	}
	state, err := s.mapper(t).Run(t.Context(), request, discovery.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return state.Result()
}

func body(contentType, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = strings.Fields(contentType)
		_, _ = io.WriteString(w, text)
	}
}

func html(text string) http.HandlerFunc { return body("text/html", text) }
func text(text string) http.HandlerFunc { return body("text/plain", text) }

func anchors(hrefs ...string) string {
	var b strings.Builder
	for _, href := range hrefs {
		fmt.Fprintf(&b, `<a href="%s">to %[1]s</a>`, href)
	}
	return b.String()
}

func page(hrefs ...string) http.HandlerFunc { return html(anchors(hrefs...)) }

func listOf(root, element string, urls []string) string {
	var b strings.Builder
	for _, url := range urls {
		fmt.Fprintf(&b, "<%s><loc>%s</loc></%[1]s>", element, full(url))
	}
	return "<" + root + ">" + b.String() + "</" + root + ">"
}

func urlset(urls ...string) http.HandlerFunc { return text(listOf("urlset", "url", urls)) }
func index(urls ...string) http.HandlerFunc  { return text(listOf("sitemapindex", "sitemap", urls)) }

func status(code int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(code)
	}
}

func moved(to string) http.HandlerFunc { return status(http.StatusFound, "Location", to) }

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func urlsOf(result *discovery.Result) []string {
	urls := []string{}
	for _, row := range result.URLs {
		urls = append(urls, strings.TrimPrefix(row.URL, home))
	}
	return urls
}

func gapsOf(result *discovery.Result) string {
	var reasons []string
	for _, gap := range result.Gaps {
		reasons = append(reasons, string(gap.Reason))
	}
	return strings.Join(reasons, " ")
}

func rowOf(result *discovery.Result, url string) discovery.Row {
	for _, row := range result.URLs {
		if row.URL == full(url) {
			return row
		}
	}
	return discovery.Row{}
}
