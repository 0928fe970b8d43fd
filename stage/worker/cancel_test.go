package worker_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
	"github.com/mapstage/mapstage/stage/worker"
)

func (r *rig) cancelled(id string) *outcome {
	r.t.Helper()
	o := r.audit(id, stage.StatusCancelled)
	if o.Coverage != discovery.Partial || !slices.ContainsFunc(o.Gaps, func(gap discovery.Gap) bool { return gap.Reason == discovery.GapCancelled }) {
		r.t.Errorf("a cancelled job is %s, with gaps %v", o.Coverage, o.Gaps)
	}
	return o
}

func TestCancelStopsAQuietJob(t *testing.T) {
	r, s := newRig(t), heldSite(t, 20)
	w := r.start(worker.Config{AckWait: time.Hour})
	r.submit(s.request("a"))
	r.fetched("a", 10)
	r.listed("a", 20)
	must(r.client.Cancel(r.ctx, "a"))
	if r.queue().CachedInfo().State.Msgs != 0 {
		t.Error("the request is still in the queue")
	}
	r.until("the worker has stopped fetching", func() bool { return w.logs.count("status=cancelled") == 1 && s.holding.Load() == 0 })
	r.until("the job is counted", func() bool { return w.outcomes("cancelled") == 1 })
	if o := r.cancelled("a"); o.Total != 20 || w.metric("mapstage_frontier_size") != 0 {
		t.Errorf("total %d, frontier %v", o.Total, w.metric("mapstage_frontier_size"))
	}
}

func TestCancelOvertakesAWorkerThatWritesWithoutPause(t *testing.T) {
	r, s := newRig(t), heldSite(t, 2)
	s.entries.Store(100_000)
	r.start(worker.Config{BatchSize: 1})
	r.submit(s.request("a"))
	r.listed("a", 50)
	var cancels sync.WaitGroup
	for range 3 {
		cancels.Go(func() { must(r.client.Cancel(r.ctx, "a")) })
	}
	cancels.Wait()
	if o := r.cancelled("a"); o.Total >= 100_000 {
		t.Errorf("the cancel waited for all %d URLs", o.Total)
	}
}

func TestCancelAQueuedJob(t *testing.T) {
	r, s := newRig(t), newSite(t, 2)
	r.create(worker.Config{})
	r.publish(fmt.Sprintf(`{"url": %q, "id": "plain", "meta": 7}`, s.URL))
	r.publish(s.URL)
	r.submit(s.request("submitted"))
	jobs := must(r.client.Jobs(r.ctx))
	for _, job := range jobs {
		must(r.client.Cancel(r.ctx, job.ID))
		r.cancelled(job.ID)
	}
	if len(jobs) != 3 || r.queue().CachedInfo().State.Msgs != 0 || string(r.cancelled("plain").Meta) != "7" {
		t.Errorf("jobs: %+v", jobs)
	}
	if _, err := r.client.Cancel(r.ctx, "unknown"); !errors.Is(err, stage.ErrNotFound) {
		t.Errorf("an unknown job: %v", err)
	}
}

func TestOneWorkerCountsAJobThatWasCancelledWhileQueued(t *testing.T) {
	r, s := newRig(t), heldSite(t, 1)
	a, b := r.start(worker.Config{Slots: 1}), r.start(worker.Config{Slots: 1})
	r.submit(s.request("first"))
	r.submit(s.request("second"))
	r.until("both are busy", func() bool { return s.holding.Load() == 2 })
	r.submit(s.request("queued"))
	must(r.client.Cancel(r.ctx, "queued"))
	must(r.client.Cancel(r.ctx, "queued"))
	counted := func() int { return a.outcomes("cancelled") + b.outcomes("cancelled") }
	r.until("it is counted", func() bool { return counted() > 0 })
	s.release()
	if r.drained(); counted() != 1 {
		t.Errorf("it was counted %d times", counted())
	}
}

func TestCancelAJobThatWaitsForItsRetry(t *testing.T) {
	r, s := newRig(t), newSite(t, 2)
	s.status.Store(http.StatusInternalServerError)
	r.start(worker.Config{})
	r.submit(s.request("a"))
	r.until("a retry is due", func() bool { return time.Until(must(r.client.Job(r.ctx, "a")).RetryAt) > 30*time.Second })
	must(r.client.Cancel(r.ctx, "a"))
	r.cancelled("a")
	if !must(r.client.Result(r.ctx, "a")).Summary().OK || r.queue().CachedInfo().State.Msgs != 0 {
		t.Error("the failed try, or the request, is still there")
	}
}

func TestCancelLeavesAnEndedJobAsItIs(t *testing.T) {
	r, s := newRig(t), newSite(t, 2)
	r.start(worker.Config{})
	r.whole(r.submit(s.request("a")), s)
	if record := must(r.client.Cancel(r.ctx, "a")); record.Status != stage.StatusCompleted {
		t.Errorf("the job is %s", record.Status)
	}
	r.whole("a", s)
}

func TestAWorkerFinishesACancelThatWasCutShort(t *testing.T) {
	r, s := newRig(t), heldSite(t, 20)
	r.start(worker.Config{AckWait: time.Second})
	r.submit(s.request("a"))
	r.listed("a", 20)
	r.until("the job is marked", func() bool { log := r.log("a"); return log.Append(r.ctx, log.Next(joblog.Cancel), nil) == nil })
	r.cancelled("a")
	r.drained()
}

func TestJobsListsEveryStatusInOrder(t *testing.T) {
	r, quick, slow := newRig(t), newSite(t, 3), heldSite(t, 4)
	if _, err := r.client.Jobs(r.ctx); !errors.Is(err, stage.ErrNoStream) {
		t.Errorf("with no streams: %v", err)
	}
	r.start(worker.Config{Slots: 1})
	if jobs := must(r.client.Jobs(r.ctx)); len(jobs) != 0 {
		t.Errorf("with no jobs: %v", jobs)
	}
	r.submit(quick.request("first"))
	r.publish(`{"id": "second"}`)
	r.submit(slow.request("third"))
	r.publish(quick.json("fourth"))
	r.publish(quick.json("fourth"))
	r.submit(quick.request("fifth"))
	r.publish(slow.json("third"))
	r.listed("third", 4)

	var got []string
	for _, job := range must(r.client.Jobs(r.ctx)) {
		got = append(got, job.ID+" "+string(job.Status))
		if one := must(r.client.Job(r.ctx, job.ID)); one.Status != job.Status || one.URL != job.URL || (one.Completion != nil) != job.Status.Ended() {
			t.Errorf("Jobs has %+v, and Job %+v", job, one)
		}
	}
	if want := []string{"first completed", "second rejected", "third running", "fourth queued", "fifth queued"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
