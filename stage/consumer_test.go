package stage_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/internal/stagetest"
)

// downstream is a broker whose result stream a test fills by hand, and the
// calls that its consumers have finished.
type downstream struct {
	t      *testing.T
	server *embedded.Server
	js     jetstream.JetStream
	calls  chan string
}

func newDownstream(t *testing.T) *downstream {
	t.Parallel()
	server := stagetest.StartBroker(t, embedded.Config{})
	d := &downstream{t: t, server: server, calls: make(chan string, 1000)}
	d.js = d.connect()
	d.createStream()
	return d
}

func (d *downstream) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *downstream) connect() jetstream.JetStream { return stagetest.Connect(d.t, d.server) }

func (d *downstream) createStream() {
	_, err := d.js.CreateStream(d.t.Context(), jetstream.StreamConfig{
		Name: "MAP_RESULTS", Subjects: []string{"map.*.*"}, Storage: jetstream.MemoryStorage,
	})
	d.check(err)
}

func (d *downstream) publish(subject, body string) {
	_, err := d.js.Publish(d.t.Context(), subject, []byte(body))
	d.check(err)
}

// batch publishes URLs, of which those that start with ! are disallowed.
func (d *downstream) batch(kind, id string, planned bool, urls ...string) {
	batch := stage.Batch{Version: 1, ID: id, Planned: planned}
	for _, url := range urls {
		batch.URLs = append(batch.URLs, discovery.Record{URL: url, Disallowed: url[0] == '!'})
	}
	body, err := json.Marshal(batch)
	d.check(err)
	d.publish("map."+kind+"."+id, string(body))
}

func (d *downstream) done(id string, batches, plan, removed int) {
	d.publish("map.done."+id, fmt.Sprintf(`{"version": 1, "id": %q, "batches": %d, "planBatches": %d, "removedBatches": %d}`, id, batches, plan, removed))
}

// consumer reports its calls, and runs work, which may be nil, on each URL first.
func (d *downstream) consumer(work func(ctx context.Context, url string) error) stage.Consumer {
	each := func(verb string) func(context.Context, *stage.Batch) error {
		return func(ctx context.Context, batch *stage.Batch) error {
			call := verb
			for _, record := range batch.URLs {
				if work != nil {
					if err := work(ctx, record.URL); err != nil {
						return err
					}
				}
				call += " " + record.URL
			}
			d.calls <- call
			return nil
		}
	}
	return stage.Consumer{
		Name: "crawl", Logger: slog.New(slog.DiscardHandler),
		OnURLs: each("crawl"), OnRemoved: each("remove"),
		OnDone: func(_ context.Context, done *stage.Completion) error {
			d.calls <- "done " + done.ID
			return nil
		},
	}
}

func (d *downstream) start(js jetstream.JetStream, consumer stage.Consumer) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- consumer.Run(ctx, js) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	d.t.Cleanup(func() { _ = stop() })
	return stop
}

func (d *downstream) next() string {
	d.t.Helper()
	select {
	case call := <-d.calls:
		return call
	case <-time.After(time.Minute):
		d.t.Fatal("no further call")
		return ""
	}
}

func (d *downstream) expect(calls ...string) {
	d.t.Helper()
	for _, want := range calls {
		if got := d.next(); got != want {
			d.t.Fatalf("got the call %q, want %q", got, want)
		}
	}
}

func TestConsumerChoosesTheURLsToCrawl(t *testing.T) {
	d := newDownstream(t)
	d.batch("urls", "plain", false, "a", "!b", "c")
	d.batch("urls", "plain", false, "!d")
	d.publish("map.state.plain", "private")
	d.batch("removed", "plain", false, "gone")
	d.done("plain", 2, 0, 1)
	d.batch("urls", "planned", true, "e", "f")
	d.batch("plan", "planned", true, "f")
	d.done("planned", 1, 1, 0)
	d.done("rejected", 0, 0, 0)

	stop := d.start(d.js, d.consumer(nil))
	d.expect("crawl a c", "remove gone", "done plain", "crawl f", "done planned", "done rejected")
	d.check(stop())

	marks, err := d.js.Stream(t.Context(), "MAP_RESULTS_HANDLED")
	d.check(err)
	if left := marks.CachedInfo().State.Msgs; left != 0 {
		t.Errorf("%d marks outlive their jobs", left)
	}
	// A restart goes on where it stopped, and another name starts from the beginning.
	d.done("later", 0, 0, 0)
	d.start(d.js, d.consumer(nil))
	d.expect("done later")
	other := d.consumer(nil)
	other.Name = "other"
	d.start(d.js, other)
	d.expect("crawl a c")
}

func TestConsumerHoldsACompletionOnlyForItsOwnJob(t *testing.T) {
	d := newDownstream(t)
	d.batch("urls", "slow", false, "slow")
	d.batch("urls", "slow", false, "beside")
	d.done("slow", 2, 0, 0)
	d.batch("urls", "quick", false, "quick")
	d.done("quick", 1, 0, 0)

	finish := make(chan struct{})
	consumer := d.consumer(func(ctx context.Context, url string) error {
		if url == "slow" {
			select {
			case <-finish:
			case <-ctx.Done():
			}
		}
		return nil
	})
	d.start(d.connect(), consumer)
	d.start(d.connect(), consumer)
	d.expect("crawl beside", "crawl quick", "done quick")
	close(finish)
	d.expect("crawl slow", "done slow")
}

func TestConsumerTriesAFailedCallAgain(t *testing.T) {
	d := newDownstream(t)
	d.batch("urls", "job", false, "flaky")
	d.batch("urls", "job", false, "sound")
	d.done("job", 2, 0, 0)

	var batchFailed, doneFailed bool
	consumer := d.consumer(func(_ context.Context, url string) error {
		if url == "flaky" && !batchFailed {
			batchFailed = true
			return errors.New("not now")
		}
		return nil
	})
	report := consumer.OnDone
	consumer.OnDone = func(ctx context.Context, done *stage.Completion) error {
		if !doneFailed {
			doneFailed = true
			return errors.New("not now")
		}
		return report(ctx, done)
	}
	d.start(d.js, consumer)
	if got := []string{d.next(), d.next()}; !slices.Contains(got, "crawl flaky") || !slices.Contains(got, "crawl sound") {
		t.Fatalf("got the calls %q", got)
	}
	d.expect("done job")
}

func TestConsumerTakesOverFromAnInstanceThatEnded(t *testing.T) {
	for name, dies := range map[string]bool{"dies": true, "is stopped": false} {
		t.Run(name, func(t *testing.T) {
			d := newDownstream(t)
			d.batch("urls", "job", false, "first")
			d.batch("urls", "job", false, "second")
			d.done("job", 2, 0, 0)

			first := d.consumer(func(ctx context.Context, url string) error {
				if url == "second" {
					d.calls <- "stuck"
					<-ctx.Done()
					return ctx.Err()
				}
				return nil
			})
			second := d.consumer(nil)
			// With an hour to wait, only handing the batch back can pass.
			first.AckWait, second.AckWait = time.Hour, time.Hour
			if dies {
				second.AckWait = 2 * time.Second
			}
			js := d.connect()
			stop := d.start(js, first)
			d.expect("crawl first", "stuck")
			if dies {
				d.check(js.Conn().Flush())
				js.Conn().Close()
			} else {
				d.check(stop())
			}
			d.start(d.js, second)
			d.expect("crawl second", "done job")
		})
	}
}

func TestConsumerKeepsABatchLongerThanAckWait(t *testing.T) {
	d := newDownstream(t)
	d.batch("urls", "job", false, "long")
	d.done("job", 1, 0, 0)
	acks, err := d.js.Conn().SubscribeSync("$JS.ACK.>")
	d.check(err)

	var calls atomic.Int32
	consumer := d.consumer(func(ctx context.Context, _ string) error {
		calls.Add(1)
		for beats := 0; beats < 5; { // three come in each AckWait
			ack, err := acks.NextMsgWithContext(ctx)
			if err != nil {
				return err
			}
			if string(ack.Data) == "+WPI" {
				beats++
			}
		}
		return nil
	})
	consumer.Concurrency, consumer.AckWait = 2, 2*time.Second
	d.start(d.js, consumer)
	d.expect("crawl long", "done job")
	if n := calls.Load(); n != 1 {
		t.Errorf("the batch was handed over %d times", n)
	}
}

func TestConsumerWaitsForItsStream(t *testing.T) {
	d := newDownstream(t)
	d.check(d.js.DeleteStream(t.Context(), "MAP_RESULTS"))
	lookups, err := d.js.Conn().SubscribeSync("$JS.API.STREAM.INFO.MAP_RESULTS")
	d.check(err)
	d.start(d.js, d.consumer(nil))
	for range 2 {
		_, err := lookups.NextMsg(time.Minute)
		d.check(err)
	}
	for _, id := range []string{"created", "replaced"} {
		d.createStream()
		d.done(id, 0, 0, 0)
		d.expect("done " + id)
		d.check(d.js.DeleteStream(t.Context(), "MAP_RESULTS"))
	}
}

func TestConsumerSkipsForeignMessagesButKeepsLaterVersions(t *testing.T) {
	d := newDownstream(t)
	d.publish("map.urls.text", "hello")
	d.publish("map.done.empty", "{}")
	d.publish("map.urls.later", `{"version": 2, "urls": "of another shape"}`)
	d.done("job", 0, 0, 0)
	stop := d.start(d.js, d.consumer(nil))
	d.expect("done job")
	d.check(stop())

	durable, err := d.js.Consumer(t.Context(), "MAP_RESULTS", "crawl")
	d.check(err)
	if info := durable.CachedInfo(); info.AckFloor.Stream != 2 || info.NumAckPending != 1 {
		t.Errorf("acknowledged up to %d with %d pending, want only the third message pending", info.AckFloor.Stream, info.NumAckPending)
	}
}

func TestConsumerRefusesBadSettings(t *testing.T) {
	d := newDownstream(t)
	for want, change := range map[string]func(*stage.Consumer){
		"consumer name":  func(c *stage.Consumer) { c.Name = "a.b" },
		"discard":        func(c *stage.Consumer) { c.OnURLs, c.OnRemoved, c.OnDone = nil, nil, nil },
		"Concurrency":    func(c *stage.Consumer) { c.Concurrency = -1 },
		"subject prefix": func(c *stage.Consumer) { c.Names.Prefix = "*" },
	} {
		consumer := d.consumer(nil)
		change(&consumer)
		if err := consumer.Run(t.Context(), d.js); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
	d.js.Conn().Close()
	if err := d.consumer(nil).Run(t.Context(), d.js); err == nil {
		t.Error("no error on a closed connection")
	}
}

func TestImportingStageLinksNoServer(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(imports), "nats-io/nats.go") {
		t.Fatalf("go list: %v\n%s", err, imports)
	}
	for _, heavy := range []string{"nats-io/nats-server", "prometheus"} {
		if strings.Contains(string(imports), heavy) {
			t.Errorf("package stage imports %s", heavy)
		}
	}
}
