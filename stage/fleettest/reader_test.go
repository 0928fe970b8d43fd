//go:build linux

package fleettest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/internal/stagetest"
)

// outsider publishes requests and reads results with nats.go alone. It shares
// no code with the stage, so that no fault of the stage can hide in both.
type outsider struct {
	t  *testing.T
	js jetstream.JetStream
}

func connect(t *testing.T, urls string, options ...nats.Option) outsider {
	t.Helper()
	conn, err := nats.Connect(urls, append(options, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))...)
	check(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(2*time.Second))
	check(t, err)
	return outsider{t, js}
}

// submit publishes a request until the stream acknowledges it. After a lost
// acknowledgement the request is stored twice, which the stage must also bear.
func (o outsider) submit(id, url string) {
	o.t.Helper()
	stagetest.Eventually(o.t, "request "+id+" is stored", func() bool {
		_, err := o.js.Publish(o.t.Context(), "map.request", fmt.Appendf(nil, `{"id": %q, "url": %q}`, id, url))
		return err == nil
	})
}

func (o outsider) stream(name string) (stream jetstream.Stream) {
	o.t.Helper()
	stagetest.Eventually(o.t, name+" answers", func() bool {
		var err error
		stream, err = o.js.Stream(o.t.Context(), name)
		return err == nil && (stream.CachedInfo().Cluster == nil || stream.CachedInfo().Cluster.Leader != "")
	})
	return stream
}

// awaitIdle waits until every request is acknowledged.
func (o outsider) awaitIdle() {
	o.t.Helper()
	stagetest.Eventually(o.t, "no request is left", func() bool { return o.stream("MAP_REQUESTS").CachedInfo().State.Msgs == 0 })
}

// job is what the result stream holds for one id.
type job struct {
	urls        []string
	batches     []int
	completions []completion
	afterEnd    int // messages that follow the first completion record
}

type completion struct {
	Status, Coverage string
	Total, Batches   int
	Error            struct{ Message string }
	Gaps             []struct{ Reason, Message string }
}

// readJobs reads the whole result stream, in order.
func (o outsider) readJobs() map[string]*job {
	o.t.Helper()
	stream := o.stream("MAP_RESULTS")
	consumer, err := stream.OrderedConsumer(o.t.Context(), jetstream.OrderedConsumerConfig{})
	check(o.t, err)
	messages, err := consumer.Messages()
	check(o.t, err)
	defer messages.Stop()
	ctx, cancel := context.WithTimeout(o.t.Context(), patience)
	defer cancel()

	jobs := map[string]*job{}
	for range stream.CachedInfo().State.Msgs {
		message, err := messages.Next(jetstream.NextContext(ctx))
		check(o.t, err)
		kind, id, _ := strings.Cut(strings.TrimPrefix(message.Subject(), "map."), ".")
		if jobs[id] == nil {
			jobs[id] = &job{}
		}
		check(o.t, jobs[id].add(kind, message.Data()))
	}
	return jobs
}

func (j *job) add(kind string, data []byte) error {
	if len(j.completions) > 0 {
		j.afterEnd++
	}
	switch kind {
	case "done":
		j.completions = append(j.completions, completion{})
		return json.Unmarshal(data, &j.completions[len(j.completions)-1])
	case "urls":
		var batch struct {
			Batch int
			URLs  []struct{ URL string }
		}
		if err := json.Unmarshal(data, &batch); err != nil {
			return err
		}
		j.batches = append(j.batches, batch.Batch)
		for _, record := range batch.URLs {
			j.urls = append(j.urls, record.URL)
		}
	}
	return nil
}

// verify holds the stream to the stage's promise. want has each job's sorted URLs.
func (o outsider) verify(want map[string][]string) {
	o.t.Helper()
	o.awaitIdle()
	jobs := o.readJobs()
	if len(jobs) != len(want) {
		o.t.Errorf("the stream has %d jobs, want %d", len(jobs), len(want))
	}
	for id, urls := range want {
		if err := jobs[id].fault(urls); err != nil {
			o.t.Errorf("job %s: %v", id, err)
		}
	}
}

func (j *job) fault(want []string) error {
	if j == nil || len(j.completions) != 1 || j.afterEnd > 0 {
		return fmt.Errorf("its log does not end with its only completion record: %+v", j)
	}
	for i, number := range j.batches {
		if number != i+1 {
			return fmt.Errorf("its batches are %v", j.batches)
		}
	}
	end := j.completions[0]
	if end.Status != "completed" || end.Coverage != "exhaustive" || end.Batches != len(j.batches) || end.Total != len(want) {
		return fmt.Errorf("it has %d batches, should have %d URLs, and ends with %+v", len(j.batches), len(want), end)
	}
	if got := slices.Sorted(slices.Values(j.urls)); !slices.Equal(got, want) {
		return fmt.Errorf("its %d URLs, %d of them distinct, are not the %d of an undisturbed map",
			len(got), len(slices.Compact(got)), len(want))
	}
	return nil
}
