package worker_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/worker"
)

func (r *rig) refused(config worker.Config, reasons ...string) {
	r.t.Helper()
	config.Mapper = newMapper(r.t, fetch.Config{})
	_, err := worker.New(r.ctx, r.js, config)
	for _, reason := range reasons {
		if err == nil || !strings.Contains(err.Error(), reason) {
			r.t.Errorf("got %v, want a refusal with %q", err, reason)
		}
	}
}

// operatorStreams are safe, but not as a worker would make them.
func operatorStreams() (requests, results jetstream.StreamConfig) {
	return jetstream.StreamConfig{Name: "MAP_REQUESTS", Subjects: []string{"map.request"}, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew},
		jetstream.StreamConfig{Name: "MAP_RESULTS", Subjects: []string{"map.*.*"}, Discard: jetstream.DiscardNew, MaxAge: time.Hour, MaxMsgSize: 20000}
}

func TestStreamsThatExistAreUsedAsTheyAre(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	s.entries.Store(2000)
	requests, results := operatorStreams()
	must(r.js.CreateStream(r.ctx, requests))
	must(r.js.CreateStream(r.ctx, results))
	r.start(worker.Config{Retention: time.Minute, MaxBytes: 1 << 30})
	r.whole(r.submit(s.request("")), s)
	if config := r.results().CachedInfo().Config; config.MaxAge != time.Hour || config.MaxBytes != -1 {
		t.Errorf("the stream was altered: %+v", config)
	}
}

func TestUnsafeStreamsAreRefused(t *testing.T) {
	r := newRig(t)
	for remedy, spoil := range map[string]func(requests, results *jetstream.StreamConfig){
		"MAP_REQUESTS is unsafe: its retention must be WorkQueue": func(q, _ *jetstream.StreamConfig) { q.Retention = jetstream.LimitsPolicy },
		"MAP_REQUESTS is unsafe: its discard policy must be new":  func(q, _ *jetstream.StreamConfig) { q.Discard = jetstream.DiscardOld },
		"no max age": func(q, _ *jetstream.StreamConfig) { q.MaxAge = time.Hour },
		"MAP_RESULTS is unsafe: its retention must be Limits":   func(_, s *jetstream.StreamConfig) { s.Retention = jetstream.InterestPolicy },
		"MAP_RESULTS is unsafe: its discard policy must be new": func(_, s *jetstream.StreamConfig) { s.Discard = jetstream.DiscardOld },
		"direct get":                  func(_, s *jetstream.StreamConfig) { s.AllowDirect = true },
		"messages per subject":        func(_, s *jetstream.StreamConfig) { s.MaxMsgsPerSubject = 10 },
		"must include map.state.*":    func(_, s *jetstream.StreamConfig) { s.Subjects = []string{"map.urls.>", "map.state.one"} },
		"max message size must be at": func(_, s *jetstream.StreamConfig) { s.MaxMsgSize = 1000 },
	} {
		requests, results := operatorStreams()
		spoil(&requests, &results)
		must(r.js.CreateStream(r.ctx, requests))
		must(r.js.CreateStream(r.ctx, results))
		r.refused(worker.Config{}, remedy, "nats stream edit")
		check(r.js.DeleteStream(r.ctx, requests.Name))
		check(r.js.DeleteStream(r.ctx, results.Name))
	}
}

func TestUnsafeConsumersAreRefused(t *testing.T) {
	r := newRig(t)
	requests, _ := operatorStreams()
	queue := must(r.js.CreateStream(r.ctx, requests))
	for remedy, config := range map[string]jetstream.ConsumerConfig{
		"max deliver must be -1":     {Durable: "mapstage", MaxAckPending: -1, MaxDeliver: 3},
		"max ack pending must be -1": {Durable: "mapstage"},
		"no backoff":                 {Durable: "mapstage", MaxAckPending: -1, BackOff: []time.Duration{time.Second}},
		"must be the only one":       {Durable: "other"},
	} {
		must(queue.CreateConsumer(r.ctx, config))
		r.refused(worker.Config{}, remedy, "nats consumer")
		check(queue.DeleteConsumer(r.ctx, config.Durable))
	}
}

func TestUnfitServersAreRefused(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.JetStream = false })
	r.refused(worker.Config{}, "no JetStream", "--jetstream")

	// An old server cannot be linked in beside the new one, so this answers as 2.11 does.
	r = newSerialRig(t, func(o *server.Options) { o.JetStream = false })
	must(r.js.Conn().Subscribe("old.INFO", func(msg *nats.Msg) { check(msg.Respond([]byte(`{"api": {"level": 1}}`))) }))
	r.js = must(jetstream.NewWithAPIPrefix(r.js.Conn(), "old"))
	r.refused(worker.Config{}, server.VERSION+" is too old", "2.12")
}

func TestBadSettingsAreRefused(t *testing.T) {
	r := newRig(t)
	r.refused(worker.Config{Names: stage.Names{Prefix: "map.*"}}, "subject prefix")
	r.refused(worker.Config{Names: stage.Names{Results: "a.b"}}, "stream name")
	r.refused(worker.Config{Names: stage.Names{Results: "MAP_REQUESTS"}}, "a stream each")
	r.refused(worker.Config{Policy: []byte(`{"nope": 1}`)}, "--policy", "nope")
	r.refused(worker.Config{Slots: -1}, "--slots")
	r.refused(worker.Config{Replicas: 3}, "--replicas")
}

func TestWorkersMayStartAtOnceWithOtherSettings(t *testing.T) {
	r, s := newRig(t), newSite(t, 2)
	var starts sync.WaitGroup
	for i := range time.Duration(8) {
		starts.Go(func() { r.start(worker.Config{Retention: time.Hour + i, AckWait: time.Minute + i}) })
	}
	starts.Wait()
	r.whole(r.submit(s.request("")), s)
}

func (r *rig) resize(stream jetstream.Stream, maxBytes int64) {
	config := stream.CachedInfo().Config
	config.MaxBytes = maxBytes
	must(r.js.UpdateStream(r.ctx, config))
}

func TestAFullStreamPausesJobsAndDropsNothing(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	s.entries.Store(20000)
	w := r.start(worker.Config{MaxBytes: 1 << 20, BatchSize: 100})
	r.submit(s.request("large"))
	r.until("the job waits", func() bool { return w.logs.count("full") > 0 && w.Ready() != nil })
	if err := w.Ready(); !errors.Is(err, stage.ErrFull) || r.log("large").Tail.Status != "" {
		t.Errorf("Ready: %v; the job is %q", err, r.log("large").Tail.Status)
	}
	r.resize(r.results(), -1)
	r.whole("large", s)
	r.until("the worker is ready", func() bool { return w.Ready() == nil })
}

func TestAFullDiskPausesJobsAndDropsNothing(t *testing.T) {
	r, s := newRig(t, func(o *server.Options) { o.JetStreamMaxStore = 3 << 20 }), newSite(t, 1)
	s.entries.Store(10000)
	ballast := must(r.js.CreateStream(r.ctx, jetstream.StreamConfig{Name: "ballast"}))
	for range 5 {
		must(r.js.Publish(r.ctx, "ballast", make([]byte, 500<<10)))
	}
	w := r.start(worker.Config{})
	r.submit(s.request("large"))
	r.until("the job waits", func() bool { return errors.Is(w.Ready(), stage.ErrFull) })
	check(ballast.Purge(r.ctx))
	r.whole("large", s)
	r.until("the worker is ready", func() bool { return w.Ready() == nil })
}

func TestNoRequestIsTakenPastFourFifths(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	w := r.start(worker.Config{MaxBytes: 1 << 20})
	must(r.js.Publish(r.ctx, r.names.State("ballast"), make([]byte, 850<<10)))
	r.submit(s.request("a"))
	r.until("the worker is not ready", func() bool { return w.Ready() != nil })
	if job := must(r.client.Job(r.ctx, "a")); job.Status != stage.StatusQueued || s.served.Load() > 0 {
		t.Errorf("the job is %s", job.Status)
	}
	check(r.results().Purge(r.ctx, jetstream.WithPurgeSubject(r.names.State("ballast"))))
	r.whole("a", s)
}

func TestAJobThatWasHandedBackGoesOnPastFourFifths(t *testing.T) {
	r, begun, fresh := newRig(t), heldSite(t, 4), newSite(t, 1)
	first := r.start(worker.Config{MaxBytes: 1 << 20})
	r.submit(begun.request("begun"))
	r.listed("begun", 4)
	first.stop()
	must(r.js.Publish(r.ctx, r.names.State("ballast"), make([]byte, 850<<10)))
	for range 20 {
		r.publish(fresh.URL)
	}
	begun.release()
	r.start(worker.Config{})
	r.whole("begun", begun)
	if fresh.served.Load() > 0 {
		t.Error("a new job ran")
	}
	check(r.results().Purge(r.ctx, jetstream.WithPurgeSubject(r.names.State("ballast"))))
	if r.drained(); len(r.ids()) != 21 {
		t.Errorf("%d jobs ended", len(r.ids()))
	}
}

func TestAFullQueueRefusesThePublisher(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	if _, err := r.client.Submit(r.ctx, s.request("")); !errors.Is(err, stage.ErrNoStream) {
		t.Errorf("with no streams: %v", err)
	}
	r.create(worker.Config{})
	r.resize(r.queue(), 10)
	if _, err := r.client.Submit(r.ctx, s.request("a")); !errors.Is(err, stage.ErrFull) || !r.log("a").Empty() {
		t.Errorf("with a full queue: %v", err)
	}
}

func TestTheDocumentedPermissionsAreEnough(t *testing.T) {
	r, s := newRig(t, func(o *server.Options) {
		o.NoAuthUser = "admin"
		o.Users = []*server.User{{Username: "admin", Password: "a"}, {Username: "worker", Password: "w", Permissions: &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: []string{"map.>", "$JS.API.>", "$JS.ACK.>", "_MAPSTAGE.>"}},
			Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>", "_MAPSTAGE.>"}},
		}}}
	}), newSite(t, 3)
	w := r.startAt("nats://worker:w@"+r.server.Addr().String(), worker.Config{})
	r.whole(r.submit(s.request("")), s)
	r.drained()
	if err := w.conn.LastError(); err != nil {
		t.Error(err)
	}
}
