package worker_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
	"github.com/mapstage/mapstage/stage/worker"
)

func TestABareURLIsMapped(t *testing.T) {
	r, s := newRig(t), newSite(t, 20)
	w := r.start(worker.Config{})
	r.publish(s.URL)
	r.drained()
	r.whole(r.ids()[0], s)
	if w.logs.count("job started") != 1 || w.logs.count("status=completed total=20") != 1 || w.logs.count("\n") != 2 {
		t.Error("want one line at the start and one at the end")
	}
	if w.outcomes("completed") != 1 || w.metric(`mapstage_urls_published_total{source="link"}`) != 19 || w.metric("mapstage_frontier_size") != 0 {
		t.Error("the metrics do not match the job")
	}
}

func TestTheResultIsThatOfAPlainMap(t *testing.T) {
	r, s := newRig(t), newSite(t, 30)
	s.entries.Store(30)
	r.start(worker.Config{})
	r.whole(r.submit(s.request("a")), s)

	var saved bytes.Buffer
	var got discovery.Result
	check(must(r.client.Result(r.ctx, "a")).WriteJSON(&saved))
	check(json.Unmarshal(saved.Bytes(), &got))
	want := must(newMapper(t, fetch.Config{}).Run(r.ctx, s.request("a"), discovery.Options{})).Result()
	want.StartedAt, want.FinishedAt = got.StartedAt, got.FinishedAt
	if !reflect.DeepEqual(&got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestOtherNamesAndBatchesOfOne(t *testing.T) {
	r, s := newRig(t), newSite(t, 12)
	r.names = stage.Names{Prefix: "acme.sites", Requests: "IN", Results: "OUT"}
	r.client = stage.NewClient(r.js, r.names)
	r.start(worker.Config{BatchSize: 1})
	request := s.request("")
	request.Meta = []byte(`{"b": "<&>", "a": 12345678901234567890}`)
	o := r.whole(r.submit(request), s)
	const meta = `{"b":"<&>","a":12345678901234567890}`
	if o.Batches != 12 || string(o.Meta) != meta {
		t.Errorf("%d batches, with meta %s", o.Batches, o.Meta)
	}
	for _, batch := range o.batches {
		if string(batch.Meta) != meta || batch.Planned || batch.Version != 1 || batch.ObservedAt.IsZero() {
			t.Errorf("batch %+v", batch)
		}
	}
}

func TestEverythingFitsASmallMaxPayload(t *testing.T) {
	r, s := newRig(t, func(o *server.Options) { o.MaxPayload = joblog.MinMessageSize }), newSite(t, 1)
	s.entries.Store(5000)
	r.start(worker.Config{})
	request := s.request("first")
	request.Meta = must(json.Marshal(strings.Repeat("m", 4000)))
	r.whole(r.submit(request), s)

	s.entries.Store(10)
	request.ID, request.Previous = "second", "first"
	o := r.whole(r.submit(request), s)
	if len(o.removed) != 4990 || len(o.Removed)+o.Omitted["removed"] != 4990 || len(must(r.client.Result(r.ctx, "second")).Summary().Removed) != 4990 {
		t.Errorf("%d removed URLs in batches; the record has %d and omits %v", len(o.removed), len(o.Removed), o.Omitted)
	}

	// It fits the queue as it was written, but not the log once it has its defaults.
	r.publish(fmt.Sprintf(`{"id": "huge", "url": %q, "search": %q}`, s.URL, strings.Repeat("s", 15000)))
	r.audit("huge", stage.StatusRejected)
}

func TestURLsArePublishedWhileTheJobRuns(t *testing.T) {
	r, s := newRig(t), heldSite(t, 40)
	w := r.start(worker.Config{BatchSize: 25})
	id := r.submit(s.request(""))

	var paged, followed []string
	cursor := ""
	nextPage := func() {
		page := must(r.client.URLs(r.ctx, id, cursor))
		for _, record := range page.URLs {
			paged = append(paged, record.URL)
		}
		cursor = page.NextCursor
	}
	r.until("the pages hold every URL", func() bool { nextPage(); return len(paged) == 40 })
	r.until("progress is told", func() bool {
		job := must(r.client.Job(r.ctx, id))
		return job.Status == stage.StatusRunning && job.Progress.Listed == 40 && job.Progress.Frontier > 0 && w.metric("mapstage_frontier_size") > 0
	})
	if _, err := r.client.Result(r.ctx, id); !errors.Is(err, stage.ErrNotEnded) || cursor == "" {
		t.Errorf("a running job has the result %v and the cursor %q", err, cursor)
	}
	must(r.client.Follow(r.ctx, id, func(batch *stage.Batch) error {
		for _, record := range batch.URLs {
			followed = append(followed, record.URL)
		}
		s.release()
		return nil
	}))
	r.whole(id, s)
	if nextPage(); cursor != "" || !slices.Equal(paged, followed) {
		t.Errorf("paging gave %d URLs and ends with cursor %q; following gave %d", len(paged), cursor, len(followed))
	}
	for _, bad := range []string{"x", "1", "-1-0", "1-1x", "999-1", "1-99999"} {
		if _, err := r.client.URLs(r.ctx, id, bad); !errors.Is(err, stage.ErrBadCursor) {
			t.Errorf("cursor %q: %v", bad, err)
		}
	}
}

func TestBadRequestsAreRejected(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	w := r.start(worker.Config{Slots: 1})
	cases := []struct{ body, names string }{
		{`{"id": "typo", "url": "a.invalid", "maxDeph": 1, "meta": {"k": 1}}`, "maxDeph"},
		{`{"url": "a.invalid", "limit": "ten"}`, "limit"},
		{`{"url": "a.invalid", "maxDepth": -1}`, "maxDepth"},
		{`{"url": "a.invalid", "id": "a.b *>"}`, "id"},
		{`{"url": "a.invalid", "policy": {"pathPrefix": "docs"}}`, "pathPrefix"},
		{`{"url": "https://me:hunter2@a.invalid/"}`, "credentials"},
		{`me:hunter2@a.invalid`, "credentials"},
		{`{"url": "https://me:hunter2@a.invalid/", "nope": 1}`, "nope"},
		{`{"url": "https://me:hunter2@a.invalid/"`, "JSON"},
		{`{"` + strings.Repeat("k", 60000) + `": 1}`, "unknown field"},
		{strings.Repeat("x", 1_000_000), "64 KiB"},
		{"\x00\x01\xff\xfe\x1b[2J", "url"},
		{"", "url"},
	}
	for _, c := range cases {
		r.publish(c.body)
	}
	r.whole(r.submit(s.request("good")), s)
	r.drained()
	ids := r.ids()
	for i, c := range cases {
		o := r.audit(ids[i], stage.StatusRejected)
		if o.OK || o.Error.Code != discovery.CodeInvalidRequest || !strings.Contains(o.Error.Message, c.names) {
			t.Errorf("%.60q: got %+v, want it to name %q", c.body, o.Error, c.names)
		}
		if result := must(r.client.Result(r.ctx, ids[i])); result.Summary().OK || len(slices.Collect(result.URLs())) > 0 {
			t.Errorf("%.60q has a result", c.body)
		}
	}
	if o := r.audit("typo", stage.StatusRejected); string(o.Meta) != `{"k":1}` {
		t.Errorf("meta is %s", o.Meta)
	}
	for _, msg := range r.messages(">") {
		if text := fmt.Sprint(msg.Header, string(msg.Data), w.logs); strings.Contains(text, "hunter2") || len(msg.Data) > 4096 {
			t.Errorf("%s echoes too much: %.300s", msg.Subject, msg.Data)
		}
	}
	if w.outcomes("rejected") != len(cases) {
		t.Errorf("%d counted as rejected", w.outcomes("rejected"))
	}
}

func TestADuplicateRunsNothing(t *testing.T) {
	r, s := newRig(t), heldSite(t, 4)
	w := r.start(worker.Config{})
	r.publish(fmt.Sprintf(`{"url": %q, "id": "a", "meta": {"x": 1, "y": 2}}`, s.URL))
	r.listed("a", 4)
	request := s.request("a")
	request.Meta, request.Retries, request.UseLinks = []byte(`{"y":2,"x":1}`), new(0), new(true)
	for i, when := range []string{"while it runs", "after its end"} {
		if !must(r.client.Submit(r.ctx, request)).Duplicate {
			t.Errorf("not a duplicate %s", when)
		}
		r.until("the duplicate is counted", func() bool { return w.outcomes("duplicate") == i+1 })
		s.release()
		r.whole("a", s)
	}
	r.drained()
	if s.served.Load() != 4 || len(r.ids()) != 1 {
		t.Errorf("%d pages served, and jobs %v", s.served.Load(), r.ids())
	}
}

func TestAnIDInOtherUseIsRejectedUnderAGeneratedOne(t *testing.T) {
	r, s, other := newRig(t), heldSite(t, 4), newSite(t, 1)
	r.start(worker.Config{})
	r.submit(s.request("a"))
	r.listed("a", 4)
	if _, err := r.client.Submit(r.ctx, other.request("a")); !errors.Is(err, stage.ErrIDInUse) {
		t.Errorf("Submit: %v", err)
	}
	r.publish(other.json("a"))
	r.publish(`{"id": "a", "nope": 1}`)
	r.until("both are rejected", func() bool { return len(r.ids()) == 2 })
	s.release()
	r.whole("a", s)
	r.publish(other.json("a"))
	r.drained()

	var messages string
	for _, id := range slices.DeleteFunc(r.ids(), func(id string) bool { return id == "a" }) {
		messages += r.audit(id, stage.StatusRejected).Error.Message + "\n"
	}
	if strings.Count(messages, `id "a"`) != 2 || strings.Count(messages, "nope") != 1 || other.served.Load() != 0 {
		t.Errorf("the rejections say:\n%s", messages)
	}
	r.whole("a", s)
}

func TestARequestWhoseGeneratedIDWasTakenStillEnds(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	r.create(worker.Config{})
	r.publish(s.URL)
	id := must(r.client.Jobs(r.ctx))[0].ID
	r.submit(s.request(id))
	r.start(worker.Config{})
	r.whole(id, s)
	r.audit(id+"_", stage.StatusRejected)
	r.drained()
}

func TestOfRequestsWithOneIDTheEarliestGetsIt(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	r.create(worker.Config{})
	for i := range 40 {
		r.publish(fmt.Sprintf(`{"url": %q, "id": "job%d", "meta": %d}`, s.URL, i/4, i%4))
	}
	r.start(worker.Config{})
	for i := range 10 {
		if o := r.whole(fmt.Sprint("job", i), s); string(o.Meta) != "0" {
			t.Errorf("request %s got the id %s", o.Meta, o.ID)
		}
	}
}

func TestADuplicateRevivesAJobWhoseRequestIsGone(t *testing.T) {
	r, s := newRig(t), newSite(t, 3)
	r.create(worker.Config{})
	r.submit(s.request("a"))
	check(r.queue().Purge(r.ctx))
	r.publish(s.json("a"))
	r.start(worker.Config{})
	r.whole("a", s)
}

func TestRetriesAreCountedInTheLog(t *testing.T) {
	r, s := newRig(t), newSite(t, 3)
	s.status.Store(http.StatusInternalServerError)
	r.create(worker.Config{})
	r.submit(s.request("a"))
	for range 5 { // deliveries that were no tries
		check(must(r.consumer().Next()).Nak())
	}
	w := r.start(worker.Config{RetryDelays: []time.Duration{10 * time.Millisecond}})
	if o := r.audit("a", stage.StatusFailed); !o.Error.Retryable || r.claims("a") != 3 {
		t.Errorf("failed with %+v after %d tries", o.Error, r.claims("a"))
	}

	never := s.request("never")
	never.Retries = new(0)
	r.audit(r.submit(never), stage.StatusFailed)
	gone := newSite(t, 1)
	gone.status.Store(http.StatusNotFound)
	r.audit(r.submit(gone.request("gone")), stage.StatusFailed)
	if r.claims("never") != 1 || r.claims("gone") != 1 {
		t.Error("a job was tried again that should not be")
	}
	r.drained()
	if w.outcomes("failed") != 3 {
		t.Errorf("%d counted as failed", w.outcomes("failed"))
	}
}

func TestARetryTakenEarlyWaitsAndThenSucceeds(t *testing.T) {
	r, s := newRig(t), newSite(t, 3)
	s.status.Store(http.StatusInternalServerError)
	r.start(worker.Config{RetryDelays: []time.Duration{2 * time.Second}})
	r.submit(s.request("a"))
	var due time.Time
	r.until("a retry is due", func() bool { due = must(r.client.Job(r.ctx, "a")).RetryAt; return !due.IsZero() })
	s.status.Store(0)
	// The same request, delivered at once, as after a lost Nak.
	check(r.queue().Purge(r.ctx))
	r.publish(s.json("a"))
	if o := r.whole("a", s); o.StartedAt.Before(due.Truncate(time.Millisecond)) {
		t.Errorf("due at %v, and started at %v", due, o.StartedAt)
	}
}

// The server's default would stop deliveries at 1,000 unacknowledged requests, and a waiting retry is one.
func TestWaitingRetriesDoNotHoldUpTheQueue(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	r.create(worker.Config{})
	const waiting = 1100
	for range waiting {
		r.publish(s.URL)
	}
	for msg := range must(r.consumer().Fetch(waiting)).Messages() {
		check(msg.NakWithDelay(time.Hour))
	}
	r.start(worker.Config{})
	r.whole(r.submit(s.request("")), s)
}
