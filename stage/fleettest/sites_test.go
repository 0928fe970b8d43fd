//go:build linux

package fleettest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mapstage/mapstage/stage/internal/stagetest"
	"github.com/mapstage/mapstage/stage/testbin"
)

// sites is one server for any number of generated sites. A host's name gives
// its number of pages. They form a tree with links across it, and a sitemap
// lists every tenth, so that a resumed job meets known URLs again.
type sites struct {
	server *httptest.Server
	delay  atomic.Int64 // of each page

	mu       sync.Mutex
	arrivals []time.Time    // of every request
	fetches  map[string]int // by page
}

func siteURL(name string, pages int) string { return fmt.Sprintf("http://%d.%s.test/", pages, name) }

func startSites(t *testing.T) *sites {
	s := &sites{}
	s.reset(0)
	s.server = httptest.NewServer(s)
	t.Cleanup(s.server.Close)
	return s
}

func (s *sites) flag() string { return "--connect-to=::" + s.server.Listener.Addr().String() }

// reset forgets the requests so far.
func (s *sites) reset(delay time.Duration) {
	s.delay.Store(int64(delay))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrivals, s.fetches = nil, map[string]int{}
}

func (s *sites) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var pages, page int
	_, _ = fmt.Sscanf(r.Host, "%d.", &pages)
	_, err := fmt.Sscanf(r.URL.Path, "/page/%d", &page)
	isPage := err == nil || r.URL.Path == "/"
	s.mu.Lock()
	s.arrivals = append(s.arrivals, time.Now())
	if isPage {
		s.fetches[r.Host+r.URL.Path]++
	}
	s.mu.Unlock()

	var body []byte
	switch {
	case isPage:
		time.Sleep(time.Duration(s.delay.Load()))
		body = fmt.Appendf(body, `<!doctype html><title>Page %d</title><a href="/">Home</a>`, page)
		for _, target := range []int{4*page + 1, 4*page + 2, 4*page + 3, 4*page + 4, page / 3} {
			if target > 0 && target < pages {
				body = fmt.Appendf(body, `<a href="/page/%d">On</a>`, target)
			}
		}
	case r.URL.Path == "/sitemap.xml":
		body = append(body, "<urlset>"...)
		for listed := 10; listed < pages; listed += 10 {
			body = fmt.Appendf(body, "<url><loc>http://%s/page/%d</loc></url>", r.Host, listed)
		}
		body = append(body, "</urlset>"...)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(body)
}

// fetched returns the number of pages requested, and of further requests for them.
func (s *sites) fetched() (pages, again int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, count := range s.fetches {
		again += count - 1
	}
	return len(s.fetches), again
}

func (s *sites) awaitFetched(t *testing.T, want int) {
	t.Helper()
	stagetest.Eventually(t, fmt.Sprint(want, " pages are fetched"), func() bool {
		pages, _ := s.fetched()
		return pages >= want
	})
}

func (s *sites) requestTimes() []time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.arrivals)
}

// mapUndisturbed returns the sorted URLs that "mapstage map" finds.
func (s *sites) mapUndisturbed(t *testing.T, url string) []string {
	t.Helper()
	cmd := exec.Command(testbin.Path(t, "mapstage"), "map", "--rate=0", s.flag(), url)
	cmd.Env = []string{}
	out, err := cmd.Output()
	check(t, err)
	return strings.Fields(string(out))
}
