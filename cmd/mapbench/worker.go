package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
)

// patience is how long a worker may take to start, or to end one more job.
const patience = 2 * time.Minute

// workers is a stage of its own: worker processes, the first with the broker in it.
type workers struct {
	natsURL   string
	httpURL   string // of the last
	js        jetstream.JetStream
	processes []*process
}

// withWorkers starts a stage for one piece of work, which returns how long it
// took. The sample's CPU time and memory are those of the workers and broker
// together, from their start to their end.
func (b *bench) withWorkers(ctx context.Context, n int, flags []string, work func(*workers) (sample, error)) (total sample, err error) {
	dataDir, err := os.MkdirTemp(b.scratch, "data-")
	if err != nil {
		return total, err
	}
	defer os.RemoveAll(dataDir)
	broker, err := freeAddress(ctx)
	if err != nil {
		return total, err
	}
	w := &workers{natsURL: "nats://" + broker}
	defer func() {
		for _, p := range slices.Backward(w.processes) { // the one with the broker goes last
			s, stopErr := p.stop()
			total.cpu, total.memory, err = total.cpu+s.cpu, total.memory+s.memory, errors.Join(err, stopErr)
		}
	}()

	brokerFlags := []string{"--nats-listen=" + broker, "--data-dir=" + dataDir}
	for range n {
		if err := w.add(ctx, b.mapstage(slices.Concat([]string{"worker", "--rate=0"}, flags, brokerFlags)...)); err != nil {
			return total, err
		}
		brokerFlags = []string{"--nats-url=" + w.natsURL}
	}
	conn, err := nats.Connect(w.natsURL)
	if err != nil {
		return total, err
	}
	defer conn.Close()
	if w.js, err = jetstream.New(conn); err != nil {
		return total, err
	}
	return work(w)
}

// add starts a worker and waits until it is ready.
func (w *workers) add(ctx context.Context, c command) error {
	address, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	c.args = append(c.args, "--http-listen="+address)
	p, err := c.start(ctx, os.DevNull)
	if err != nil {
		return err
	}
	w.processes, w.httpURL = append(w.processes, p), "http://"+address
	for giveUp := time.Now().Add(patience); ctx.Err() == nil && time.Now().Before(giveUp); time.Sleep(20 * time.Millisecond) {
		if resp, err := http.Get(w.httpURL + "/readyz"); err == nil {
			resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return nil
			}
		}
	}
	return errors.New("a worker did not become ready")
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// runJobs times requests from their publishing to the last completion record,
// and then checks that the stream holds so many URLs for each.
func (w *workers) runJobs(ctx context.Context, requests []string, urlsEach int) (sample, error) {
	var names stage.Names
	started, cpuBefore := time.Now(), ownCPU()
	for _, request := range requests {
		if _, err := w.js.PublishAsync(names.RequestSubject(), []byte(request), jetstream.WithStallWait(patience)); err != nil {
			return sample{}, err
		}
	}
	batches := 0
	err := readMessages(ctx, w.js, names.Done("*"), len(requests), func(done stage.Completion) error {
		batches += done.Batches
		return checkSummary(done.Summary, urlsEach)
	})
	s := sample{wall: time.Since(started).Seconds(), ownCPU: ownCPU() - cpuBefore}
	if err != nil {
		return s, err
	}

	urls := 0
	err = readMessages(ctx, w.js, names.URLs("*"), batches, func(batch struct{ URLs []struct{} }) error {
		urls += len(batch.URLs)
		return nil
	})
	if want := urlsEach * len(requests); err == nil && urls != want {
		err = fmt.Errorf("the batches hold %d URLs, not %d", urls, want)
	}
	return s, err
}

// checkSummary fails unless a map has so many URLs, and left nothing unread
// but what it was told to, or what only a script could show.
func checkSummary(summary discovery.Summary, urls int) error {
	if summary.Error != nil {
		return fmt.Errorf("a map failed: %w", summary.Error)
	}
	if summary.Total != urls {
		return fmt.Errorf("a map has %d URLs, not %d", summary.Total, urls)
	}
	for _, gap := range summary.Gaps {
		if gap.Reason != discovery.GapMaxDepth && gap.Reason != discovery.GapNeedsJavaScript {
			return fmt.Errorf("a map has a gap: %v", gap)
		}
	}
	return nil
}

// readMessages waits for the first n messages on a subject of the result stream.
func readMessages[T any](ctx context.Context, js jetstream.JetStream, subject string, n int, each func(T) error) error {
	consumer, err := js.OrderedConsumer(ctx, stage.Names{}.ResultStream(), jetstream.OrderedConsumerConfig{FilterSubjects: []string{subject}})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(100))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for i := range n {
		message, err := messages.Next(jetstream.NextMaxWait(patience))
		if err != nil {
			return fmt.Errorf("after %d of %d messages on %s: %w", i, n, subject, err)
		}
		var content T
		if err := json.Unmarshal(message.Data(), &content); err != nil {
			return err
		}
		if err := each(content); err != nil {
			return err
		}
	}
	return nil
}
