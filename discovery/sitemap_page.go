package discovery

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/links"
	"github.com/mapstage/mapstage/discovery/sitemap"
)

// A URL may be wanted both as a page and as a sitemap: a page links to a
// sitemap, or a guess redirects to a page. This file lets one request serve both.

// arrived wakes those who wait for a page. It needs mu.
func (r *run) arrived(n id) {
	r.node(n).fetching = false
	r.arrival.Broadcast()
}

// provesToBePage reports whether a URL's answer as a page shows that it is no
// sitemap. It needs mu, and lets go of it while that page is being fetched.
func (r *run) provesToBePage(url string) bool {
	n := r.resolve(r.find(url))
	if n == none {
		return false
	}
	for r.node(n).fetching {
		r.arrival.Wait()
	}
	v := r.visitOf(n)
	return v != nil && (v.title != "" || len(v.links) > 0 || isAbsent(v.status) || n == r.startPage())
}

func isAbsent(status int) bool { return status == http.StatusNotFound || status == http.StatusGone }

// awaitSitemapFile needs mu, and lets go of it while a URL is being read as a sitemap.
func (r *run) awaitSitemapFile(url string) {
	if read := r.sitemaps.reading[r.fileIndex[url]]; read != nil {
		r.mu.Unlock()
		<-read
		r.mu.Lock()
	}
}

// pageFromSitemapFile returns the page that a sitemap's answer stands for, or nil. It needs mu.
func (r *run) pageFromSitemapFile(url string) *page {
	file := r.fileIndex[url]
	if file == nil || file.answer == nil {
		return nil
	}
	a := file.answer
	p := &page{url: url, visit: visit{status: a.status, validators: a.validators}}
	switch {
	case a.format != "" || isAbsent(a.status):
		return p
	// Any other redirect may be a bounce that sets a cookie.
	case a.redirect != "" && (a.status == http.StatusMovedPermanently || a.status == http.StatusPermanentRedirect):
		p.target = string(r.params.Drop([]byte(a.redirect)))
		if p.location = p.target; p.target != url {
			return p
		}
	}
	return nil
}

// copyIfPage keeps the body of HTML that a guess has redirected to.
func (s *sitemapReader) copyIfPage(response fetch.Response, body io.Reader) io.Reader {
	s.asPage = nil
	if !s.isRedirectedGuess || !strings.HasPrefix(s.file.url, s.home.name+"/") || !links.IsHTML(response.Header.Get("Content-Type")) {
		return body
	}
	p := &page{url: s.file.url}
	if more, err := p.readUpTo(body, bigPageSize); !more && err == nil {
		s.asPage = p
	}
	return io.MultiReader(bytes.NewReader(p.body.Bytes), body) // the body repeats its error
}

// offerAsPage holds a guess that led to a page, in case a link leads there too.
func (s *sitemapReader) offerAsPage(response fetch.Response, err error) {
	p := s.asPage
	if p == nil || !errors.Is(err, sitemap.ErrNotSitemap) {
		return
	}
	p.setsCookie = response.Header.Get("Set-Cookie") != ""
	s.run.interpret(p, p.url, response, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prefetched[p.url] = p
}
