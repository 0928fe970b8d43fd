package discovery_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mapstage/mapstage/discovery"
)

func mustRun(t *testing.T, mapper *discovery.Mapper, request discovery.Request, options discovery.Options) *discovery.State {
	t.Helper()
	request.URL = home
	state, err := mapper.Run(t.Context(), request, options)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func withTag(contentType, content string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		w.Header().Set("Content-Type", contentType)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
}

func TestWhatWasReadInPartIsNotReused(t *testing.T) {
	s := serve(t, routes{"/": withTag("text/html", anchors("/a")), "/sitemap.xml": withTag("text/xml", listOf("urlset", "url", []string{"/b", "/c"}))})
	capped := s.mapper(t)
	capped.MaxURLs = 3
	for _, earlier := range []*discovery.State{
		mustRun(t, capped, discovery.Request{}, discovery.Options{}),
		mustRun(t, s.mapper(t), discovery.Request{UseLinks: new(false)}, discovery.Options{}),
	} {
		again := mustRun(t, s.mapper(t), discovery.Request{}, discovery.Options{Previous: earlier})
		siteCase{urls: "/ /a /b /c"}.check(t, s, again.Result())
	}
}

func TestASilentTwinRemovesNothing(t *testing.T) {
	r := routes{"/": page("/a", "http://example.com/b"), "http://example.com/": moved(home)}
	s := serve(t, r)
	earlier := mustRun(t, s.mapper(t), discovery.Request{}, discovery.Options{})
	r["http://example.com/"] = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	s.set(r)
	again := mustRun(t, s.mapper(t), discovery.Request{}, discovery.Options{Previous: earlier}).Result()
	if got, want := changesOf(again), "[/: /a:same] removed [] unconfirmed [/b]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheLastMatchOfAFilterCanBeRemoved(t *testing.T) {
	s, request := serve(t, routes{"/": page("/a", "/sale")}), discovery.Request{Include: []string{"/sale"}}
	earlier := mustRun(t, s.mapper(t), request, discovery.Options{})
	s.set(routes{"/": page("/a")})
	if got := changesOf(mustRun(t, s.mapper(t), request, discovery.Options{Previous: earlier}).Result()); got != "[] removed [/sale] unconfirmed []" {
		t.Errorf("got %s", got)
	}
}

func TestAResumedMapRegainsItsCookies(t *testing.T) {
	s, path := serve(t, nil), fileOf(t, nil)
	interrupt(t, s, path, routes{
		"/": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Set-Cookie", "in=1")
			page("/stop")(w, r)
		},
		"/last": needsCookie(moved("/"), page("/inside")),
	})
	siteCase{urls: "/ /stop /last /inside"}.check(t, s, mustJournal(t, s, path, discovery.Request{}))
}

func TestAResumedMapFollowsTodaysRules(t *testing.T) {
	s, path := serve(t, nil), fileOf(t, nil)
	r := routes{"/robots.txt": text("User-agent: *\nDisallow: /a"), "/": page("/a", "/stop"), "/a": page("/b")}
	interrupt(t, s, path, r)
	r["/robots.txt"] = text("User-agent: *\nDisallow: /stop")
	s.set(r)
	siteCase{urls: "/ /a /b /stop", never: "/stop", rows: map[string]string{"/stop": `"disallowed":true`}}.
		check(t, s, mustJournal(t, s, path, discovery.Request{}))
}

func TestAResumedMapReadsAGuessThatWasDeclaredLater(t *testing.T) {
	s, path := serve(t, nil), fileOf(t, nil)
	// With one request at a time, the guess is passed over before /a is read.
	s.config.Concurrency = 1
	r := routes{
		"/robots.txt": text("User-agent: *\nDisallow: /stop"), "/": page("/a"),
		"/sitemap.xml": moved("/stop"), "/a": html(`<link rel=sitemap href="/stop">`),
	}
	interrupt(t, s, path, r)
	r["/stop"] = urlset("/b")
	s.set(r)
	siteCase{urls: "/ /a /b"}.check(t, s, mustJournal(t, s, path, discovery.Request{}))
}

func TestASitemapCutByTheCeilingIsNotReusedAlthoughTheLimitWasHitToo(t *testing.T) {
	s := serve(t, routes{"/": page(), "/sitemap.xml": withTag("text/xml", listOf("urlset", "url", []string{"/a", "/b", "/c", "/d", "/b"}))})
	capped := s.mapper(t)
	capped.MaxURLs = 4
	earlier := mustRun(t, capped, discovery.Request{Limit: new(2)}, discovery.Options{})
	again := mustRun(t, s.mapper(t), discovery.Request{}, discovery.Options{Previous: earlier})
	siteCase{urls: "/ /a /b /c /d"}.check(t, s, again.Result())
}
