package discovery_test

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mapstage/mapstage/discovery"
)

// A space gives the links of each URL below /s.
type space func(u *url.URL) []string

// mapSpace maps a site with a space at start, and beside it a chain of twenty pages.
func mapSpace(t *testing.T, start string, links space, request discovery.Request) (*discovery.Result, int) {
	r := routes{"/": page(start, "/rest/0"), "*": func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/s/") || r.URL.Path == "/s" {
			page(links(r.URL)...)(w, r)
		} else {
			http.NotFound(w, r)
		}
	}}
	for i := range 20 {
		r[fmt.Sprint("/rest/", i)] = page(fmt.Sprint(i + 1))
	}
	s := serve(t, r)
	request.URL = "http://example.com/"
	for path, handler := range r {
		if path != "*" {
			s.routes["http://example.com"+path] = handler
		}
	}
	result := s.run(t, request)
	if rowOf(result, "http://example.com/rest/20").URL == "" {
		t.Error("the rest of the site was starved")
	}
	return result, len(s.requests())
}

func number(text string) int {
	n, _ := strconv.Atoi(text[strings.LastIndexAny(text, "/=")+1:])
	return n
}

func facets(u *url.URL) (links []string) {
	for _, name := range []string{"colour", "size", "brand", "fit", "cloth"} {
		for value := range 6 {
			query := u.Query()
			query.Set(name, fmt.Sprint(value))
			links = append(links, "?"+query.Encode())
		}
	}
	return links
}

func TestTrapsAreCut(t *testing.T) {
	for name, c := range map[string]struct {
		start       string
		links       space
		least, most int // requests
	}{
		"a calendar": {"/s/0", func(u *url.URL) []string {
			return []string{fmt.Sprint(number(u.Path) - 1), fmt.Sprint(number(u.Path) + 1)}
		}, 1000, 2000},
		"a calendar with named months": {"/s/2027/January", func(u *url.URL) []string {
			month, _ := time.Parse("/s/2006/January", u.Path)
			return []string{month.AddDate(0, 1, 0).Format("/s/2006/January")}
		}, 500, 1000},
		"a chain of tokens": {"/s/start", func(u *url.URL) []string {
			return []string{fmt.Sprintf("%x", sha256.Sum256([]byte(u.Path)))}
		}, 500, 1000},
		"a chain of other tokens": {"/s/start", func(u *url.URL) []string {
			sum := sha256.Sum256([]byte(u.Path))
			return []string{base32.StdEncoding.EncodeToString(sum[:10])}
		}, 500, 1000},
		"a growing path with a changing parameter": {"/s/", func(u *url.URL) []string {
			return []string{fmt.Sprintf("on/?sid=%x", sha256.Sum256([]byte(u.Path)))}
		}, 30, 80},
		"a growing path by way of a file": {"/s/", func(u *url.URL) []string {
			if strings.HasSuffix(u.Path, "/") {
				return []string{"index.html"}
			}
			return []string{"en/"}
		}, 30, 120},
		"a growing path":   {"/s/", func(*url.URL) []string { return []string{"on/"} }, 30, 80},
		"a growing name":   {"/s/x", func(u *url.URL) []string { return []string{u.Path + "x"} }, 30, 80},
		"a growing query":  {"/s?a=0", func(u *url.URL) []string { return []string{fmt.Sprint(u, "&a=", number(u.RawQuery)+1)} }, 30, 80},
		"a nested address": {"/s", func(u *url.URL) []string { return []string{"/s?back=" + url.QueryEscape(u.String())} }, 30, 80},
		"a relative menu on every path": {"/s/", func(*url.URL) []string {
			return []string{"about/", "news/", "shop/", "help/", "jobs/", "press/"}
		}, 50, 2000},
		"facets": {"/s", facets, 1000, 2500},
	} {
		t.Run(name, func(t *testing.T) {
			result, requests := mapSpace(t, c.start, c.links, discovery.Request{})
			if gapsOf(result) != "trap" || requests < c.least || requests > c.most {
				t.Errorf("gaps %q after %d requests, want a trap after %d to %d", gapsOf(result), requests, c.least, c.most)
			}
		})
	}
}

func TestFiniteSpacesAreNotCut(t *testing.T) {
	below := func(limit int, format string, numbers ...int) (links []string) {
		for _, n := range numbers {
			if n < limit {
				links = append(links, fmt.Sprintf(format, n))
			}
		}
		return links
	}
	chain := func(u *url.URL) []string { return below(1100, "%d", number(u.Path)+1) }
	for name, c := range map[string]struct {
		start   string
		links   space
		request discovery.Request
		total   int
	}{
		"a list of items on the same path": {start: "/s?page=0", total: 2200, links: func(u *url.URL) []string {
			if !u.Query().Has("page") {
				return below(1100, "?item=%d", number(u.RawQuery)+1)
			}
			return append(below(1100, "?page=%d", number(u.RawQuery)+1), fmt.Sprint("?item=", number(u.RawQuery)))
		}},
		"a tree behind many parameters": {start: "/s?a=1&b=1&id=0", total: 3000, links: func(u *url.URL) []string {
			n := number(u.RawQuery)
			return append(below(3000, fmt.Sprintf("?a=%d&b=%d&id=%%d", n%7, n%5), 2*n+1), below(3000, fmt.Sprintf("?a=%d&b=9&id=%%d", n%3), 2*n+2)...)
		}},
		"a list under one script": {start: "/s?view=list&id=0", total: 1800, links: func(u *url.URL) []string {
			if u.Query().Get("view") != "list" {
				return nil
			}
			return append(below(900, "?view=list&id=%d", number(u.RawQuery)+1), fmt.Sprint("?view=article&id=", number(u.RawQuery)))
		}},
		"a book by three coordinates": {start: "/s?a=0&b=0&c=0", total: 13 * 13 * 13, links: func(u *url.URL) []string {
			a, b, c := number(u.Query().Get("a")), number(u.Query().Get("b")), number(u.RawQuery)
			return slices.Concat(below(13, "?a=%d&b=0&c=0", a+1), below(13, fmt.Sprintf("?a=%d&b=%%d&c=0", a), b+1),
				below(13, fmt.Sprintf("?a=%d&b=%d&c=%%d", a, b), c+1))
		}},
		"a tree of relative links": {start: "/s/", total: 1093, links: func(u *url.URL) []string {
			if strings.Count(u.Path, "/") == 8 {
				return nil
			}
			return []string{"a/", "b/", "c/"}
		}},
		"a deep path":             {start: "/s/", total: 41, links: func(u *url.URL) []string { return below(42, "part%d/", strings.Count(u.Path, "/")) }},
		"a chain, with traps off": {start: "/s/0", total: 1100, links: chain, request: discovery.Request{CutTraps: new(false)}},
	} {
		t.Run(name, func(t *testing.T) {
			if result, _ := mapSpace(t, c.start, c.links, c.request); gapsOf(result) != "" || result.Total != c.total+22 {
				t.Errorf("%d URLs with gaps %q, want %d with none", result.Total, gapsOf(result), c.total+22)
			}
		})
	}
}

func TestAnEndlessSpaceOfWordsDoesNotStarveTheRest(t *testing.T) {
	result, _ := mapSpace(t, "/s/", func(u *url.URL) []string {
		sum := sha256.Sum256([]byte(u.Path))
		return []string{"w" + url.PathEscape(string(sum[:2])) + "/?sort=1", "v" + url.PathEscape(string(sum[2:4])) + "/"}
	}, discovery.Request{MaxPages: new(3000)})
	if !strings.Contains(gapsOf(result), "maxPages") {
		t.Errorf("the gaps are %q", gapsOf(result))
	}
}

func TestAnEndlessSpaceDoesNotStarveItsNeighbour(t *testing.T) {
	for list, links := range map[string]space{
		"/s?page=": facets,
		"/list": func(u *url.URL) []string {
			return []string{u.Path + "1", u.Path + "2", u.Path + "3"}
		},
	} {
		r := routes{"/": page("/s", list+"0"), "*": func(w http.ResponseWriter, r *http.Request) { page(links(r.URL)...)(w, r) }}
		for i := range 10 {
			r[fmt.Sprint(list, i)] = page(fmt.Sprint(list, i+1))
		}
		s := serve(t, r)
		s.config.Concurrency = 1
		if result := s.run(t, discovery.Request{MaxPages: new(200)}); rowOf(result, list+"10").URL == "" {
			t.Errorf("%s was starved", list)
		}
	}
}

func TestASitemapURLIsNoTrap(t *testing.T) {
	var urls []string
	r := routes{"/": page("/x/")}
	for path := "/x/"; len(urls) < 60; path += "on/" {
		urls, r[path] = append(urls, path), page("on/")
	}
	r["/sitemap.xml"] = urlset(urls...)
	if result := serve(t, r).run(t, discovery.Request{}); gapsOf(result) != "" || result.Total != 62 {
		t.Errorf("%d URLs with gaps %q", result.Total, gapsOf(result))
	}
}
