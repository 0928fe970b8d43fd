package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
)

// crawlPaths crawls one batch of a site, and returns its lines by path.
func crawlPaths(ctx context.Context, t *testing.T, config fetch.Config, site http.HandlerFunc, paths ...string) (map[string]page, error) {
	server := httptest.NewServer(site)
	defer server.Close()
	config.RetryDelay = time.Millisecond
	client, err := fetch.New(config)
	check(t, err)
	defer client.Close()
	file := filepath.Join(t.TempDir(), "pages.jsonl")
	out, err := openOutput(file, func() {})
	check(t, err)
	batch := &stage.Batch{}
	for _, path := range paths {
		batch.URLs = append(batch.URLs, discovery.Record{URL: server.URL + path})
	}
	crawlErr := (&crawler{client: client, respectRobots: true, out: out}).crawl(ctx, batch)
	check(t, out.close())

	data, err := os.ReadFile(file)
	check(t, err)
	pages := map[string]page{}
	for line := range bytes.Lines(data) {
		var p page
		check(t, json.Unmarshal(line, &p))
		path := strings.TrimPrefix(p.URL, server.URL)
		p.URL = ""
		pages[path] = p
	}
	return pages, crawlErr
}

func TestEachKindOfPageGetsItsLine(t *testing.T) {
	bodies := map[string]string{
		"/html":   "\ufeff<title>A &amp; B</title><style>p{}</style><h1>Un<b>broken</b></h1><p>words<br>apart<script>no()</script><!-- no -->",
		"/xhtml":  `<script src="a.js"/><p>After</p>`,
		"/legacy": "<meta charset=windows-1252><title>Caf\xe9</title>cr\xe8me",
		"/plain":  "<b> stays",
		"/pdf":    "%PDF",
	}
	want := map[string]page{
		"/html":    {Status: 200, Type: "text/html", Title: "A & B", Text: "Unbroken words apart"},
		"/xhtml":   {Status: 200, Type: "application/xhtml+xml", Text: "After"},
		"/legacy":  {Status: 200, Type: "text/html", Title: "Café", Text: "crème"},
		"/plain":   {Status: 200, Type: "text/plain", Text: "<b> stays"},
		"/pdf":     {Status: 200, Type: "application/pdf"},
		"/empty":   {Status: 200, Type: "text/html"},
		"/moved":   {Status: 301},
		"/gone":    {Status: 410, Error: "status 410 Gone"},
		"/private": {Error: "robots.txt disallows it"},
	}
	var paths []string
	for path := range want {
		paths = append(paths, path)
	}
	got, err := crawlPaths(t.Context(), t, fetch.Config{AllowNetworks: loopback}, func(w http.ResponseWriter, r *http.Request) {
		switch p := want[r.URL.Path]; {
		case r.URL.Path == "/robots.txt":
			fmt.Fprint(w, "User-agent: mapstage\nDisallow: /private\n")
		case p.Status == 0:
			t.Errorf("%s was requested", r.URL.Path)
		default:
			w.Header().Set("Content-Type", p.Type)
			w.Header().Set("Location", "/target")
			w.WriteHeader(p.Status)
			fmt.Fprint(w, bodies[r.URL.Path])
		}
	}, paths...)
	check(t, err)
	for path := range want {
		if got[path] != want[path] {
			t.Errorf("%s gives %+v, want %+v", path, got[path], want[path])
		}
	}
}

func TestAClosedSiteGetsNoRequestForAPage(t *testing.T) {
	for cause, c := range map[string]struct {
		config fetch.Config
		status int
	}{
		"not a public address": {fetch.Config{}, 404},
		"status 500":           {fetch.Config{AllowNetworks: loopback}, 500},
		"Crawl-delay":          {fetch.Config{AllowNetworks: loopback}, 200},
	} {
		got, err := crawlPaths(t.Context(), t, c.config, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/robots.txt" {
				t.Errorf("%s was requested despite: %s", r.URL.Path, cause)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, "User-agent: *\nCrawl-delay: 61\n")
		}, "/a")
		if err != nil || !strings.Contains(got["/a"].Error, cause) {
			t.Errorf("got %+v and %v, want a line that says %q", got, err, cause)
		}
	}
}

func TestStoppingFailsTheBatchAndBlamesNoPage(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	got, err := crawlPaths(ctx, t, fetch.Config{AllowNetworks: loopback}, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/a" {
			stop()
			<-r.Context().Done()
		}
	}, "/a")
	if len(got) > 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestOutput(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pages.jsonl")
	check(t, os.WriteFile(file, []byte(`{"job":"cut`), 0o600))
	stopped := false
	out, err := openOutput(file, func() { stopped = true })
	check(t, err)
	check(t, out.write(page{Job: "a", URL: "b"}))
	if data, _ := os.ReadFile(file); string(data) != "{\"job\":\"cut\n{\"job\":\"a\",\"url\":\"b\"}\n" {
		t.Errorf("a line that was cut off spoils the next: %s", data)
	}
	check(t, out.close())
	if err := out.write(page{}); err == nil || !stopped {
		t.Errorf("a failed write gives %v, and stopped is %v", err, stopped)
	}
}
