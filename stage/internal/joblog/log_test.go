package joblog_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/internal/joblog"
	"github.com/mapstage/mapstage/stage/internal/stagetest"
)

func newBroker(t *testing.T) (jetstream.JetStream, jetstream.Stream) {
	js := stagetest.Connect(t, stagetest.StartBroker(t, embedded.Config{}))
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OUT", Subjects: []string{"map.*.*"}, Storage: jetstream.MemoryStorage})
	if err != nil {
		t.Fatal(err)
	}
	return js, stream
}

func open(t *testing.T, js jetstream.JetStream, id string) *joblog.Log {
	store := joblog.NewStore(js, "map.request", "IN", "OUT")
	store.Waiting = func(error) {}
	log, err := store.Open(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestOfRacingWritersOneWins(t *testing.T) {
	js, _ := newBroker(t)
	for round := range 100 {
		var logs []*joblog.Log
		for range 3 {
			logs = append(logs, open(t, js, strconv.Itoa(round/5)))
		}
		var wins atomic.Int32
		var writers sync.WaitGroup
		for i, kind := range []joblog.Kind{joblog.Claim, joblog.URLs, joblog.Done} {
			writers.Go(func() {
				if err := logs[i].Append(t.Context(), logs[i].Next(kind), nil); err == nil {
					wins.Add(1)
				} else if !errors.Is(err, joblog.ErrOvertaken) {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if wins.Load() != 1 || logs[0].Tail.Token != logs[1].Tail.Token || logs[0].Tail.Token != logs[2].Tail.Token {
			t.Fatalf("round %d had %d winners, or its losers do not know the tail", round, wins.Load())
		}
	}
}

// lossy times out on the first publish. It sends that message before the timeout, before the next publish, or never.
type lossy struct {
	jetstream.JetStream
	sent      string
	publishes int
}

func (l *lossy) PublishMsg(ctx context.Context, msg *nats.Msg, options ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	l.publishes++
	if l.publishes == 1 && l.sent == "before" || l.publishes == 2 && l.sent == "late" {
		if _, err := l.JetStream.PublishMsg(ctx, msg, options...); err != nil {
			return nil, err
		}
	}
	if l.publishes == 1 {
		return nil, context.DeadlineExceeded
	}
	return l.JetStream.PublishMsg(ctx, msg, options...)
}

func TestAWriteWithNoAnswerIsStoredOnce(t *testing.T) {
	for _, sent := range []string{"before", "late", "never"} {
		js, stream := newBroker(t)
		log := open(t, &lossy{JetStream: js, sent: sent}, "a")
		for _, kind := range []joblog.Kind{joblog.URLs, joblog.Done} {
			if err := log.Append(t.Context(), log.Next(kind), nil); err != nil {
				t.Fatalf("sent %s: %v", sent, err)
			}
		}
		if info, err := stream.Info(t.Context()); err != nil || info.State.Msgs != 2 {
			t.Errorf("sent %s: %+v, %v", sent, info.State, err)
		}
	}
}
