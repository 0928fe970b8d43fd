package worker_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
	"github.com/mapstage/mapstage/stage/worker"
)

func TestAPolicySelectsWhatPlanDoes(t *testing.T) {
	r, s := newRig(t), newSite(t, 30)
	s.entries.Store(5)
	const own, fallback = `{"pathPrefix": "/page/", "exclude": ["*/page/2*"], "maxUrls": 11}`, `{"include": ["*.pdf"]}`
	r.start(worker.Config{BatchSize: 4, Policy: []byte("\ufeff" + fallback)})
	withOwn := s.request("own")
	withOwn.Policy = []byte(own)
	r.submit(withOwn)
	r.submit(s.request("fallback"))

	for id, policy := range map[string]string{"own": own, "fallback": fallback} {
		o := r.whole(id, s)
		var saved bytes.Buffer
		check(must(r.client.Result(r.ctx, id)).WriteJSON(&saved))
		report := must(planner.Plan(must(planner.ReadMap(&saved)), must(planner.ParsePolicy([]byte(policy)))))
		if len(o.plan) == 0 || !slices.Equal(o.plan, report.Selected) || !maps.Equal(o.Counts, report.Counts) {
			t.Errorf("%s: the worker selects %v with %v, and plan %v with %v", id, o.plan, o.Counts, report.Selected, report.Counts)
		}
		if slices.ContainsFunc(o.batches, func(batch stage.Batch) bool { return !batch.Planned }) {
			t.Errorf("%s has a batch that is not marked as planned", id)
		}
	}
}

func TestMappingAgain(t *testing.T) {
	r, s := newRig(t), newSite(t, 10)
	r.start(worker.Config{})
	run := func(id, previous, policy string) *outcome {
		request := s.request(id)
		request.Previous, request.Policy = previous, []byte(policy)
		return r.whole(r.submit(request), s)
	}
	run("monday", "", `{}`)
	s.pages.Store(8)
	s.entries.Store(1)
	o := run("tuesday", "monday", `{"onlyChanged": true}`)
	if want := []string{s.URL + "/page/8", s.URL + "/page/9"}; !slices.Equal(o.removed, want) || !slices.Equal(o.Removed, want) {
		t.Errorf("removed %v, and in the record %v", o.removed, o.Removed)
	}
	if !slices.Equal(o.plan, []string{s.URL + "/", s.URL + entryPath(0)}) || s.notModified.Load() != 7 || o.Notes != nil {
		t.Errorf("planned %v after %d pages were confirmed; notes %q", o.plan, s.notModified.Load(), o.Notes)
	}

	r.publish(`{"id": "rejected"}`)
	r.audit("rejected", stage.StatusRejected)
	run("unplanned", "", "")
	for previous, why := range map[string]string{"never": "expired", "rejected": "did not complete", "tuesday": "another policy", "unplanned": "another policy"} {
		o := run("after-"+previous, previous, `{"onlyChanged": true, "pathPrefix": "/page/"}`)
		if len(o.Notes) != 1 || !strings.Contains(o.Notes[0], why) || len(o.plan) != 7 || o.Removed != nil {
			t.Errorf("after %s: notes %q, plan %v", previous, o.Notes, o.plan)
		}
	}
}

// A worker can die after any message. Cutting a finished log there, and delivering its request again, must give the same job.
func TestAJobGoesOnFromEveryPointOfItsLog(t *testing.T) {
	r, s := newRig(t), newSite(t, 9)
	w := r.start(worker.Config{BatchSize: 2, AckWait: time.Hour})
	first := s.request("first")
	first.Policy = []byte(`{"pathPrefix": "/page/"}`)
	r.whole(r.submit(first), s)
	s.pages.Store(6)
	request := s.request("again")
	request.Policy, request.Previous = first.Policy, "first"
	want := r.whole(r.submit(request), s)
	r.drained()
	w.stop()

	// Another batch size, so that going on depends on the count of URLs and not of batches.
	r.start(worker.Config{BatchSize: 3})
	log := r.messages("map.*.again")
	for cut := 1; cut < len(log); cut++ {
		check(r.results().Purge(r.ctx, jetstream.WithPurgeSubject("map.*.again")))
		r.restore(log[:cut])
		r.publish(string(must(joblog.Encode(&request))))
		got := r.whole("again", s)
		if !slices.Equal(got.plan, want.plan) || !slices.Equal(got.removed, want.removed) || !maps.Equal(got.Counts, want.Counts) || len(got.removed) != 3 {
			t.Errorf("cut after %d messages: plan %v, removed %v, counts %v", cut, got.plan, got.removed, got.Counts)
		}
		r.drained()
	}
}

func TestATakeoverKeepsTheFirstWorkersDefaultPolicy(t *testing.T) {
	r, s := newRig(t), heldSite(t, 6)
	w := r.start(worker.Config{Policy: []byte(`{"maxUrls": 2}`)})
	r.submit(s.request("a"))
	r.listed("a", 6)
	w.stop()
	s.release()
	r.start(worker.Config{})
	if o := r.whole("a", s); len(o.plan) != 2 {
		t.Errorf("plan: %v", o.plan)
	}
}

func TestSubmitPlan(t *testing.T) {
	r := newRig(t)
	r.create(worker.Config{})
	urls := []string{"https://a.invalid/1", "https://a.invalid/2", "https://a.invalid/3"}
	plan := stage.Plan{URLs: append(urls, urls[0]), BatchSize: 2}
	plan.Request.Meta = []byte("{\n \"team\": 1\n}")
	id := must(r.client.SubmitPlan(r.ctx, plan)).ID
	o := r.audit(id, stage.StatusCompleted)
	if !slices.Equal(o.plan, urls) || o.PlanBatches != 2 || o.Total != 3 || !o.batches[0].Planned || string(o.batches[0].Meta) != `{"team":1}` {
		t.Errorf("%+v", o)
	}
	if rows := slices.Collect(must(r.client.Result(r.ctx, id)).URLs()); !slices.Equal(rows, urls) {
		t.Errorf("the result has %v", rows)
	}
	r.audit(must(r.client.SubmitPlan(r.ctx, stage.Plan{})).ID, stage.StatusCompleted)

	_, err := r.client.SubmitPlan(r.ctx, stage.Plan{URLs: []string{urls[0], "https://me:hunter2@a.invalid/"}})
	if err == nil || !strings.Contains(err.Error(), "URL 2") || strings.Contains(err.Error(), "hunter2") || len(r.ids()) != 2 {
		t.Errorf("a URL with credentials: %v", err)
	}
}
