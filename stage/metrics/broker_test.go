package metrics_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/internal/stagetest"
	"github.com/mapstage/mapstage/stage/metrics"
)

// watchedBroker is a real server with the two streams, and metrics that watch it.
type watchedBroker struct {
	server            *embedded.Server
	js                jetstream.JetStream
	requests, results jetstream.Stream
	metrics           *metrics.Metrics
	held              map[uint64]bool
}

func watchBroker(t *testing.T, maxBytes int64) *watchedBroker {
	t.Helper()
	server := stagetest.StartBroker(t, embedded.Config{})
	b := &watchedBroker{server: server, js: stagetest.Connect(t, server), metrics: metrics.New("test"), held: map[uint64]bool{}}
	var err error
	b.requests, err = b.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "requests", Retention: jetstream.WorkQueuePolicy})
	must(t, err)
	b.results, err = b.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "results", MaxBytes: maxBytes})
	must(t, err)
	b.metrics.WatchBroker(b.js, "requests", "results", func() map[uint64]bool { return b.held })
	return b
}

func (b *watchedBroker) publish(t *testing.T, subject string, count int) {
	t.Helper()
	for range count {
		_, err := b.js.Publish(t.Context(), subject, []byte("body"))
		must(t, err)
	}
}

func take(t *testing.T, consumer jetstream.Consumer) jetstream.Msg {
	t.Helper()
	message, err := consumer.Next()
	must(t, err)
	return message
}

func TestBacklogIsWhatNoWorkerHolds(t *testing.T) {
	b := watchBroker(t, 0)
	empty := samples{"mapstage_broker_up": 1, "mapstage_requests_pending": 0, "mapstage_oldest_request_age_seconds": 0}
	scrape(t, b.metrics).expect(t, empty)

	b.publish(t, "requests", 2)
	scrape(t, b.metrics).expect(t, samples{"mapstage_requests_pending": 2})

	// The first is running and the second was cancelled, so the third is the oldest that waits.
	workers, err := b.requests.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "workers"})
	must(t, err)
	take(t, workers)
	b.held[1] = true
	must(t, b.requests.DeleteMsg(t.Context(), 2))
	before := time.Now()
	b.publish(t, "requests", 1)
	thirdWaits := func() {
		t.Helper()
		got := scrape(t, b.metrics)
		got.expect(t, samples{"mapstage_requests_pending": 1})
		if age, most := got["mapstage_oldest_request_age_seconds"], time.Since(before).Seconds(); age <= 0 || age > most {
			t.Errorf("the oldest request is %v s old, want more than 0 and at most %v", age, most)
		}
	}
	thirdWaits()

	third := take(t, workers)
	b.held[3] = true
	scrape(t, b.metrics).expect(t, empty)

	must(t, third.NakWithDelay(time.Hour))
	delete(b.held, 3)
	thirdWaits()
}

func TestResultStreamSizeAndLimit(t *testing.T) {
	for _, limit := range []int64{0, 1 << 20} {
		b := watchBroker(t, limit)
		b.publish(t, "results", 3)
		info, err := b.results.Info(t.Context())
		must(t, err)
		scrape(t, b.metrics).expect(t, samples{
			"mapstage_result_stream_bytes":       float64(info.State.Bytes),
			"mapstage_result_stream_limit_bytes": float64(limit),
		})
	}
}

func TestLagIsReportedForDurableConsumersOnly(t *testing.T) {
	b := watchBroker(t, 0)
	b.publish(t, "results", 5)
	_, err := b.results.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Name: "passing", InactiveThreshold: time.Hour})
	must(t, err)
	crawl, err := b.results.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "crawl"})
	must(t, err)
	must(t, take(t, crawl).DoubleAck(t.Context()))
	take(t, crawl)

	got := scrape(t, b.metrics)
	got.expect(t, samples{
		`mapstage_consumer_lag_messages{consumer="crawl"}`: 4,
		`mapstage_consumer_ack_floor{consumer="crawl"}`:    1,
	})
	for series := range got {
		if strings.Contains(series, "passing") {
			t.Errorf("a temporary reader has the series %s", series)
		}
	}
}

func TestOtherMetricsOutliveTheBroker(t *testing.T) {
	faults := map[string]func(*testing.T, *watchedBroker){
		"server stopped": func(_ *testing.T, b *watchedBroker) { b.server.Close() },
		"stream deleted": func(t *testing.T, b *watchedBroker) { must(t, b.js.DeleteStream(t.Context(), "results")) },
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			b := watchBroker(t, 0)
			b.metrics.Takeover()
			fault(t, b)

			got := scrape(t, b.metrics)
			got.expect(t, samples{"mapstage_broker_up": 0, "mapstage_takeovers_total": 1})
			if pending, ok := got["mapstage_requests_pending"]; ok {
				t.Errorf("mapstage_requests_pending is %v, but cannot be known", pending)
			}
		})
	}
}
