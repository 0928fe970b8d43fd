package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// examplePages is a small site. ORIGIN stands for wherever it is served.
var examplePages = map[string]string{
	"/robots.txt":  "User-agent: *\nDisallow: /private\nSitemap: ORIGIN/sitemap.xml\n",
	"/sitemap.xml": `<urlset><url><loc>ORIGIN/docs/intro</loc></url><url><loc>ORIGIN/orphan</loc></url></urlset>`,
	"/":            `<html><title>Home</title><a href="/docs/">Manual</a><a href="/private">Staff</a><a href="https://other.test/">Away</a>`,
	"/docs/":       `<html><title>Manual</title><a href="intro">Begin</a><a href="setup">Install</a>`,
	"/docs/intro":  `<html><title>Intro</title>`,
	"/docs/setup":  `<html><title>Setup</title>`,
	"/orphan":      `<html><title>Orphan</title>`,
	"/private":     `<html><title>Private</title>`,
	"/escape/":     "<html><title>\x1b[2J \u009b2J \x7f \u202e Cleared</title>",
	"/stuck/":      `<html><a href="page">A page that may never come</a>`,
	"/stuck/page":  `<html><a href="more">More</a>`,
}

// exampleSite serves examplePages. /stuck/page gives no answer until it is
// released, and /members/ wants the header X-Member.
type exampleSite struct {
	*httptest.Server
	stuck    chan struct{} // gets a value when a request is stuck
	released atomic.Bool
}

func newExampleSite() *exampleSite {
	site := &exampleSite{stuck: make(chan struct{}, 16)}
	site.Server = httptest.NewUnstartedServer(site)
	site.Config.ErrorLog = log.New(io.Discard, "", 0) // a map may end in mid-handshake
	return site
}

func startExampleSite(t *testing.T) *exampleSite {
	site := newExampleSite()
	site.Start()
	t.Cleanup(site.Close)
	return site
}

func (s *exampleSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	page, found := examplePages[r.URL.Path]
	switch {
	case r.URL.Path == "/members/" && r.Header.Get("X-Member") != "":
		page = `<html><a href="welcome">Welcome</a>`
	case r.URL.Path == "/stuck/page" && !s.released.Load():
		s.stuck <- struct{}{}
		<-r.Context().Done()
		return
	case !found:
		http.NotFound(w, r)
		return
	}
	origin := "http://" + r.Host
	if r.TLS != nil {
		origin = "https://" + r.Host
	}
	io.WriteString(w, strings.ReplaceAll(page, "ORIGIN", origin))
}
