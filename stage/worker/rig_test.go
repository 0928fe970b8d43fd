package worker_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
	"github.com/mapstage/mapstage/stage/metrics"
	"github.com/mapstage/mapstage/stage/worker"
)

func TestMain(m *testing.M) {
	check(flag.Set("test.parallel", "8")) // the tests mostly wait for the broker's timers
	goleak.VerifyTestMain(m)
}

// rig is a real broker, a client of it, and the means to start workers on it.
type rig struct {
	t       testing.TB
	ctx     context.Context
	options server.Options
	server  *server.Server
	js      jetstream.JetStream
	names   stage.Names
	client  *stage.Client
}

func newRig(t *testing.T, adjust ...func(*server.Options)) *rig {
	t.Helper()
	t.Parallel()
	return newSerialRig(t, adjust...)
}

func newSerialRig(t testing.TB, adjust ...func(*server.Options)) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	t.Cleanup(cancel)
	r := &rig{t: t, ctx: ctx, options: server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true}}
	for _, f := range adjust {
		f(&r.options)
	}
	r.startBroker()
	t.Cleanup(r.stopBroker)
	r.js = r.connect(r.server.ClientURL())
	r.client = stage.NewClient(r.js, r.names)
	return r
}

func (r *rig) startBroker() {
	options := r.options.Clone()
	r.server = must(server.NewServer(options))
	r.server.Start()
	if !r.server.ReadyForConnections(time.Minute) {
		r.t.Fatal("the broker did not start")
	}
	r.options.Port = options.Port
}

func (r *rig) stopBroker() {
	r.server.Shutdown()
	r.server.WaitForShutdown()
}

func (r *rig) connect(url string) jetstream.JetStream {
	conn := must(nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond), nats.Timeout(time.Minute)))
	r.t.Cleanup(conn.Close)
	return must(jetstream.New(conn))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newMapper(t testing.TB, config fetch.Config) *discovery.Mapper {
	config.AllowNetworks, config.RetryDelay = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}, time.Millisecond
	client := must(fetch.New(config))
	t.Cleanup(client.Close)
	return &discovery.Mapper{Client: client}
}

// member is a running worker.
type member struct {
	*worker.Worker
	conn    *nats.Conn
	metrics *metrics.Metrics
	logs    *logs
	// stop does what SIGTERM does, and waits for the worker's end.
	stop func()
}

// create makes the streams, but runs no worker.
func (r *rig) create(config worker.Config) {
	config.Names, config.Mapper = r.names, newMapper(r.t, fetch.Config{})
	must(worker.New(r.ctx, r.js, config))
}

func (r *rig) start(config worker.Config) *member { return r.startAt(r.server.ClientURL(), config) }

func (r *rig) startAt(url string, config worker.Config) *member {
	js := r.connect(url)
	m := &member{conn: js.Conn(), metrics: metrics.New("test"), logs: new(logs)}
	config.Names, config.Metrics, config.Logger = r.names, m.metrics, slog.New(slog.NewTextHandler(m.logs, nil))
	if config.Mapper == nil {
		config.Mapper = newMapper(r.t, fetch.Config{})
	}
	m.Worker = must(worker.New(r.ctx, js, config))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(ctx) })
	m.stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(func() {
		if m.stop(); r.t.Failed() {
			r.t.Logf("a worker's log:\n%.5000s", m.logs)
		}
	})
	return m
}

// kill cuts a worker off with no last word. The test's end waits for what is left of it.
func (m *member) kill() { m.conn.Close() }

// metric is the value of one series, such as `mapstage_requests_total{outcome="failed"}`.
func (m *member) metric(series string) float64 {
	recorder := httptest.NewRecorder()
	m.metrics.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	_, rest, _ := strings.Cut(recorder.Body.String(), "\n"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return must(strconv.ParseFloat(value, 64))
}

func (m *member) outcomes(outcome string) int {
	return int(m.metric(`mapstage_requests_total{outcome="` + outcome + `"}`))
}

type logs struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (l *logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buffer.Write(p)
}

func (l *logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buffer.String()
}

func (l *logs) count(text string) int { return strings.Count(l.String(), text) }

// until waits for a state of which the broker gives no signal.
func (r *rig) until(what string, reached func() bool) {
	r.t.Helper()
	for !reached() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-r.ctx.Done():
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// publish sends a request as a plain NATS client does.
func (r *rig) publish(body string) {
	must(r.js.Publish(r.ctx, r.names.RequestSubject(), []byte(body)))
}

func (r *rig) submit(request discovery.Request) string {
	return must(r.client.Submit(r.ctx, request)).ID
}

func (r *rig) stream(name string) jetstream.Stream { return must(r.js.Stream(r.ctx, name)) }

func (r *rig) results() jetstream.Stream { return r.stream(r.names.ResultStream()) }

func (r *rig) queue() jetstream.Stream { return r.stream(r.names.RequestStream()) }

func (r *rig) consumer() jetstream.Consumer {
	return must(r.queue().Consumer(r.ctx, r.names.Consumer()))
}

func (r *rig) drained() {
	r.t.Helper()
	r.until("the queue is empty", func() bool { return r.queue().CachedInfo().State.Msgs == 0 })
}

func (r *rig) log(id string) *joblog.Log {
	return must(joblog.NewStore(r.js, r.names.RequestSubject(), r.names.RequestStream(), r.names.ResultStream()).Open(r.ctx, id))
}

// listed waits until a job has published at least so many URLs.
func (r *rig) listed(id string, urls int) {
	r.t.Helper()
	r.until("the job has listed URLs", func() bool { return r.log(id).Tail.URLs.Records >= urls })
}

func (r *rig) messages(subject string) []*jetstream.RawStreamMsg {
	var all []*jetstream.RawStreamMsg
	stream := r.results()
	for from := uint64(1); ; from = all[len(all)-1].Sequence + 1 {
		msg, err := stream.GetMsg(r.ctx, from, jetstream.WithGetMsgSubject(subject))
		if err == jetstream.ErrMsgNotFound { //nolint:errorlint // returned bare
			return all
		}
		all = append(all, must(msg, err))
	}
}

func (r *rig) claims(id string) (n int) {
	for _, msg := range r.messages(r.names.State(id)) {
		if must(joblog.ParseHead(msg.Header)).Kind == joblog.Claim {
			n++
		}
	}
	return n
}

// outcome is what a downstream stage sees of a job.
type outcome struct {
	stage.Completion
	urls, plan, removed []string
	batches             []stage.Batch
}

// audit waits for a job's end, reads its messages straight from the stream, and holds them to the stage's promise.
func (r *rig) audit(id string, want stage.Status) *outcome {
	r.t.Helper()
	if _, err := r.client.Wait(r.ctx, id); err != nil {
		r.t.Fatal(err)
	}
	o := new(outcome)
	lists := map[string]*[]string{r.names.URLs(id): &o.urls, r.names.Plan(id): &o.plan, r.names.Removed(id): &o.removed}
	numbers := map[string]int{}
	messages := r.messages(strings.Replace(r.names.Done(id), ".done.", ".*.", 1))
	for i, msg := range messages {
		if done, last := msg.Subject == r.names.Done(id), i == len(messages)-1; done != last {
			r.t.Fatalf("message %d of %d is on %s", i+1, len(messages), msg.Subject)
		} else if done {
			check(json.Unmarshal(msg.Data, &o.Completion))
		}
		if list := lists[msg.Subject]; list != nil {
			var batch stage.Batch
			check(json.Unmarshal(msg.Data, &batch))
			if numbers[msg.Subject]++; batch.Batch != numbers[msg.Subject] || batch.ID != id || len(batch.URLs) == 0 {
				r.t.Errorf("message %d on %s is batch %d of %s, with %d URLs", numbers[msg.Subject], msg.Subject, batch.Batch, batch.ID, len(batch.URLs))
			}
			for _, record := range batch.URLs {
				*list = append(*list, record.URL)
			}
			o.batches = append(o.batches, batch)
		}
	}
	for subject, list := range lists {
		if slices.Sort(*list); len(slices.Compact(slices.Clone(*list))) != len(*list) {
			r.t.Errorf("%s has a URL twice", subject)
		}
	}
	if o.Batches != numbers[r.names.URLs(id)] || o.PlanBatches != numbers[r.names.Plan(id)] || o.RemovedBatches != numbers[r.names.Removed(id)] {
		r.t.Errorf("the record counts %d, %d and %d batches, and the stream has %v", o.Batches, o.PlanBatches, o.RemovedBatches, numbers)
	}
	if o.Status != want || o.ID != id {
		r.t.Fatalf("job %s is %s (%v), want %s to be %s", o.ID, o.Status, o.Error, id, want)
	}
	if o.OK && o.Batches > 0 {
		if rows := slices.Collect(must(r.client.Result(r.ctx, id)).URLs()); !slices.Equal(rows, o.urls) || o.Total != len(rows) {
			r.t.Errorf("the batches have %d URLs, the result %d, and the record says %d", len(o.urls), len(rows), o.Total)
		}
	}
	return o
}

// whole is audit for a job that must have mapped all of a site.
func (r *rig) whole(id string, s *site) *outcome {
	r.t.Helper()
	o := r.audit(id, stage.StatusCompleted)
	if o.Coverage != discovery.Exhaustive || !slices.Equal(o.urls, s.urls()) {
		r.t.Errorf("the job has %d of %d URLs, with gaps %v", len(o.urls), len(s.urls()), o.Gaps)
	}
	return o
}

// ids are those of the ended jobs, in the order of their records.
func (r *rig) ids() (ids []string) {
	for _, msg := range r.messages(r.names.Done("*")) {
		ids = append(ids, msg.Subject[strings.LastIndexByte(msg.Subject, '.')+1:])
	}
	return ids
}

// restore stores copies of a log's messages.
func (r *rig) restore(log []*jetstream.RawStreamMsg) {
	for _, msg := range log {
		header := nats.Header{"Mapstage-Log": msg.Header["Mapstage-Log"]}
		must(r.js.PublishMsg(r.ctx, &nats.Msg{Subject: msg.Subject, Header: header, Data: msg.Data}))
	}
}
