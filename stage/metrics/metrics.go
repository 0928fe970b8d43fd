// Package metrics holds a worker's Prometheus metrics.
//
// A worker reports what it does through the methods of [Metrics]. What
// concerns the whole fleet, such as the backlog, is read from JetStream at each
// scrape. No metric is labelled by host, URL or job, so the number of series
// does not grow with use.
package metrics

import (
	"net/http"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
)

// Outcome is how a request ended: the status of its completion record, or Duplicate.
type Outcome string

// The outcomes.
const (
	Completed Outcome = "completed"
	Failed    Outcome = "failed"
	Rejected  Outcome = "rejected"
	Cancelled Outcome = "cancelled"
	Duplicate Outcome = "duplicate"
)

var outcomes = []Outcome{Completed, Failed, Rejected, Cancelled, Duplicate}

// Metrics is one worker's metrics, in a registry of their own. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	requests, gaps, failures, urls, fetches *prometheus.CounterVec
	takeovers, retries                      prometheus.Counter
	inProgress, frontier                    prometheus.Gauge
	requestDuration, fetchDuration          prometheus.Histogram
}

// New returns the metrics of a worker whose program has the given version.
func New(version string) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	with.NewGauge(prometheus.GaugeOpts{
		Name: "mapstage_build_info", Help: "Always 1. The labels give the versions of mapstage and Go.",
		ConstLabels: prometheus.Labels{"version": version, "goversion": runtime.Version()},
	}).Set(1)

	return &Metrics{
		registry: registry,
		requests: counters(with, "mapstage_requests_total",
			"Requests that ended in this worker, by outcome.", "outcome", outcomes),
		gaps: counters(with, "mapstage_gaps_total",
			"Maps that ended with a gap, by its reason.", "reason", discovery.GapReasons),
		failures: counters(with, "mapstage_failures_total",
			"Requests that failed or were rejected, by error code.", "code", discovery.ErrorCodes),
		urls: counters(with, "mapstage_urls_published_total",
			"URLs stored in the result stream, by how they were found.", "source", discovery.Sources),
		fetches: counters(with, "mapstage_fetches_total",
			"HTTP requests to sites, by result. Each try counts.", "result", fetch.Results),
		takeovers: with.NewCounter(prometheus.CounterOpts{
			Name: "mapstage_takeovers_total", Help: "Jobs that this worker took up where another left off.",
		}),
		retries: with.NewCounter(prometheus.CounterOpts{
			Name: "mapstage_retries_total", Help: "Failed maps that were put off for another try.",
		}),
		inProgress: with.NewGauge(prometheus.GaugeOpts{
			Name: "mapstage_requests_in_progress", Help: "Jobs that this worker is running.",
		}),
		frontier: with.NewGauge(prometheus.GaugeOpts{
			Name: "mapstage_frontier_size", Help: "URLs waiting to be fetched in this worker's running jobs.",
		}),
		requestDuration: with.NewHistogram(prometheus.HistogramOpts{
			Name: "mapstage_request_duration_seconds", Help: "Time from the start of a map to its end.",
			Buckets: []float64{0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600},
		}),
		fetchDuration: with.NewHistogram(prometheus.HistogramOpts{
			Name: "mapstage_fetch_duration_seconds", Help: "Time that one HTTP request to a site took.",
			Buckets: []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60},
		}),
	}
}

// counters starts a counter for each known value at zero, because a rate
// cannot see the step by which a series comes into being.
func counters[Value ~string](with promauto.Factory, name, help, label string, values []Value) *prometheus.CounterVec {
	vector := with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	for _, value := range values {
		vector.WithLabelValues(string(value))
	}
	return vector
}

// Handler serves the metrics to Prometheus.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Ended counts a request whose completion record is stored, with that record's
// gaps, error and duration.
func (m *Metrics) Ended(outcome Outcome, summary discovery.Summary) {
	m.requests.WithLabelValues(string(outcome)).Inc()
	for _, gap := range summary.Gaps {
		m.gaps.WithLabelValues(string(gap.Reason)).Inc()
	}
	if summary.Error != nil {
		m.failures.WithLabelValues(string(summary.Error.Code)).Inc()
	}
	if outcome != Rejected {
		// The two times may come from different workers' clocks.
		m.requestDuration.Observe(max(0, summary.FinishedAt.Sub(summary.StartedAt).Seconds()))
	}
}

// Duplicate counts a request that ran nothing because it repeats an earlier one.
func (m *Metrics) Duplicate() { m.requests.WithLabelValues(string(Duplicate)).Inc() }

// Takeover counts a job that goes on where another worker left off.
func (m *Metrics) Takeover() { m.takeovers.Inc() }

// Retry counts a failed map that will be tried again later.
func (m *Metrics) Retry() { m.retries.Inc() }

// ObserveFetch counts one try of an HTTP request. It fits [fetch.Config.Observe].
func (m *Metrics) ObserveFetch(result fetch.Result, took time.Duration) {
	m.fetches.WithLabelValues(string(result)).Inc()
	m.fetchDuration.Observe(took.Seconds())
}

// Published counts the URLs of a stored batch.
func (m *Metrics) Published(records []discovery.Record) {
	// Records come in long runs of one source, and a label lookup costs far more than a comparison.
	for len(records) > 0 {
		source, run := records[0].Source, 1
		for run < len(records) && records[run].Source == source {
			run++
		}
		m.urls.WithLabelValues(string(source)).Add(float64(run))
		records = records[run:]
	}
}
