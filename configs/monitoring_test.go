package configs_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/testbin"
)

// TestDashboardOnARunningFleet has Prometheus scrape two real workers, with the
// shipped settings, and asks it everything that the dashboard would.
func TestDashboardOnARunningFleet(t *testing.T) {
	need(t, "prometheus", "promtool")
	fleet := startFleet(t)
	prometheus := startPrometheus(t, fleet.workers)
	// A rate needs a sample from before the load.
	prometheus.await(t, "sum(mapstage_broker_up)", 2)

	site := startSite(t)
	fleet.submit(t, site.URL+"/", site.URL+"/broken", site.URL+"/offsite")
	prometheus.await(t, "sum(mapstage_requests_total)", 3)
	// Each worker has one slot, so three of these five wait.
	fleet.submit(t, slices.Repeat([]string{site.URL + "/slow"}, 5)...)
	prometheus.await(t, "sum(mapstage_frontier_size > bool 0)", 2)
	prometheus.await(t, "sum(mapstage_requests_pending == bool 3)", 2)

	t.Run("promtool accepts the metrics", func(t *testing.T) {
		page, err := get("http://" + fleet.workers[0] + "/metrics")
		must(t, err)
		run(t, bytes.NewReader(page), "promtool", "check", "metrics")
	})

	// Summed, a fleet-wide gauge would count once for each worker.
	summedFleetGauge := regexp.MustCompile(`\bsum\b.*mapstage_(requests_pending|oldest_request|result_stream|consumer)`)
	var all []string
	for _, panel := range readPanels(t) {
		for _, query := range queriesOf(t, panel) {
			all = append(all, query)
			if summedFleetGauge.MatchString(query) {
				t.Errorf("panel %q sums a fleet-wide gauge: %s", *panel.Title, query)
			}
			query = strings.ReplaceAll(query, "$__rate_interval", "5m")
			eventually(t, func() error {
				_, err := prometheus.query(query)
				return err
			})
		}
	}

	// A query with a fallback, or an alert that is quiet, would hide a misspelt name.
	for _, rule := range readAlerts(t) {
		all = append(all, rule.Expr)
	}
	for _, name := range regexp.MustCompile(`mapstage_\w+`).FindAllString(strings.Join(all, " "), -1) {
		if _, err := prometheus.query(name); err != nil {
			t.Error(err)
		}
	}

	close(site.release)
	prometheus.await(t, "sum(mapstage_requests_total)", 8)
	prometheus.await(t, "sum(mapstage_frontier_size + mapstage_requests_in_progress + mapstage_requests_pending)", 0)
}

type site struct {
	*httptest.Server
	// release ends the wait of the pages below /slow.
	release chan struct{}
}

func startSite(t *testing.T) *site {
	s := &site{release: make(chan struct{})}
	pages := http.NewServeMux()
	pages.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Home") })
	pages.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `<html><a href="/gone">`) })
	pages.HandleFunc("/gone", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })
	pages.Handle("/offsite", http.RedirectHandler("https://other.invalid/", http.StatusFound))
	pages.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html>")
		for page := range 30 {
			fmt.Fprintf(w, `<a href="/slow/%d">`, page)
		}
	})
	pages.HandleFunc("/slow/", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-s.release:
		case <-r.Context().Done():
		}
	})
	s.Server = httptest.NewServer(pages)
	t.Cleanup(s.Close)
	return s
}

type fleet struct {
	natsURL string
	// workers holds each worker's HTTP address.
	workers []string
}

// startFleet starts a broker, two workers, and a downstream consumer that reads nothing.
func startFleet(t *testing.T) *fleet {
	broker, err := embedded.Start(embedded.Config{Listen: "127.0.0.1:0", DataDir: t.TempDir()})
	must(t, err)
	t.Cleanup(broker.Close)
	f := &fleet{natsURL: broker.URL()}

	program := testbin.Path(t, "mapstage")
	for range 2 {
		address := freeAddress(t)
		start(t, program, "worker", "--nats-url", f.natsURL, "--http-listen", address,
			"--slots=1", "--rate=0", "--max-bytes=100000000", "--allow-network=127.0.0.1/32")
		eventually(t, func() error { return exec.Command(program, "health", "--http-listen", address).Run() })
		f.workers = append(f.workers, address)
	}

	conn, err := broker.Connect()
	must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(t, err)
	_, err = js.CreateConsumer(t.Context(), stage.Names{}.ResultStream(), jetstream.ConsumerConfig{Durable: "crawl"})
	must(t, err)
	return f
}

func (f *fleet) submit(t *testing.T, urls ...string) {
	t.Helper()
	run(t, nil, testbin.Path(t, "mapstage"), append([]string{"submit", "--nats-url", f.natsURL}, urls...)...)
}
