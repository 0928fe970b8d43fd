package worker_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
	"github.com/mapstage/mapstage/stage/worker"
)

// fetched waits until a job's log counts so many fetched pages.
func (r *rig) fetched(id string, pages int) {
	r.t.Helper()
	r.until("the job has stored its progress", func() bool { return r.log(id).Tail.Fetched >= pages })
}

func TestAKilledWorkersJobGoesOnFromItsLog(t *testing.T) {
	r, s := newRig(t), heldSite(t, 200)
	first := r.start(worker.Config{AckWait: time.Second})
	r.submit(s.request("a"))
	r.fetched("a", 100)
	first.kill()
	first.stop()
	s.release()
	second := r.start(worker.Config{})
	r.whole("a", s)
	if s.served.Load() > 220 || second.metric("mapstage_takeovers_total") != 1 {
		t.Errorf("%d pages served for 200, and %v takeovers", s.served.Load(), second.metric("mapstage_takeovers_total"))
	}
}

func TestAFrozenWorkerThatWakesChangesNothing(t *testing.T) {
	r, s := newRig(t), heldSite(t, 40)
	link := r.newLink()
	frozen := r.startAt(link.url, worker.Config{AckWait: time.Second})
	r.submit(s.request("a"))
	r.fetched("a", 20)
	link.Lock()
	r.start(worker.Config{})
	// This also needs the frozen worker's open pull to expire, or it would swallow the redelivery.
	r.until("another has claimed the job", func() bool { return r.claims("a") == 2 })
	s.release()
	r.whole("a", s)
	end := r.log("a").Tail.Sequence

	link.Unlock()
	r.until("the first worker gives up", func() bool { return frozen.logs.count("lost to another worker") == 1 })
	r.drained()
	if r.log("a").Tail.Sequence != end || frozen.outcomes("completed") != 0 {
		t.Error("the woken worker added to the job")
	}
}

func TestAWorkerThatIsOvertakenLeavesTheRequestAlone(t *testing.T) {
	r, s := newRig(t), heldSite(t, 4)
	w := r.start(worker.Config{AckWait: time.Hour})
	r.submit(s.request("a"))
	r.fetched("a", 2)
	r.until("another has claimed the job", func() bool { log := r.log("a"); return log.Append(r.ctx, log.Next(joblog.Claim), nil) == nil })
	r.until("the worker gives up", func() bool { return w.logs.count("lost to another worker") == 1 })
	w.stop()
	if info := r.consumer().CachedInfo(); info.NumAckPending != 1 || info.Delivered.Consumer != 1 || r.claims("a") != 2 {
		t.Errorf("%d pending after %d deliveries and %d claims", info.NumAckPending, info.Delivered.Consumer, r.claims("a"))
	}
}

func TestPullsExpireWithinASecondAndAThirdOfTheAckWait(t *testing.T) {
	for ackWait, most := range map[time.Duration]time.Duration{time.Hour: time.Second, 600 * time.Millisecond: 200 * time.Millisecond} {
		t.Run(ackWait.String(), func(t *testing.T) {
			r := newRig(t)
			pulls := must(r.js.Conn().SubscribeSync("$JS.API.CONSUMER.MSG.NEXT.>"))
			r.create(worker.Config{AckWait: ackWait})
			r.start(worker.Config{Slots: 5})
			var expires time.Duration
			var batch int
			pull := must(pulls.NextMsgWithContext(r.ctx)).Data
			if _, err := fmt.Sscanf(string(pull), `{"expires":%d,"batch":%d`, &expires, &batch); err != nil || expires > most || batch != 5 {
				t.Errorf("the pull is %s: %v", pull, err)
			}
		})
	}
}

func TestInProgressFollowsTheServersAckWait(t *testing.T) {
	r, s := newRig(t), heldSite(t, 4)
	r.create(worker.Config{AckWait: 1500 * time.Millisecond})
	acks := must(r.js.Conn().SubscribeSync("$JS.ACK.>"))
	r.start(worker.Config{AckWait: time.Hour})
	r.submit(s.request("a"))
	for range 4 {
		if ack := must(acks.NextMsgWithContext(r.ctx)); string(ack.Data) != "+WPI" {
			t.Fatalf("got %s", ack.Data)
		}
	}
	s.release()
	r.whole("a", s)
	if ackWait := r.consumer().CachedInfo().Config.AckWait; ackWait != 1500*time.Millisecond {
		t.Errorf("the worker changed the ack wait to %v", ackWait)
	}
}

// Submit's note and the worker's claim race for every empty log. With this ack wait, a request that is put down is never seen again.
func TestAClaimThatLosesItsRaceIsTakenAgainAtOnce(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	w := r.start(worker.Config{AckWait: time.Hour})
	for i := range 100 {
		r.submit(s.request(fmt.Sprint("job", i)))
	}
	r.drained()
	if w.outcomes("completed") != 100 {
		t.Errorf("%d completed", w.outcomes("completed"))
	}
}

func TestStoppingHandsJobsOverAtOnce(t *testing.T) {
	r, s := newRig(t), heldSite(t, 40)
	w := r.start(worker.Config{AckWait: time.Hour})
	r.submit(s.request("a"))
	r.fetched("a", 20)
	// More hand-overs than a request that kills workers is allowed claims.
	for claims := 2; claims <= 6; claims++ {
		next := r.start(worker.Config{})
		w.stop()
		if w.Ready() == nil || w.metric("mapstage_requests_in_progress")+w.metric("mapstage_frontier_size") != 0 {
			t.Error("a stopped worker is ready, or has work")
		}
		r.until("the next worker has the job", func() bool { return next.logs.count("job started") == 1 })
		w = next
	}
	s.release()
	r.whole("a", s)
	if s.served.Load() > 40+8 || w.metric("mapstage_takeovers_total") != 0 {
		t.Errorf("%d pages served for 40, and %v takeovers", s.served.Load(), w.metric("mapstage_takeovers_total"))
	}
}

func TestAHandOverOutlastsABrokerRestart(t *testing.T) {
	r, s := newRig(t), heldSite(t, 4)
	w := r.start(worker.Config{AckWait: time.Hour})
	r.submit(s.request("a"))
	r.fetched("a", 2)
	w.stop()
	r.stopBroker()
	r.startBroker()
	s.release()
	r.start(worker.Config{})
	r.whole("a", s)
}

func TestStoppingStrandsNoRequestOfABusyQueue(t *testing.T) {
	r, s := newRig(t), newSite(t, 2)
	r.create(worker.Config{AckWait: time.Hour})
	for range 200 {
		r.publish(s.URL)
	}
	for range 3 {
		w := r.start(worker.Config{Slots: 4})
		r.until("it is at work", func() bool { return w.logs.count("job started") > 0 || r.queue().CachedInfo().State.Msgs == 0 })
		w.stop()
	}
	r.start(worker.Config{})
	r.drained()
	if len(r.ids()) != 200 {
		t.Errorf("%d records", len(r.ids()))
	}
}

func TestJobsAndFollowersOutlastABrokerRestart(t *testing.T) {
	r, s := newRig(t), heldSite(t, 40)
	w := r.start(worker.Config{AckWait: time.Second})
	r.submit(s.request("a"))
	record, err := r.client.Follow(r.ctx, "a", func(batch *stage.Batch) error {
		if batch.Batch == 1 {
			r.stopBroker()
			r.until("the worker is not ready", func() bool { return w.Ready() != nil })
			s.release()
			r.startBroker()
		}
		return nil
	})
	if err != nil || record.Total != 40 {
		t.Fatalf("%+v, %v", record, err)
	}
	r.whole("a", s)
	r.whole(r.submit(s.request("b")), s)
}

func TestStreamsThatABrokerHasLostAreMadeAgain(t *testing.T) {
	r, s := newRig(t), newSite(t, 2)
	r.start(worker.Config{})
	check(r.js.DeleteStream(r.ctx, r.names.ResultStream()))
	check(r.js.DeleteStream(r.ctx, r.names.RequestStream()))
	r.until("a request is stored", func() bool { _, err := r.client.Submit(r.ctx, s.request("a")); return err == nil })
	r.whole("a", s)
}

// abandon leaves a log as workers do that die before they get anywhere.
func (r *rig) abandon(id string, claims int) {
	log := r.log(id)
	head := log.Next(joblog.Claim)
	head.Claims = claims
	check(log.Append(r.ctx, head, nil))
}

func TestARequestThatKillsWorkersRunsAloneOnceAndThenFails(t *testing.T) {
	r, poison, innocent := newRig(t), heldSite(t, 1), heldSite(t, 4)
	r.create(worker.Config{AckWait: 300 * time.Millisecond})
	r.submit(poison.request("poison"))
	for range 4 {
		w := r.start(worker.Config{})
		r.until("the job has started", func() bool { return w.logs.count("job started") == 1 })
		w.kill()
		w.stop()
	}
	r.start(worker.Config{})
	if o := r.audit("poison", stage.StatusFailed); o.Error.Code != discovery.CodeInternal || r.claims("poison") != 4 {
		t.Errorf("%+v after %d claims", o.Error, r.claims("poison"))
	}
	innocent.release()
	r.whole(r.submit(innocent.request("")), innocent)
}

func TestASuspectRunsAloneUntilItMakesProgress(t *testing.T) {
	r, suspect, other := newRig(t), heldSite(t, 1), heldSite(t, 4)
	r.create(worker.Config{AckWait: time.Hour})
	r.submit(suspect.request("suspect"))
	r.abandon("suspect", 3)
	held := must(r.consumer().Next())
	w := r.start(worker.Config{})
	r.submit(other.request("other"))
	r.fetched("other", 2)

	check(held.Nak())
	r.until("the suspect is fetching", func() bool { return suspect.holding.Load() == 1 })
	if r.log("other").Tail.Kind != joblog.Handover || w.metric("mapstage_requests_in_progress") != 1 {
		t.Error("the suspect is not alone")
	}
	suspect.release()
	other.release()
	r.whole("suspect", suspect)
	r.whole("other", other)
}

func TestALogThatHasLostAMessageIsExpired(t *testing.T) {
	losses := map[string]func(r *rig, id string){
		"its head": func(r *rig, id string) {
			check(r.results().Purge(r.ctx, jetstream.WithPurgeSequence(r.messages(r.names.URLs(id))[0].Sequence)))
		},
		"a batch": func(r *rig, id string) {
			check(r.results().DeleteMsg(r.ctx, r.messages(r.names.URLs(id))[0].Sequence))
		},
	}
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			r, s := newRig(t), heldSite(t, 10)
			w := r.start(worker.Config{BatchSize: 4})
			r.submit(s.request("running"))
			r.listed("running", 10)
			w.stop()
			lose(r, "running")
			s.release()
			r.start(worker.Config{})
			if record := must(r.client.Wait(r.ctx, "running")); record.Status != stage.StatusFailed ||
				record.Error.Code != discovery.CodeInternal || !strings.Contains(record.Error.Message, "expired") {
				t.Errorf("%s: %+v", record.Status, record.Error)
			}

			r.whole(r.submit(s.request("ended")), s)
			lose(r, "ended")
			if _, err := r.client.Result(r.ctx, "ended"); !errors.Is(err, stage.ErrExpired) {
				t.Errorf("Result: %v", err)
			}
			again := s.request("again")
			again.Previous = "ended"
			if o := r.whole(r.submit(again), s); len(o.Notes) != 1 || !strings.Contains(o.Notes[0], "expired") {
				t.Errorf("notes: %q", o.Notes)
			}
		})
	}
}

func TestRetentionEndsAJobAndFreesItsID(t *testing.T) {
	r, s := newRig(t), newSite(t, 2)
	w := r.start(worker.Config{Retention: 2 * time.Second})
	r.submit(s.request("a"))
	r.until("the job has run", func() bool { return w.outcomes("completed") == 1 })
	r.until("the job has expired", func() bool {
		_, err := r.client.Job(r.ctx, "a")
		return errors.Is(err, stage.ErrNotFound)
	})
	if must(r.client.Submit(r.ctx, newSite(t, 1).request("a"))).Duplicate {
		t.Error("the id is still in use")
	}
}

func TestALogOfANewerFormatIsLeftToANewerWorker(t *testing.T) {
	r, s := newRig(t), newSite(t, 1)
	w := r.start(worker.Config{})
	must(r.js.PublishMsg(r.ctx, &nats.Msg{Subject: r.names.State("a"), Header: nats.Header{"Mapstage-Log": {`{"version": 2}`}}}))
	r.publish(s.json("a"))
	r.until("the worker says why", func() bool { return w.logs.count("newer version") == 1 })
	if _, err := r.client.Job(r.ctx, "a"); !errors.Is(err, joblog.ErrNewerFormat) || len(r.ids()) != 0 || r.queue().CachedInfo().State.Msgs != 1 {
		t.Errorf("Job: %v; ended: %v", err, r.ids())
	}
}

func TestAnEventThatItsWriterLeftUnfinishedIsDropped(t *testing.T) {
	r, s := newRig(t, func(o *server.Options) { o.MaxPayload = joblog.MinMessageSize }), newSite(t, 1)
	s.entries.Store(3000)
	r.start(worker.Config{})
	r.whole(r.submit(s.request("a")), s)
	r.drained()
	log := r.messages("map.*.a")
	full := slices.IndexFunc(log, func(msg *jetstream.RawStreamMsg) bool {
		size, _ := s2.DecodedLen(msg.Data)
		return must(joblog.ParseHead(msg.Header)).Kind == joblog.Events && size > 14000
	})
	check(r.results().Purge(r.ctx))
	r.restore(log[:full+1])
	r.publish(s.json("a"))
	r.whole("a", s)
	if full < 0 || r.claims("a") != 2 {
		t.Error("the log was not cut after a full chunk")
	}
}
