package httpapi_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestMapSearchesBeforeItsLimitWhileTheQueueIsFull(t *testing.T) {
	d := startDoor(t, options{})
	d.startWorker()
	site := newSite(t, map[string]string{
		"/":            "<title>Home</title>",
		"/sitemap.xml": sitemapOf("/news/1", "/news/2", "/news/3", "/news/4", "/docs/intro"),
	})
	var waiting answer
	for range 5 {
		waiting = d.want(d.call("POST", "/v1/jobs", site.body("/hang")), 202)
	}
	<-site.hung // the jobs in both slots never end
	<-site.hung

	got := d.want(d.call("POST", "/v1/map", site.body("/", `"limit": 2`, `"search": "/docs/"`, `"includeSubdomains": false`)), 200)
	if !slices.Equal(got.paths(site), []string{"/docs/intro"}) || got.Truncated {
		t.Errorf("got %s", got.body)
	}
	d.want(d.call("GET", waiting.StatusURL, ""), 200, `"queued"`)
}

func TestMapPublishesNothing(t *testing.T) {
	d := startDoor(t, options{})
	site := newSite(t, map[string]string{"/": "<a href=/a>A</a>", "/a": "<a href=/b>B</a>", "/sitemap.xml": sitemapOf("/c")})
	got := d.want(d.call("POST", "/v1/map", site.body("/", `"maxDepth": 1`, `"useSitemap": false`, `"meta": 7`)), 200)
	if !slices.Equal(got.paths(site), []string{"/", "/a"}) || string(got.Request.Meta) != "7" {
		t.Errorf("got %s", got.body)
	}
	for stream := range d.js.ListStreams(t.Context()).Info() {
		if stream.State.LastSeq != 0 {
			t.Errorf("%s got a message", stream.Config.Name)
		}
	}
}

func TestMapLimits(t *testing.T) {
	d := startDoor(t, options{})
	site := largeSite(t, 600)
	got := d.want(d.call("POST", "/v1/map", site.body("/", `"useLinks": false`)), 200)
	if len(got.URLs) != 500 || !got.Truncated || *got.Request.Timeout != 30000 {
		t.Errorf("got %d URLs: %.600s", len(got.URLs), got.body)
	}
	if got = d.call("POST", "/v1/map", site.body("/", `"useLinks": false`, `"limit": 100000`)); len(got.URLs) != 600 {
		t.Errorf("got %d URLs: %.600s", len(got.URLs), got.body)
	}
	hanging := newSite(t, map[string]string{"/": "<a href=/hang>H</a>"})
	d.want(d.call("POST", "/v1/map", hanging.body("/", `"timeout": 1000`)), 200, `"reason":"timeout"`)
}

func TestMapRefusesBadRequests(t *testing.T) {
	d := startDoor(t, options{})
	site := newSite(t, map[string]string{"/": "<title>Home</title>"})
	for body, cause := range map[string]string{
		"":                                     "JSON object",
		"url=" + site.URL:                      "JSON object",
		"[]":                                   "JSON object",
		`{"url":`:                              "not valid JSON",
		"{}":                                   "url is required",
		site.body("/", `"depth": 1`):           "depth",
		site.body("/", `"limit": 0`):           "limit",
		site.body("/", `"limit": 100001`):      "limit is at most 100000",
		site.body("/", `"retries": -1`):        "retries",
		site.body("/", `"policy": {}`):         "policy works only for a job",
		site.body("/", `"previous": "before"`): "previous works only for a job",
	} {
		d.want(d.call("POST", "/v1/map", body), 400, "invalidRequest", cause)
	}
	d.want(d.call("POST", "/v1/map?limit=1", site.body("/")), 400, "limit", "JSON body")
	d.want(d.call("POST", "/v1/map", site.body("/")+strings.Repeat(" ", 64<<10)), 413, "64 KiB")
	d.want(d.call("POST", "/v1/map", "\ufeff\r\n"+site.body("/", `"policy": null`, `"retries": 0`)), 200)
}

func TestMapTakesARequestWrittenForTheQueue(t *testing.T) {
	d := startDoor(t, options{})
	site := newSite(t, map[string]string{"/": "<title>Home</title>"})
	request := site.body("/", `"id": "nightly"`, `"retries": 2`, `"timeout": 3600000`)
	d.want(d.call("POST", "/v1/map", request), 200, `"id":"nightly"`, `"retries":0`, `"total":1`)
	d.want(d.call("GET", "/v1/jobs/nightly", ""), 404)
}

func TestMapGivesEachFailureItsStatus(t *testing.T) {
	d := startDoor(t, options{})
	site := newSite(t, nil)
	d.want(d.call("POST", "/v1/map", site.body("/status/404")), 502, `"unreachable"`)
	d.want(d.call("POST", "/v1/map", site.body("/status/401")), 502, `"blocked"`)
	d.want(d.call("POST", "/v1/map", site.body("/away")), 422, `"offsiteRedirect"`)
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer broken.Close()
	d.want(d.call("POST", "/v1/map", `{"url": "`+broken.URL+`"}`), 502, `"robotsUnavailable"`, `"retryable":true`)
}

func TestMapDoesNotTrustItsStartURL(t *testing.T) {
	d := startDoor(t, options{guarded: true})
	site := newSite(t, map[string]string{"/": "<title>Private</title>"})
	d.want(d.call("POST", "/v1/map", site.body("/")), 403, `"forbiddenAddress"`)
}

func TestMapHoldsItsSlotUntilItsClientLeaves(t *testing.T) {
	d := startDoor(t, options{maxMaps: 1})
	site := newSite(t, map[string]string{"/": "<title>Home</title>"})
	ctx, leave := context.WithCancel(t.Context())
	request := d.request("POST", "/v1/map", site.body("/hang", `"timeout": 600000`)).WithContext(ctx)
	go func() {
		if response, err := http.DefaultClient.Do(request); err == nil {
			response.Body.Close()
		}
	}()
	<-site.hung
	if got := d.want(d.call("POST", "/v1/map", site.body("/")), 429, `"retryable":true`); got.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	d.want(d.call("GET", "/metrics", ""), 200, "mapstage_requests_in_progress 1\n")

	leave()
	<-site.unhung
	d.poll("POST", "/v1/map", site.body("/"), func(got answer) bool { return got.code == http.StatusOK })
	d.want(d.call("GET", "/metrics", ""), 200, "mapstage_requests_in_progress 0\n", "mapstage_frontier_size 0\n")
}

func TestMapStopsAtShutdown(t *testing.T) {
	d := startDoor(t, options{})
	site := newSite(t, nil)
	go func() {
		<-site.hung
		d.stop()
	}()
	d.want(d.call("POST", "/v1/map", site.body("/hang", `"timeout": 600000`)), 503, "shutting down", `"retryable":true`)
}
