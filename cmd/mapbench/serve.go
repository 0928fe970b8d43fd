package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mapstage/mapstage/cmd/internal/nginx"
)

// site is a folder that nginx serves.
type site struct {
	*nginx.Server
	origin string
	log    accessLog
}

func (b *bench) serve(config nginx.Site) (*site, error) {
	log, err := os.CreateTemp(b.scratch, "access-")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	config.Log = log.Name()
	server, err := nginx.Start(config)
	if err != nil {
		return nil, err
	}
	return &site{server, server.Origins[0], accessLog(config.Log)}, nil
}

func (b *bench) servePages(pages int, secure bool) (*site, error) {
	dir, err := b.pageSite(pages)
	if err != nil {
		return nil, err
	}
	return b.serve(nginx.Site{Root: dir, Secure: secure})
}

func (b *bench) serveSitemaps(urls int, extension string) (*site, error) {
	dir, err := b.sitemapSite(urls, extension)
	if err != nil {
		return nil, err
	}
	return b.serve(nginx.Site{Root: dir})
}

func addressOf(origin string) string {
	_, address, _ := strings.Cut(origin, "://")
	return address
}

// connectTo is the flag that sends the requests for every host to one server.
func connectTo(origin string) string { return "--connect-to=::" + addressOf(origin) }

// slowSite serves generated pages, under any host name, each after its delay.
type slowSite struct {
	*httptest.Server
	served atomic.Int64
}

func serveSlowly(pages int, delayOf func(page int) time.Duration) *slowSite {
	s, mux := &slowSite{}, http.NewServeMux()
	for n := range pages {
		pattern, content := pagePath(n), page(n, pages)
		if n == 0 {
			pattern = "/{$}"
		}
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(delayOf(n))
			s.served.Add(1)
			w.Header().Set("Content-Type", "text/html")
			_, _ = w.Write(content) // the client's own checks notice a lost page
		})
	}
	s.Server = httptest.NewServer(mux)
	return s
}
