package discovery_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery"
)

// A siteCase is a site and its right map.
type siteCase struct {
	routes  routes
	request discovery.Request
	urls    string            // exactly these
	gaps    string            // exactly these
	never   string            // not requested
	once    string            // requested exactly once
	rows    map[string]string // a part of the row's JSON
	code    discovery.ErrorCode
	retry   bool
}

func runCases(t *testing.T, cases map[string]siteCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := serve(t, c.routes)
			c.check(t, s, s.run(t, c.request))
		})
	}
}

func (c siteCase) check(t *testing.T, s *site, result *discovery.Result) {
	t.Helper()
	if failure := cmp.Or(result.Error, new(discovery.Error)); failure.Code != c.code || failure.Retryable != c.retry || result.OK != (c.code == "") {
		t.Fatalf("the error is %#v, want %q with retryable %v", failure, c.code, c.retry)
	}
	if got, want := slices.Sorted(slices.Values(urlsOf(result))), slices.Sorted(strings.FieldsSeq(c.urls)); !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
	if got := gapsOf(result); got != c.gaps {
		t.Errorf("the gaps are %+v, want %q", result.Gaps, c.gaps)
	}
	if (result.Coverage == discovery.Exhaustive) != (c.gaps == "" && c.code == "") || result.Total != len(result.URLs) {
		t.Errorf("coverage %s and total %d do not fit", result.Coverage, result.Total)
	}
	for want, urls := range []string{c.never, c.once} {
		for url := range strings.FieldsSeq(urls) {
			if got := s.count(url); got != want {
				t.Errorf("%s was requested %d times, want %d", url, got, want)
			}
		}
	}
	for url, want := range c.rows {
		if got, _ := json.Marshal(rowOf(result, url)); !strings.Contains(string(got), want) {
			t.Errorf("the row is %s, want %s in it", got, want)
		}
	}
}

// needsCookie sends a visitor without the cookie on a detour.
func needsCookie(detour, then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("in"); err != nil {
			detour(w, r)
		} else {
			then(w, r)
		}
	}
}

func setsCookie(to string) http.HandlerFunc {
	return status(http.StatusFound, "Location", to, "Set-Cookie", "in=1; Path=/")
}

func TestStart(t *testing.T) {
	runCases(t, map[string]siteCase{
		"moves to https, and its old origin is not asked again": {
			routes:  routes{"http://example.com/": moved(home + "/"), "/": page("http://example.com/a")},
			request: discovery.Request{URL: "http://example.com"},
			urls:    "/ /a", once: "http://example.com/", rows: map[string]string{"/": `"sources":["start"],"depth":0,"clicks":0`},
		},
		"moves within the origin": {
			routes: routes{"/": moved("/en/"), "/en/": page("a")},
			urls:   "/ /en/ /en/a", once: "/ /en/ /en/sitemap.xml",
			rows: map[string]string{"/en/": `"sources":["redirect"],"depth":0,"clicks":0`, "/en/a": `"depth":1,"clicks":1`},
		},
		"moves to a subdomain":      {routes: routes{"/": moved("https://en.example.com/")}, code: discovery.CodeOffsiteRedirect, never: "https://en.example.com/robots.txt"},
		"moves to an app":           {routes: routes{"/": moved("shop://open")}, code: discovery.CodeOffsiteRedirect},
		"moves in a circle":         {routes: routes{"/": moved("/b"), "/b": moved("/")}, code: discovery.CodeUnreachable, once: "/ /b"},
		"is refused":                {routes: routes{"/": status(403)}, code: discovery.CodeBlocked},
		"is down":                   {routes: routes{"/": status(502)}, code: discovery.CodeUnreachable, retry: true},
		"has robots.txt down":       {routes: routes{"/robots.txt": status(500)}, code: discovery.CodeRobotsUnavailable, retry: true, never: "/"},
		"is refused, has a sitemap": {routes: routes{"/": status(403), "/sitemap.xml": urlset("/a")}, urls: "/ /a", gaps: "fetchFailed"},
		"moves to a subdomain in scope": {
			routes:  routes{"/": moved("https://en.example.com/"), "https://en.example.com/": page("https://de.example.com/a")},
			request: discovery.Request{IncludeSubdomains: true}, urls: "/ https://en.example.com/ https://de.example.com/a",
		},
		"moves to a disallowed page": {
			routes: routes{"/robots.txt": text("User-agent: *\nDisallow: /in"), "/": moved("/in")},
			urls:   "/ /in", gaps: "robots", never: "/in",
		},
		"takes a detour for a cookie": {
			routes: routes{"/": needsCookie(moved("/hello"), page("/a")), "/hello": setsCookie("/")},
			urls:   "/ /a /hello", rows: map[string]string{"/": `"status":200`},
		},
		"is at the greatest depth": {
			routes: routes{"/": page("/a")}, request: discovery.Request{MaxDepth: new(0)},
			urls: "/", gaps: "maxDepth", never: "/ /sitemap.xml",
		},
		"asks for a long Crawl-delay": {
			routes: routes{"/robots.txt": text("User-agent: *\nCrawl-delay: 61"), "/sitemap.xml": urlset("/a")},
			urls:   "/ /a", gaps: "robots", never: "/ /a",
		},
		"has scripts and only links away": {
			routes: routes{"/": html(`<script src="/app.js"></script>` + anchors("#top", "https://example.org/"))},
			urls:   "/", gaps: "needsJavaScript",
		},
	})
}

func TestScope(t *testing.T) {
	const www, docs = "https://www.example.com", "https://docs.example.com"
	subdomains := discovery.Request{IncludeSubdomains: true}
	runCases(t, map[string]siteCase{
		"twins that lead home by way of each other": {
			routes: routes{
				"/": page("http://www.example.com/a", www+"/b", "/b"), "/sitemap.xml": urlset(www + "/c"),
				"http://www.example.com/": moved(www + "/"), www + "/": moved(home + "/"),
			},
			urls: "/ /a /b /c", once: www + "/ http://www.example.com/", never: www + "/b " + www + "/robots.txt",
			rows: map[string]string{"/b": `"inlinks":1`, "/c": `"foundAs":"` + www + `/c"`},
		},
		"a twin that is a site of its own": {routes: routes{"/": page(www + "/a"), www + "/": page("/b")}, urls: "/", never: www + "/a"},
		"a twin that is down":              {routes: routes{"/": page(www + "/a"), www + "/": status(502)}, urls: "/", gaps: "fetchFailed"},
		"a twin among subdomains": {
			routes: routes{"/": page(www + "/a"), www + "/": moved(home + "/")}, request: subdomains, urls: "/ /a",
		},
		"a subdomain called www": {
			routes: routes{"/": page(www + "/"), www + "/": page("/a")}, request: subdomains,
			urls: "/ " + www + "/ " + www + "/a", once: www + "/",
		},
		"subdomains have their own robots.txt and sitemaps": {
			routes: routes{
				"/":                  page(docs+"/x", "http://docs.example.com/", "https://notexample.com/"),
				docs + "/robots.txt": text("User-agent: *\nDisallow: /x"), docs + "/wp-sitemap.xml": urlset(docs + "/y"),
			},
			request: subdomains, urls: "/ " + docs + "/x " + docs + "/y", never: docs + "/x",
			rows: map[string]string{docs + "/x": `"disallowed":true`},
		},
		"a subdomain's robots.txt is down": {
			routes: routes{"/": page(docs + "/x"), docs + "/robots.txt": status(500)}, request: subdomains,
			urls: "/ " + docs + "/x", gaps: "robots", never: docs + "/x " + docs + "/sitemap.xml",
		},
	})
}

func TestPages(t *testing.T) {
	endless := func(w http.ResponseWriter, r *http.Request) { moved(r.URL.Path+"x")(w, r) }
	var chain []string
	for i := range 22 {
		chain = append(chain, "/r"+strings.Repeat("x", i))
	}
	runCases(t, map[string]siteCase{
		"a row's fields": {
			routes: routes{
				"/":  html(`<a href="/a"><img></a><a href="/a#x"> The  <b>A</b></a><a href="/a">again</a>`),
				"/a": html(`<title> Big  A</title><meta name=robots content=noindex><link rel=canonical href="/">`),
			},
			urls: "/ /a",
			rows: map[string]string{"/a": `"sources":["link"],"depth":1,"clicks":1,"inlinks":1,"parent":"` + home + `/","text":"The A",` +
				`"status":200,"title":"Big A","canonical":"` + home + `/","noindex":true`},
		},
		"space before a fragment": {routes: routes{"/": page("/a ", "/a #x")}, urls: "/ /a /a%20"},
		"noindex in a header": {
			routes: routes{"/": page("/a"), "/a": status(200, "X-Robots-Tag", "nofollow, NoIndex")},
			urls:   "/ /a", rows: map[string]string{"/a": `"noindex":true`},
		},
		"no Content-Type": {
			routes: routes{"/": page("/a", "/b"), "/a": body("", "\ufeff<?xml version='1.0'?>\n<!doctype html>"+anchors("/c")), "/b": body("", "see "+anchors("/no"))},
			urls:   "/ /a /b /c",
		},
		"a page that breaks off keeps its links": {
			routes: routes{"/": page("/a"), "/a": func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Length", "1000")
				page("/b")(w, r)
			}},
			urls: "/ /a /b", gaps: "fetchFailed",
		},
		"a redirect to a disallowed page": {
			routes: routes{"/robots.txt": text("User-agent: *\nDisallow: /x"), "/": page("/a"), "/a": moved("/x")},
			urls:   "/ /a /x", never: "/x",
		},
		"a redirect with no target": {routes: routes{"/": page("/a"), "/a": status(301)}, urls: "/ /a", gaps: "fetchFailed"},
		"a redirect to itself":      {routes: routes{"/": page("/a"), "/a": moved("/a")}, urls: "/ /a", gaps: "fetchFailed", once: "/a"},
		"a redirect to mail": {
			routes: routes{"/": page("/a"), "/a": moved("mailto:x@example.com")},
			urls:   "/ /a", rows: map[string]string{"/a": `"redirect":"mailto:x@example.com"`},
		},
		"redirects without end": {
			routes: routes{"/": page("/r"), "/robots.txt": text(""), "/sitemap.xml": urlset(), "*": endless},
			urls:   "/ " + strings.Join(chain, " "), gaps: "fetchFailed",
		},
		"a redirect that insists on an ignored parameter": {
			routes:  routes{"/": page("/a"), "/a": moved("/a?lang=en"), "/a?lang=en": page("/b")},
			request: discovery.Request{IgnoreParams: []string{"*"}}, urls: "/ /a /b",
		},
		"a detour for a cookie": {
			routes: routes{"/": page("/a"), "/a": needsCookie(moved("/hello"), page("/b")), "/hello": setsCookie("/a")},
			urls:   "/ /a /b /hello",
		},
		"a detour that checks a cookie": {
			routes: routes{"/": page("/a"), "/a": needsCookie(setsCookie("/check"), page("/b")), "/check": moved("/a")},
			urls:   "/ /a /b /check",
		},
		"a redirect to a disallowed session": {
			routes: routes{"/robots.txt": text("User-agent: *\nDisallow: /*PHPSESSID"), "/": page("/a"), "/a": moved("/a?PHPSESSID=1")},
			urls:   "/ /a", gaps: "fetchFailed", never: "/a?PHPSESSID=1",
		},
		"a redirect with a password": {
			routes: routes{"/": page("/a"), "/a": moved("ftp://me:secret@example.com/f")},
			urls:   "/ /a", rows: map[string]string{"/a": `"redirect":"ftp://example.com/f"`},
		},
		"a loop that sets cookies in vain": {
			routes: routes{"/": page("/a"), "/a": setsCookie("/b"), "/b": setsCookie("/a")},
			urls:   "/ /a /b", gaps: "fetchFailed", rows: map[string]string{"/a": `"error":"redirect loop"`},
		},
		"a long pause is asked for": {
			routes:  routes{"/": page("/a"), "/a": status(429, "Retry-After", "600")},
			request: discovery.Request{UseSitemap: new(false)}, urls: "/ /a", gaps: "blocked sitemapsOff", once: "/a",
		},
		"a URL of over 8 KiB": {routes: routes{"/": page("/a", "/"+strings.Repeat("x", 9000))}, urls: "/ /a", gaps: "tooLarge"},
		"a page without end": {
			routes: routes{"/": page("/a", "/b"), "/b": page("/c"), "/a": func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				var err error
				for filler := make([]byte, 1<<20); err == nil; {
					_, err = w.Write(filler)
				}
			}},
			urls: "/ /a /b /c", gaps: "tooLarge",
		},
	})
}

func TestSitemaps(t *testing.T) {
	declares := func(url string) http.HandlerFunc { return text("Sitemap: " + url) }
	runCases(t, map[string]siteCase{
		"declared by a page": {
			routes: routes{"/": page("/a"), "/a": html(`<link rel=sitemap href="/m">`), "/m": urlset("/b")},
			urls:   "/ /a /b", rows: map[string]string{"/b": `"sitemap":"` + home + `/m"`},
		},
		"on another host": {
			routes: routes{"/": page(), "/robots.txt": declares("https://cdn.example.com/m"), "https://cdn.example.com/m": urlset("/a")},
			urls:   "/ /a", never: "https://cdn.example.com/robots.txt /sitemap_index.xml",
		},
		"addresses that lost their scheme": {
			routes: routes{"/": page(), "/robots.txt": declares("example.com/m"), "/m": urlset("example.com/a", "example.company/b")},
			urls:   "/ /a /example.company/b",
		},
		"the usual one redirects to the declared one": {
			routes: routes{"/": page(), "/robots.txt": declares("/m"), "/sitemap.xml": moved("/m"), "/m": urlset("/a")},
			urls:   "/ /a", once: "/m",
		},
		"a guess redirects to a linked page": {
			routes: routes{"/": page("/a"), "/sitemap.xml": moved("/a"), "/a": page("/b")}, urls: "/ /a /b", once: "/a",
		},
		"a guess redirects to a page that a later guess lists": {
			routes: routes{"/": page(), "/sitemap.xml": moved("/a"), "/a": page("/b"), "/sitemap.txt": urlset("/a")}, urls: "/ /a /b", once: "/a",
		},
		"a guess redirects to a sitemap that is labelled as HTML": {
			routes: routes{"/": page(), "/sitemap.xml": moved("/m"), "/m": html(listOf("urlset", "url", []string{"/a"}))}, urls: "/ /a", once: "/m",
		},
		"a linked guess has moved": {
			routes: routes{"/": page("/sitemap.xml"), "/sitemap.xml": status(http.StatusMovedPermanently, "Location", "/m"), "/m": urlset("/a")},
			urls:   "/ /a /m /sitemap.xml", once: "/sitemap.xml /m", rows: map[string]string{"/sitemap.xml": `"redirect":"` + home + `/m"`},
		},
		"a later guess is linked": {
			routes: routes{"/": page("/sitemap.txt"), "/sitemap.txt": urlset("/a")}, urls: "/ /a /sitemap.txt", once: "/sitemap.txt",
		},
		"a usual path is linked and not guessed": {
			routes: routes{"/": page("/sitemap.txt"), "/sitemap.xml": urlset("/a"), "/sitemap.txt": page("/b")}, urls: "/ /a /b /sitemap.txt",
		},
		"every guess redirects to the start page": {routes: routes{"/": page(), "/robots.txt": text(""), "*": moved("/")}, urls: "/", once: "/"},
		"a guess redirects to a disallowed page": {
			routes: routes{"/": page(), "/robots.txt": text("User-agent: *\nDisallow: /x"), "/sitemap.xml": moved("/x")}, urls: "/", never: "/x",
		},
		"a disallowed guess is declared later": {
			routes: routes{
				"/robots.txt": text("User-agent: *\nDisallow: /sitemap.xml"), "/": page("/a"),
				"/a": html(`<link rel=sitemap href="/sitemap.xml">`), "/sitemap.xml": urlset("/b"),
			},
			urls: "/ /a /b",
		},
		"a guess is down":          {routes: routes{"/": page(), "/sitemap.xml": status(500)}, urls: "/", gaps: "sitemapFailed"},
		"a guess is refused":       {routes: routes{"/": page(), "/sitemap.xml": status(403)}, urls: "/"},
		"a declared one is absent": {routes: routes{"/": page(), "/robots.txt": declares("/sitemap.xml")}, urls: "/", gaps: "sitemapFailed"},
		"a declared one is a page": {routes: routes{"/": page(), "/robots.txt": declares("/m"), "/m": html("<html>")}, urls: "/", gaps: "sitemapFailed"},
		"a declared one redirects in a circle": {
			routes: routes{"/": page(), "/robots.txt": declares("/m"), "/m": moved("/n"), "/n": moved("/m")}, urls: "/", gaps: "sitemapFailed",
		},
		"a guess redirects in a circle": {
			routes: routes{"/": page(), "/sitemap.xml": moved("/n"), "/n": moved("/sitemap.xml")}, urls: "/", gaps: "sitemapFailed",
		},
		"behind a gate that sets a cookie": {
			routes: routes{"/": page(), "/sitemap.xml": needsCookie(moved("/gate"), urlset("/a")), "/gate": setsCookie("/sitemap.xml")}, urls: "/ /a",
		},
		"a guess redirects to an excluded page": {
			routes: routes{"/": page(), "/sitemap.xml": moved("/login")}, request: discovery.Request{Exclude: []string{"/login"}},
			urls: "/", never: "/login",
		},
		"a page links to it": {
			routes: routes{"/": page("/sitemap.xml"), "/sitemap.xml": urlset("/a")},
			urls:   "/ /a /sitemap.xml", once: "/sitemap.xml", rows: map[string]string{"/sitemap.xml": `"status":200`},
		},
		"indexes without end": {
			routes: routes{"/": page(), "/robots.txt": text(""), "*": func(w http.ResponseWriter, r *http.Request) { index(r.URL.Path+"x")(w, r) }},
			urls:   "/", gaps: "tooLarge",
		},
		"its parameters are not ignored": {
			routes:  routes{"/": page(), "/sitemap.xml": index("/m?part=2"), "/m?part=2": urlset("/a?x=1")},
			request: discovery.Request{IgnoreParams: []string{"*"}}, urls: "/ /a",
		},
		"an alternate does not hide the entry's details": {
			routes: routes{"/": page(), "/sitemap.xml": text(`<urlset xmlns:xhtml="http://www.w3.org/1999/xhtml">` +
				`<url><loc>/a</loc><xhtml:link rel="alternate" hreflang="de" href="/b"/></url>` +
				`<url><loc>/b</loc><lastmod>2026-01-02</lastmod><priority>0.5</priority></url></urlset>`)},
			urls: "/ /a /b", rows: map[string]string{"/b": `"lastmod":"2026-01-02","priority":"0.5"`},
		},
		"alone": {
			routes: routes{"/": page("/a"), "/sitemap.xml": urlset("/b")}, request: discovery.Request{UseLinks: new(false)},
			urls: "/ /b", gaps: "linksOff", never: "/a /b",
		},
	})
}

func TestFiltersAndCaps(t *testing.T) {
	menu := routes{"/": page("/café/a", "/b"), "/b": html(`<meta charset=utf-8><a href="/c">Other</a><a href="/c">` + strings.Repeat("long ", 200) + `CAFÉ</a>`)}
	runCases(t, map[string]siteCase{
		"search in an escaped address and a later, long text": {routes: menu, request: discovery.Request{Search: "café"}, urls: "/caf%C3%A9/a /c"},
		"a prefix as people type it":                          {routes: menu, request: discovery.Request{PathPrefix: "/café/"}, urls: "/caf%C3%A9/a", never: "/b"},
		"an excluded start page is still read":                {routes: menu, request: discovery.Request{Exclude: []string{"/", "/café*"}}, urls: "/b /c"},
		"search in a page's link to itself":                   {routes: routes{"/": html(`<a href="/">Start</a>`)}, request: discovery.Request{Search: "start"}, urls: "/"},
		"an excluded URL of over 8 KiB": {
			routes: routes{"/": page("/x" + strings.Repeat("y", 9000))}, request: discovery.Request{Exclude: []string{"/x*"}}, urls: "/",
		},
		"a limit that is met exactly": {routes: menu, request: discovery.Request{Limit: new(4)}, urls: "/ /b /c /caf%C3%A9/a"},
		"a limit that leaves one out": {routes: menu, request: discovery.Request{Limit: new(3)}, urls: "/ /b /caf%C3%A9/a", gaps: "limit"},
		"maxPages, which leaves sitemaps alone": {
			routes: routes{"/": page("/a"), "/sitemap.xml": urlset("/b")}, request: discovery.Request{MaxPages: new(1)},
			urls: "/ /a /b", gaps: "maxPages", never: "/a /b",
		},
		"nothing to read at the greatest depth": {
			routes: routes{"/": page("/a.PDF")}, request: discovery.Request{MaxDepth: new(1)}, urls: "/ /a.PDF", never: "/a.PDF",
		},
		"a timeout while a twin says nothing": {
			routes: routes{"/": page("/a", "http://example.com/b"), "http://example.com/": hang}, request: discovery.Request{Timeout: new(2000)},
			urls: "/ /a", gaps: "timeout",
		},
		"a timeout while robots.txt says nothing": {
			routes: routes{"/robots.txt": hang}, request: discovery.Request{Timeout: new(50)}, code: discovery.CodeUnreachable, retry: true,
		},
	})
}

func TestOperatorSettings(t *testing.T) {
	run := func(t *testing.T, c siteCase, set func(*discovery.Mapper)) {
		s := serve(t, c.routes)
		mapper := s.mapper(t)
		set(mapper)
		state, err := mapper.Run(t.Context(), discovery.Request{URL: home}, discovery.Options{})
		if err != nil {
			t.Fatal(err)
		}
		c.check(t, s, state.Result())
	}
	t.Run("a ceiling on URLs", func(t *testing.T) {
		run(t, siteCase{routes: routes{"/": page("https://example.org/", "/a", "/b")}, urls: "/ /a", gaps: "tooLarge"},
			func(m *discovery.Mapper) { m.MaxURLs = 2 })
	})
	t.Run("ignoring robots.txt", func(t *testing.T) {
		run(t, siteCase{
			routes: routes{"/robots.txt": text("User-agent: *\nDisallow: /\nCrawl-delay: 90\nSitemap: /m"), "/": page("/a"), "/m": urlset("/b")},
			urls:   "/ /a /b", once: "/a /b",
		}, func(m *discovery.Mapper) { m.IgnoreRobots = true })
	})
}

func TestSkippedCountsEachURLOnce(t *testing.T) {
	others := []string{"https://example.org/", "https://example.org/#again", "/out", "/in/x", "/in/hub", "/in/a"}
	result := serve(t, routes{"/in/a": page(others...), "/in/hub": page(others...)}).run(t, discovery.Request{
		URL: home + "/in/a", PathPrefix: "/in/", Exclude: []string{"*x"}, Include: []string{"*a"},
	})
	if got, want := fmt.Sprint(result.Skipped), "map[excluded:1 filtered:1 otherOrigin:1 outsidePrefix:1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHeadersStayOffHTTPOnceTheSiteIsSecure(t *testing.T) {
	var secure, plain string
	s := serve(t, routes{
		"http://example.com/": moved(home), "/robots.txt": text("Sitemap: http://example.com/m"),
		"/":                    func(_ http.ResponseWriter, r *http.Request) { secure = r.Header.Get("X-Key") },
		"http://example.com/m": func(_ http.ResponseWriter, r *http.Request) { plain = "key " + r.Header.Get("X-Key") },
	})
	options := discovery.Options{Header: http.Header{"X-Key": {"secret"}}}
	if _, err := s.mapper(t).Run(t.Context(), discovery.Request{URL: "http://example.com"}, options); err != nil {
		t.Fatal(err)
	}
	if secure != "secret" || plain != "key " {
		t.Errorf("sent %q over https and %q over http", secure, plain)
	}
}
