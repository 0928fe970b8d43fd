package worker_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mapstage/mapstage/discovery"
)

// site is a web server whose start page links to its other pages, and whose sitemaps list further URLs.
type site struct {
	*httptest.Server
	pages, entries atomic.Int64
	// holdFrom is the first page that is not answered until release is called. Page 0 is the start page.
	holdFrom atomic.Int64
	release  func()
	// status, if set, is the answer to every request.
	status atomic.Int64

	served, holding, notModified atomic.Int64
}

const entriesPerSitemap = 50000

func newSite(t testing.TB, pages int) *site {
	s, released := new(site), make(chan struct{})
	s.pages.Store(int64(pages))
	s.holdFrom.Store(1 << 40)
	s.release = sync.OnceFunc(func() { close(released) })
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number, isPage := strings.CutPrefix(r.URL.Path, "/page/")
		page, _ := strconv.ParseInt(number, 10, 64)
		switch {
		case s.status.Load() != 0:
			w.WriteHeader(int(s.status.Load()))
		case !isPage && r.URL.Path != "/" || page >= s.pages.Load():
			s.serveFile(w, r)
		default:
			if page >= s.holdFrom.Load() {
				s.holding.Add(1)
				defer s.holding.Add(-1)
				select {
				case <-released:
				case <-r.Context().Done():
					return
				}
			}
			s.servePage(w, r, page)
		}
	}))
	t.Cleanup(func() {
		s.release()
		s.Close()
	})
	return s
}

// heldSite is a site whose later half is held back.
func heldSite(t testing.TB, pages int) *site {
	s := newSite(t, pages)
	s.holdFrom.Store(int64(pages / 2))
	return s
}

func (s *site) servePage(w http.ResponseWriter, r *http.Request, page int64) {
	s.served.Add(1)
	var body strings.Builder
	for i := int64(1); page == 0 && i < s.pages.Load(); i++ {
		fmt.Fprintf(&body, `<a href="/page/%d">Page %[1]d</a>`, i)
	}
	etag := fmt.Sprintf(`"%d"`, body.Len())
	w.Header().Set("Content-Type", "text/html")
	if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
		s.notModified.Add(1)
		w.WriteHeader(http.StatusNotModified)
		return
	}
	io.WriteString(w, "<title>A page</title>"+body.String())
}

func (s *site) serveFile(w http.ResponseWriter, r *http.Request) {
	var body []byte
	entries := s.entries.Load()
	if number, ok := strings.CutPrefix(r.URL.Path, "/sitemap/"); ok {
		first, _ := strconv.ParseInt(number, 10, 64)
		body = append(body, "<urlset>"...)
		for i := first; i < min(first+entriesPerSitemap, entries); i++ {
			body = append(append(append(append(body, "<url><loc>"...), s.URL...), entryPath(i)...), "</loc><lastmod>2026-12-01</lastmod></url>"...)
		}
		body = append(body, "</urlset>"...)
	} else if r.URL.Path == "/robots.txt" {
		for i := int64(0); i < entries; i += entriesPerSitemap {
			body = fmt.Appendf(body, "Sitemap: %s/sitemap/%d\n", s.URL, i)
		}
	} else {
		w.WriteHeader(http.StatusNotFound)
	}
	w.Write(body)
}

// entryPath names a file that is listed without a request.
func entryPath(i int64) string {
	return "/library/annual-reports/report-" + strconv.FormatInt(i, 10) + ".pdf"
}

func (s *site) urls() []string {
	urls := []string{s.URL + "/"}
	for i := int64(1); i < s.pages.Load(); i++ {
		urls = append(urls, fmt.Sprintf("%s/page/%d", s.URL, i))
	}
	for i := range s.entries.Load() {
		urls = append(urls, s.URL+entryPath(i))
	}
	slices.Sort(urls)
	return urls
}

func (s *site) request(id string) discovery.Request { return discovery.Request{URL: s.URL, ID: id} }

func (s *site) json(id string) string { return fmt.Sprintf(`{"url": %q, "id": %q}`, s.URL, id) }

// link carries a worker's connection to the broker. While it is locked nothing
// passes and nothing is lost, which is how a frozen worker looks to the fleet.
type link struct {
	sync.RWMutex
	url string
}

func (r *rig) newLink() *link {
	listener := must(new(net.ListenConfig).Listen(r.ctx, "tcp", "127.0.0.1:0"))
	r.t.Cleanup(func() { listener.Close() })
	l := &link{url: "nats://" + listener.Addr().String()}
	pass := func(to, from net.Conn) {
		defer to.Close()
		buffer := make([]byte, 32<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			l.RLock()
			_, _ = to.Write(buffer[:n])
			l.RUnlock()
		}
	}
	broker := r.server.Addr().String()
	go func() {
		if near, err := listener.Accept(); err == nil {
			far := must(new(net.Dialer).DialContext(r.ctx, "tcp", broker))
			go pass(near, far)
			pass(far, near)
		}
	}()
	return l
}
