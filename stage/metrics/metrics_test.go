package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage/metrics"
)

// samples holds a scrape's values by series, such as `name{label="value"}`.
type samples map[string]float64

func scrape(t *testing.T, m *metrics.Metrics) samples {
	t.Helper()
	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if answer.Code != http.StatusOK {
		t.Fatalf("status %d: %s", answer.Code, answer.Body)
	}
	got := samples{}
	for line := range strings.Lines(answer.Body.String()) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		space := strings.LastIndexByte(line, ' ')
		value, err := strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
		must(t, err)
		got[line[:space]] = value
	}
	return got
}

func (s samples) expect(t *testing.T, want samples) {
	t.Helper()
	for series, value := range want {
		if got, ok := s[series]; !ok || got != value {
			t.Errorf("%s is %v (present: %t), want %v", series, got, ok, value)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKnownValuesStartAtZero(t *testing.T) {
	want := samples{"mapstage_requests_in_progress": 0, "mapstage_frontier_size": 0, "mapstage_takeovers_total": 0}
	for _, outcome := range []string{"completed", "failed", "rejected", "cancelled", "duplicate"} {
		want[`mapstage_requests_total{outcome="`+outcome+`"}`] = 0
	}
	for _, reason := range discovery.GapReasons {
		want[`mapstage_gaps_total{reason="`+string(reason)+`"}`] = 0
	}
	for _, code := range discovery.ErrorCodes {
		want[`mapstage_failures_total{code="`+string(code)+`"}`] = 0
	}
	for _, source := range discovery.Sources {
		want[`mapstage_urls_published_total{source="`+string(source)+`"}`] = 0
	}
	for _, result := range fetch.Results {
		want[`mapstage_fetches_total{result="`+string(result)+`"}`] = 0
	}
	scrape(t, metrics.New("test")).expect(t, want)
}

func TestFetches(t *testing.T) {
	m := metrics.New("test")
	m.ObserveFetch(fetch.ResultOK, time.Second/4)
	m.ObserveFetch(fetch.ResultTimeout, 30*time.Second)
	scrape(t, m).expect(t, samples{
		`mapstage_fetches_total{result="ok"}`:      1,
		`mapstage_fetches_total{result="timeout"}`: 1,
		"mapstage_fetch_duration_seconds_sum":      30.25,
	})
}

func TestEndedRequests(t *testing.T) {
	m := metrics.New("test")
	start := time.Now()
	m.Ended(metrics.Completed, discovery.Summary{
		StartedAt: start, FinishedAt: start.Add(3 * time.Second),
		Gaps: []discovery.Gap{{Reason: discovery.GapTrap, Count: 40}},
	})
	m.Ended(metrics.Failed, discovery.Summary{
		StartedAt: start, FinishedAt: start.Add(-time.Second), // taken over by a worker whose clock is behind
		Error: &discovery.Error{Code: discovery.CodeUnreachable},
	})
	m.Ended(metrics.Rejected, discovery.Failure(discovery.Request{}, &discovery.Error{Code: discovery.CodeInvalidRequest}))
	m.Duplicate()
	m.Takeover()
	m.Retry()

	scrape(t, m).expect(t, samples{
		`mapstage_requests_total{outcome="completed"}`:   1,
		`mapstage_requests_total{outcome="failed"}`:      1,
		`mapstage_requests_total{outcome="rejected"}`:    1,
		`mapstage_requests_total{outcome="duplicate"}`:   1,
		`mapstage_gaps_total{reason="trap"}`:             1,
		`mapstage_failures_total{code="unreachable"}`:    1,
		`mapstage_failures_total{code="invalidRequest"}`: 1,
		"mapstage_request_duration_seconds_count":        2,
		"mapstage_request_duration_seconds_sum":          3,
		"mapstage_takeovers_total":                       1,
		"mapstage_retries_total":                         1,
	})
}

func TestPublishedCountsBySource(t *testing.T) {
	m := metrics.New("test")
	m.Published([]discovery.Record{{Source: "start"}, {Source: "link"}, {Source: "link"}, {Source: "sitemap"}, {Source: "link"}})
	scrape(t, m).expect(t, samples{
		`mapstage_urls_published_total{source="start"}`:   1,
		`mapstage_urls_published_total{source="link"}`:    3,
		`mapstage_urls_published_total{source="sitemap"}`: 1,
	})
}

func TestFrontierFollowsJobsAndReturnsToZero(t *testing.T) {
	m := metrics.New("test")
	first, second := m.StartJob(), m.StartJob()
	first.SetFrontier(100)
	second.SetFrontier(7)
	first.SetFrontier(40)
	scrape(t, m).expect(t, samples{"mapstage_frontier_size": 47, "mapstage_requests_in_progress": 2})

	first.Stop()
	first.SetFrontier(9)
	first.Stop()
	scrape(t, m).expect(t, samples{"mapstage_frontier_size": 7, "mapstage_requests_in_progress": 1})

	second.Stop()
	scrape(t, m).expect(t, samples{"mapstage_frontier_size": 0, "mapstage_requests_in_progress": 0})
}
