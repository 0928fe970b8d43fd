package httpapi_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage"
)

func TestAJobFromQueueToLastPage(t *testing.T) {
	d := startDoor(t, options{})
	site := largeSite(t, 2500)
	request := site.body("/", `"id": "docs"`, `"useLinks": false`)
	job := d.want(d.call("POST", "/v1/jobs", request), 202, `"id":"docs"`)
	d.want(d.call("POST", "/v1/jobs", request), 200, `"duplicate":true`)
	d.want(d.call("POST", "/v1/jobs", site.body("/other", `"id": "docs"`)), 409, "idInUse")
	d.want(d.call("GET", job.StatusURL, ""), 200, `"status":"queued"`)
	page := d.want(d.call("GET", job.StatusURL+"/urls", ""), 200, `"urls":[]`, "nextCursor")

	d.startWorker()
	var paths []string
	for page.NextCursor != "" {
		page = d.poll("GET", job.StatusURL+"/urls?cursor="+page.NextCursor, "", func(got answer) bool {
			return len(got.URLs) > 0 || got.NextCursor == ""
		})
		paths = append(paths, page.paths(site)...)
	}
	slices.Sort(paths)
	if all, distinct := len(paths), len(slices.Compact(paths)); all != 2500 || distinct != 2500 {
		t.Errorf("the pages hold %d URLs, %d of them distinct", all, distinct)
	}
	d.want(d.call("GET", job.StatusURL, ""), 200, `"status":"completed"`, `"total":2500`)
	d.want(d.call("DELETE", job.StatusURL, ""), 200, `"status":"completed"`)
	d.want(d.call("POST", "/v1/jobs", request), 200, `"duplicate":true`)
	d.want(d.call("GET", job.StatusURL+"/urls?cursor=nonsense", ""), 400, "cursor")

	// Retention takes a job's oldest messages first.
	results, err := d.js.Stream(t.Context(), "MAP_RESULTS")
	d.check(err)
	first, err := results.GetMsg(t.Context(), 1, jetstream.WithGetMsgSubject("map.urls.docs"))
	d.check(err)
	d.check(results.Purge(t.Context(), jetstream.WithPurgeSequence(first.Sequence+1)))
	d.want(d.call("GET", job.StatusURL+"/urls", ""), 410, "expired")
}

func TestCancelling(t *testing.T) {
	d := startDoor(t, options{})
	site := newSite(t, map[string]string{"/": "<a href=/hang>H</a>"})
	queued := d.call("POST", "/v1/jobs", site.body("/"))
	d.want(d.call("DELETE", queued.StatusURL, ""), 200, `"status":"cancelled"`)

	d.startWorker()
	running := d.call("POST", "/v1/jobs", site.body("/"))
	d.poll("GET", running.StatusURL, "", func(got answer) bool { return got.Status == stage.StatusRunning && got.Progress.Listed == 2 })
	d.want(d.call("DELETE", running.StatusURL, ""), 200, `"status":"cancelled"`)
	d.want(d.call("GET", running.StatusURL, ""), 200, `"status":"cancelled"`)
	if page := d.call("GET", running.StatusURL+"/urls", ""); len(page.URLs) != 2 || page.NextCursor != "" {
		t.Errorf("got %s", page.body)
	}
}

func TestWhatIsNotThere(t *testing.T) {
	d := startDoor(t, options{})
	for _, path := range []string{"/", "/v2/map", "/v1/", "/v1/maps", "/v1/jobs/absent", "/v1/jobs/absent/urls", "/v1/jobs/*", "/v1/jobs/a.%3E/urls"} {
		d.want(d.call("GET", path, ""), 404, "notFound")
	}
	d.want(d.call("DELETE", "/v1/jobs/absent", ""), 404, "notFound")
	for path, allowed := range map[string]string{"/v1/map": "POST", "/v1/jobs": "POST", "/v1/jobs/a": "DELETE, GET", "/healthz": "GET"} {
		if got := d.want(d.call("PUT", path, ""), 405, "methodNotAllowed"); got.header.Get("Allow") != allowed {
			t.Errorf("%s allows %q, want %q", path, got.header.Get("Allow"), allowed)
		}
	}
}

func TestWithoutTheBroker(t *testing.T) {
	d := startDoor(t, options{})
	stop := d.startWorker()
	d.poll("GET", "/readyz", "", func(got answer) bool { return got.code == http.StatusOK })
	stop()
	d.js.Conn().Close()

	site := newSite(t, map[string]string{"/": "<title>Home</title>"})
	d.want(d.call("GET", "/healthz", ""), 200)
	d.want(d.call("GET", "/readyz", ""), 503)
	d.want(d.call("POST", "/v1/jobs", site.body("/")), 503, `"retryable":true`)
	d.want(d.call("GET", "/v1/jobs/a", ""), 503, `"retryable":true`)
	d.want(d.call("POST", "/v1/map", site.body("/")), 200)
}
