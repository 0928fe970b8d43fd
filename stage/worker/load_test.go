package worker_test

import (
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/worker"
)

func TestNoMoreJobsRunThanThereAreSlots(t *testing.T) {
	r, s := newRig(t), heldSite(t, 1)
	w := r.start(worker.Config{Slots: 3})
	for range 5 {
		r.publish(s.URL)
	}
	r.until("the slots are full", func() bool { return s.holding.Load() == 3 })
	if waiting := r.consumer().CachedInfo().NumPending; waiting != 2 || w.Ready() != nil {
		t.Errorf("%d requests are left for other workers; Ready: %v", waiting, w.Ready())
	}
	s.release()
	r.drained()
}

func TestSlowHostsDoNotStarveQuickOnes(t *testing.T) {
	r, quick := newRig(t), newSite(t, 3)
	slow := heldSite(t, 1)
	w := r.start(worker.Config{Slots: 16, Mapper: newMapper(t, fetch.Config{ConnectTo: []string{":80:" + slow.Listener.Addr().String()}})})
	for i := range 200 {
		r.publish(fmt.Sprintf("http://slow%d.invalid/", i%2))
	}
	r.whole(r.submit(quick.request("")), quick)
	if len(r.ids()) != 1 {
		t.Errorf("%d jobs ended before the quick one", len(r.ids())-1)
	}
	slow.release()
	r.drained()
	if w.outcomes("completed") != 201 {
		t.Errorf("%d completed", w.outcomes("completed"))
	}
}

func TestPendingCountsWhatNoWorkerOfTheFleetHolds(t *testing.T) {
	r, s := newRig(t), heldSite(t, 1)
	a, b := r.start(worker.Config{Slots: 8, AckWait: time.Hour}), r.start(worker.Config{Slots: 8})
	for range 40 {
		r.publish(s.URL)
	}
	pending := func(w *member, want float64) bool {
		return w.metric("mapstage_requests_pending") == want && w.metric("mapstage_oldest_request_age_seconds") > 0
	}
	// Each runs six jobs for the one host, and hands the others back.
	r.until("all have been delivered", func() bool { return r.consumer().CachedInfo().NumPending == 0 })
	r.until("both count those handed back", func() bool { return pending(a, 28) && pending(b, 28) })
	b.kill()
	r.until("a dead worker's jobs count too", func() bool { return pending(a, 34) })
}

// The heap is the process's, so this test runs by itself, and fills it as jobs would.
func TestJobsThatOutgrowMemoryAreHandedBack(t *testing.T) {
	r, s := newSerialRig(t), heldSite(t, 2)
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	limit := 10 * int64(live[0].Value.Uint64()+16<<20)
	w := r.start(worker.Config{Slots: 4, MemoryLimit: limit, Mapper: newMapper(t, fetch.Config{Concurrency: 16})})
	running := func(n float64) func() bool {
		return func() bool { return w.metric("mapstage_requests_in_progress") == n }
	}
	for i := range 4 {
		r.submit(s.request(fmt.Sprint(i)))
	}
	r.until("all run", running(4))

	ballast := make([]byte, limit*6/10)
	runtime.GC()
	r.until("one runs", running(1))
	runtime.KeepAlive(ballast)
	runtime.GC()
	r.until("all run again", running(4))
	s.release()
	for i := range 4 {
		r.whole(fmt.Sprint(i), s)
	}
}

func newSyncingRig(b *testing.B) *rig {
	return newSerialRig(b, func(o *server.Options) { o.SyncAlways = true })
}

func BenchmarkOnePageJobs(b *testing.B) {
	r, s := newSyncingRig(b), newSite(b, 1)
	r.create(worker.Config{})
	for range b.N {
		r.publish(s.URL)
	}
	b.ResetTimer()
	r.start(worker.Config{})
	r.drained()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
}

func BenchmarkAMillionURLs(b *testing.B) {
	r, s := newSyncingRig(b), newSite(b, 1)
	s.entries.Store(1_000_000)
	r.start(worker.Config{})
	b.Run("map", func(b *testing.B) {
		var line []byte
		for b.Loop() {
			must(newMapper(b, fetch.Config{}).Run(r.ctx, s.request(""), discovery.Options{OnURLs: func(records []discovery.Record) error {
				for i := range records {
					line = records[i].AppendJSON(line[:0])
				}
				return nil
			}}))
		}
	})
	var id string
	b.Run("worker", func(b *testing.B) {
		for b.Loop() {
			id = r.submit(s.request(""))
			must(r.client.Wait(r.ctx, id))
		}
	})
	b.Run("result", func(b *testing.B) {
		for b.Loop() {
			check(must(r.client.Result(r.ctx, id)).WriteJSON(io.Discard))
		}
	})
	b.Run("follow", func(b *testing.B) {
		for b.Loop() {
			must(r.client.Follow(r.ctx, id, func(*stage.Batch) error { return nil }))
		}
	})
}

func BenchmarkListingJobs(b *testing.B) {
	const jobs = 100_000
	for name, add := range map[string]func(*rig){
		"submitted": func(r *rig) { r.submit(discovery.Request{URL: "a.invalid"}) },
		"published": func(r *rig) { r.publish("a.invalid") },
	} {
		b.Run(name, func(b *testing.B) {
			r := newSerialRig(b)
			r.create(worker.Config{AckWait: time.Hour})
			for range jobs {
				add(r)
			}
			for b.Loop() {
				if listed := len(must(r.client.Jobs(r.ctx))); listed != jobs {
					b.Fatalf("%d jobs", listed)
				}
			}
		})
	}
}
