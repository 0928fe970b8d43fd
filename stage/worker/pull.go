package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/wait"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// pause is how soon the worker looks again at something that it cannot wait on.
const pause = 100 * time.Millisecond

// pull asks for as many requests as there is room for, until ctx ends. It lets
// its last pull expire, since abandoning one would strand the requests on their way.
func (w *Worker) pull(ctx context.Context, start func(*delivery)) error {
	for ctx.Err() == nil {
		if conn := w.js.Conn(); conn.IsClosed() {
			return errors.Join(errors.New("the connection to NATS was closed"), conn.LastError())
		}
		room := w.room()
		if room <= 0 {
			select {
			case <-w.held.freed:
			case <-time.After(pause):
			case <-ctx.Done():
			}
			continue
		}
		// The open pull of a frozen worker swallows redeliveries, so it must not stay open long.
		batch, err := w.consumer.Fetch(room, jetstream.FetchMaxWait(min(500*time.Millisecond, w.heartbeat())))
		if err == nil {
			for msg := range batch.Messages() {
				if d := w.held.add(msg); d != nil {
					start(d)
				}
			}
			err = batch.Error()
		}
		if err != nil {
			w.warn("cannot pull requests", err)
			_ = wait.For(ctx, pause)
		}
	}
	return nil
}

// room is how many requests to ask for now.
func (w *Worker) room() int {
	free := w.roster.capacity() - w.held.count()
	switch trouble := w.brokerTrouble(); {
	case errors.Is(trouble, joblog.ErrFull):
		// A pull cannot ask for begun jobs alone, but the server sends what it has sent before first.
		return min(free, int(w.returned.Swap(0)))
	case trouble != nil:
		return 0
	}
	return free
}

func (w *Worker) heartbeat() time.Duration { return time.Duration(w.ackWait.Load()) / 3 }

// keepAlive tells the server that this worker is still at its jobs.
func (w *Worker) keepAlive(ctx context.Context) {
	// Short naps let it follow an ack wait that an operator has just lowered.
	for last := time.Now(); wait.For(ctx, min(pause, time.Until(last.Add(w.heartbeat())))) == nil; {
		if time.Since(last) >= w.heartbeat() {
			last = time.Now()
			w.held.keepAll()
		}
	}
}

// watchBroker follows the consumer's ack wait and the result stream's fill, and makes anew what a broker has lost.
func (w *Worker) watchBroker(ctx context.Context) {
	for wait.For(ctx, time.Second) == nil {
		info, err := w.consumer.Info(ctx)
		if err == nil {
			w.ackWait.Store(int64(info.Config.AckWait))
			w.returned.Store(int64(info.NumAckPending - len(w.heldByFleet())))
			err = w.checkRoom(ctx)
		}
		if errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
			_, err = w.setUp(ctx)
		}
		if ctx.Err() == nil {
			w.setTrouble(err)
		}
	}
}

// checkRoom keeps the last fifth of the result stream for the jobs that have begun.
func (w *Worker) checkRoom(ctx context.Context) error {
	stream, err := w.js.Stream(ctx, w.store.Results)
	if err != nil {
		return fmt.Errorf("stream %s: %w", w.store.Results, err)
	}
	info := stream.CachedInfo()
	limit := info.Config.MaxBytes
	if w.limited.Store(limit > 0); limit > 0 && int64(info.State.Bytes) > limit/5*4 {
		return fmt.Errorf("%s: %w past 80%% (%d of %d bytes): raise its max bytes, or wait for results to expire",
			w.store.Results, joblog.ErrFull, info.State.Bytes, limit)
	}
	return nil
}
