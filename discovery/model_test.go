package discovery_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A model is a random site, small enough to be mapped by plain reasoning.
type model struct {
	pages      map[string]*modelPage
	sitemaps   []*modelSitemap
	disallowed map[string]bool
	twinWorks  bool
	validators bool
}

type modelPage struct {
	links    []string // paths, the twin's URLs or another site's
	redirect string
	status   int // if not 0, all that it answers
	stumbles bool
	delay    time.Duration
}

type modelSitemap struct {
	entries []string
	broken  bool
}

const (
	modelHome = "http://example.com"
	modelTwin = "http://www.example.com"
	modelSize = 25
)

func randomPath(random *rand.Rand) string {
	if n := random.IntN(modelSize); n > 0 {
		return fmt.Sprint("/p", n)
	}
	return "/"
}

func randomURLs(random *rand.Rand, most int) (urls []string) {
	for range random.IntN(most + 1) {
		prefixes := []string{modelTwin, "http://example.org", "", "", "", "", "", ""}
		urls = append(urls, prefixes[random.IntN(len(prefixes))]+randomPath(random))
	}
	return urls
}

func randomModel(random *rand.Rand) *model {
	m := &model{
		pages: map[string]*modelPage{"/": {links: randomURLs(random, 6)}}, disallowed: map[string]bool{},
		validators: random.IntN(4) > 0,
	}
	faults := random.IntN(2) == 0
	for range 3 * modelSize {
		m.edit(random, faults)
	}
	return m
}

// edit makes one random change.
func (m *model) edit(random *rand.Rand, faults bool) {
	path := randomPath(random)
	p := &modelPage{stumbles: random.IntN(10) == 0, delay: time.Duration(random.IntN(3)) * time.Millisecond}
	switch choice := random.IntN(20); {
	case choice < 12 || path == "/":
		p.links, m.pages[path] = randomURLs(random, 5), p
	case choice < 14:
		p.redirect, m.pages[path] = randomPath(random), p
	case choice == 14 && faults:
		p.status, m.pages[path] = http.StatusInternalServerError, p
	case choice == 15:
		delete(m.pages, path)
	case choice == 16:
		m.disallowed[path] = !m.disallowed[path]
	case choice == 17:
		m.twinWorks = !m.twinWorks
	default:
		file := &modelSitemap{entries: randomURLs(random, 4), broken: faults && random.IntN(6) == 0}
		m.sitemaps = append(m.sitemaps[:random.IntN(len(m.sitemaps)+1)], file)
	}
}

func (m *model) routes() routes {
	serveText := func(contentType, content string) http.HandlerFunc {
		tag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content)))
		if !m.validators {
			return body(contentType, content)
		}
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", tag)
			w.Header().Set("Content-Type", contentType)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		}
	}
	r := routes{}
	robots := "User-agent: *\n"
	for _, path := range slices.Sorted(maps.Keys(m.disallowed)) {
		if m.disallowed[path] {
			robots += "Disallow: " + path + "$\n"
		}
	}
	var files []string
	for i, file := range m.sitemaps {
		url := fmt.Sprint(modelHome, "/map", i)
		files = append(files, url)
		r[url] = serveText("text/xml", strings.ReplaceAll(listOf("urlset", "url", file.entries), home, modelHome))
		if file.broken {
			r[url] = status(http.StatusInternalServerError)
		}
	}
	r[modelHome+"/robots.txt"] = text(robots)
	r[modelHome+"/sitemap.xml"] = serveText("text/xml", listOf("sitemapindex", "sitemap", files))
	if m.twinWorks {
		r[modelTwin+"/"] = moved(modelHome + "/")
	}
	for path, p := range m.pages {
		answer := serveText("text/html", "<title>"+path+"</title>"+anchors(p.links...))
		if p.redirect != "" {
			answer = moved(p.redirect)
		} else if p.status != 0 {
			answer = status(p.status)
		}
		var asked atomic.Bool
		r[modelHome+path] = func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(p.delay)
			if p.stumbles && !asked.Swap(true) {
				w.WriteHeader(http.StatusBadGateway)
			} else {
				answer(w, r)
			}
		}
	}
	return r
}

// walk maps the model one page at a time, the shallowest first. It returns the
// depth of each path, and whether all that could be read was read.
func (m *model) walk(maxDepth int) (depths map[string]int, complete bool) {
	depths, complete = map[string]int{"/": 0}, true
	reach := func(url string, depth int) {
		if m.twinWorks {
			url = strings.TrimPrefix(url, modelTwin)
		}
		if known, ok := depths[url]; strings.HasPrefix(url, "/") && (!ok || depth < known) {
			depths[url] = depth
		}
	}
	for _, file := range m.sitemaps {
		complete = complete && !file.broken
		for _, url := range file.entries {
			if !file.broken {
				reach(url, 1)
			}
		}
	}
	done, redirects := map[string]bool{}, map[string]bool{}
	for len(done) < len(depths) {
		path := ""
		for candidate, depth := range depths {
			if !done[candidate] && (path == "" || depth < depths[path]) {
				path = candidate
			}
		}
		done[path] = true
		switch p := m.pages[path]; {
		case m.disallowed[path]:
		case depths[path] >= maxDepth || p != nil && p.status != 0:
			complete = false
		case p != nil && p.redirect != "":
			redirects[path] = true
			reach(p.redirect, depths[path])
		case p != nil:
			for _, url := range p.links {
				reach(url, depths[path]+1)
			}
		}
	}
	return depths, complete && !m.loops(redirects)
}

func (m *model) loops(redirects map[string]bool) bool {
	for path := range redirects {
		for range modelSize {
			if redirects[path] {
				path = m.pages[path].redirect
			}
		}
		if redirects[path] {
			return true
		}
	}
	return false
}
