package metrics

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
)

// brokerTimeout is well under a scrape's own timeout, so that a silent broker
// does not take the worker's other metrics with it.
const brokerTimeout = 2 * time.Second

var (
	brokerUp = prometheus.NewDesc("mapstage_broker_up",
		"1 if this scrape could read both streams. If 0, the fleet-wide gauges are absent.", nil, nil)
	requestsPending = prometheus.NewDesc("mapstage_requests_pending",
		"Requests that no worker holds: new, handed back or waiting for a retry. Fleet-wide.", nil, nil)
	oldestRequestAge = prometheus.NewDesc("mapstage_oldest_request_age_seconds",
		"Time since the oldest pending request was published, or 0. Fleet-wide.", nil, nil)
	streamBytes = prometheus.NewDesc("mapstage_result_stream_bytes",
		"Size of the result stream. Fleet-wide.", nil, nil)
	streamLimit = prometheus.NewDesc("mapstage_result_stream_limit_bytes",
		"Size limit of the result stream, or 0 if it has none. Fleet-wide.", nil, nil)
	consumerLag = prometheus.NewDesc("mapstage_consumer_lag_messages",
		"Messages that a durable consumer of the result stream has yet to acknowledge. Fleet-wide.", []string{"consumer"}, nil)
	consumerAckFloor = prometheus.NewDesc("mapstage_consumer_ack_floor",
		"Stream sequence up to which a durable consumer has acknowledged everything. Fleet-wide.", []string{"consumer"}, nil)
)

// WatchBroker adds the fleet-wide gauges, which each scrape reads from the two
// named streams. The requests whose sequences held gives are not pending. Call it at most once.
func (m *Metrics) WatchBroker(js jetstream.JetStream, requestStream, resultStream string, held func() map[uint64]bool) {
	m.registry.MustRegister(&broker{js: js, requests: requestStream, results: resultStream, held: held})
}

type broker struct {
	js                jetstream.JetStream
	requests, results string
	held              func() map[uint64]bool
}

func (*broker) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		brokerUp, requestsPending, oldestRequestAge, streamBytes, streamLimit, consumerLag, consumerAckFloor,
	} {
		out <- desc
	}
}

// Collect leaves out what it cannot read: a zero would say "no backlog".
func (b *broker) Collect(out chan<- prometheus.Metric) {
	gauges, err := b.read()
	if err != nil {
		out <- gauge(brokerUp, 0)
		return
	}
	out <- gauge(brokerUp, 1)
	for _, metric := range gauges {
		out <- metric
	}
}

func (b *broker) read() ([]prometheus.Metric, error) {
	if !b.js.Conn().IsConnected() {
		return nil, nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(context.Background(), brokerTimeout)
	defer cancel()
	backlog, err := b.readBacklog(ctx)
	if err != nil {
		return nil, err
	}
	results, err := b.readResults(ctx)
	return append(backlog, results...), err
}

func (b *broker) readBacklog(ctx context.Context) ([]prometheus.Metric, error) {
	stream, err := b.js.Stream(ctx, b.requests)
	if err != nil {
		return nil, err
	}
	// A work queue has one consumer for its subject. Until it exists, every request is pending.
	pending, first, held := stream.CachedInfo().State.Msgs, uint64(1), b.held()
	consumers := stream.ListConsumers(ctx)
	for consumer := range consumers.Info() {
		returned := max(consumer.NumAckPending-len(held), 0)
		if pending = consumer.NumPending + uint64(returned); returned == 0 {
			first = consumer.Delivered.Stream + 1
		}
	}
	if err := consumers.Err(); err != nil {
		return nil, err
	}

	var age time.Duration
	if pending > 0 {
		if age, err = oldestAge(ctx, stream, first, held); err != nil {
			return nil, err
		}
	}
	return []prometheus.Metric{gauge(requestsPending, float64(pending)), gauge(oldestRequestAge, age.Seconds())}, nil
}

// oldestAge is the age of the first request, from a sequence on, that is not held.
func oldestAge(ctx context.Context, stream jetstream.Stream, from uint64, held map[uint64]bool) (time.Duration, error) {
	for ; ; from++ {
		if held[from] {
			continue
		}
		request, err := stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(">"))
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound): // it has ended meanwhile
			return 0, nil
		case err != nil:
			return 0, err
		case !held[request.Sequence]:
			return max(0, time.Since(request.Time)), nil
		}
		from = request.Sequence
	}
}

func (b *broker) readResults(ctx context.Context) ([]prometheus.Metric, error) {
	stream, err := b.js.Stream(ctx, b.results)
	if err != nil {
		return nil, err
	}
	info := stream.CachedInfo()
	gauges := []prometheus.Metric{
		gauge(streamBytes, float64(info.State.Bytes)),
		gauge(streamLimit, float64(max(0, info.Config.MaxBytes))),
	}
	// The list comes in pages, so it may name a consumer twice, which would fail the whole scrape.
	durables := map[string]*jetstream.ConsumerInfo{}
	consumers := stream.ListConsumers(ctx)
	for consumer := range consumers.Info() {
		// The others are passing readers, each of which would leave a series behind.
		if consumer.Config.Durable != "" {
			durables[consumer.Name] = consumer
		}
	}
	for name, consumer := range durables {
		gauges = append(gauges,
			gauge(consumerLag, float64(consumer.NumPending)+float64(consumer.NumAckPending), name),
			gauge(consumerAckFloor, float64(consumer.AckFloor.Stream), name))
	}
	return gauges, consumers.Err()
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
