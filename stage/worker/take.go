package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// suspectClaims is the number of claims in a row with no progress after which a request runs alone, once.
const suspectClaims = 3

// verdict is what the worker tells the server about a delivery.
type verdict struct {
	action action
	delay  time.Duration
}

type action int

const (
	// acknowledge is for a request that needs nothing more.
	acknowledge action = iota
	// handBack returns it to the queue, after the verdict's delay.
	handBack
	// leaveAlone is for one that another worker has taken over.
	leaveAlone
)

func later(delay time.Duration) verdict { return verdict{action: handBack, delay: delay} }

// handle sees one delivery through. Work stops when ctx ends, and writes when saving does.
func (w *Worker) handle(ctx, saving context.Context, d *delivery) {
	if d.earlierTurn != nil {
		<-d.earlierTurn
	}
	j := &job{Worker: w, saving: saving, request: d.request, claimed: d.endTurn}
	v, err := j.take(ctx)
	for errors.Is(err, joblog.ErrOvertaken) { // it lost the race to claim
		v, err = j.take(ctx)
	}
	d.endTurn()
	switch {
	case err != nil && ctx.Err() != nil:
		v = later(0)
	case err != nil:
		w.warn("handing a request back", fmt.Errorf("job %s: %w", j.request.ID, err))
		v = later(w.heartbeat())
	}
	if v.action == handBack && ctx.Err() != nil {
		<-w.pullsEnded
	}
	w.held.settle(d, func(msg jetstream.Msg) {
		switch v.action {
		case acknowledge:
			ctx, cancel := context.WithTimeout(saving, 5*time.Second)
			defer cancel()
			_ = msg.DoubleAck(ctx)
		case handBack:
			nak(w.js.Conn(), msg, v.delay)
		case leaveAlone:
		}
	})
}

// take decides from the tail of the job's log what the request needs, and does it.
func (j *job) take(ctx context.Context) (v verdict, err error) {
	if err := ctx.Err(); err != nil {
		return v, err
	}
	if j.log, err = j.store.Open(ctx, j.request.ID); err != nil {
		return v, err
	}
	tail := j.log.Tail
	if !j.log.Empty() && tail.Hash != j.request.Hash {
		return j.takeUnderOwnID(ctx)
	}
	if tail.Kind == joblog.Cancel { // whoever cancelled has not got as far as the record
		if _, err := j.client.Cancel(ctx, j.log.ID); err != nil {
			return v, err
		}
		return j.take(ctx)
	}
	if !j.log.Empty() && tail.Request != j.request.Sequence {
		duplicate := tail.Kind == joblog.Done
		if !duplicate {
			if duplicate, err = j.log.InQueue(ctx); err != nil {
				return v, err
			}
		}
		if duplicate {
			j.config.Metrics.Duplicate()
			return verdict{action: acknowledge}, nil
		}
	}
	switch {
	case tail.Kind == joblog.Done:
		return verdict{action: acknowledge}, nil
	case j.request.Invalid != nil:
		return j.fail(j.request.Invalid)
	case tail.Kind == joblog.Retry && time.Until(tail.Due) > 0:
		return later(time.Until(tail.Due)), nil
	case tail.Claims > suspectClaims:
		return j.fail(&discovery.Error{Code: discovery.CodeInternal, Message: fmt.Sprintf(
			"%d workers in a row stopped while running this request, the last with no other job: see their logs and memory limit", tail.Claims)})
	}
	return j.admit(ctx)
}

// takeUnderOwnID rejects a request whose id is another's, leaving that one's log untouched.
func (j *job) takeUnderOwnID(ctx context.Context) (verdict, error) {
	wanted := j.request.ID
	if j.request.ID = j.request.GeneratedID(); strings.HasPrefix(wanted, j.request.ID) {
		j.request.ID = wanted + "_" // someone chose the id that `jobs` showed for this request
	}
	if j.request.Invalid == nil {
		j.request.Invalid = &discovery.Error{Code: discovery.CodeInvalidRequest, Message: fmt.Sprintf("id %q: %v", wanted, stage.ErrIDInUse)}
	}
	return j.take(ctx)
}

// admit claims and runs the job, if its host, the worker's memory and the result stream have room for it.
func (j *job) admit(ctx context.Context) (verdict, error) {
	if j.limited.Load() && j.log.Tail.Chunks == 0 {
		if err := j.checkRoom(ctx); err != nil {
			j.setTrouble(err)
			// It is due again at once, so that the next pull gets it and leaves the rest of the queue alone.
			return later(0), nil
		}
	}
	leave, delay := j.hosts.enter(ctx, j.request.URL)
	if leave == nil {
		return later(delay), ctx.Err()
	}
	defer leave()
	ctx, evict := context.WithCancel(ctx)
	defer evict()
	if j.seat = j.roster.enter(j.log.Tail.Claims == suspectClaims, evict); j.seat == nil {
		return later(time.Second), nil
	}
	defer j.roster.leave(j.seat)
	if ctx.Err() != nil {
		return later(0), nil
	}
	return j.claim(ctx)
}

// claim shuts out any earlier worker, and runs the job.
func (j *job) claim(ctx context.Context) (verdict, error) {
	request := j.request.Request
	if request.Policy == nil {
		request.Policy = j.config.Policy
	}
	var body []byte
	if j.log.Tail.Chunks == 0 {
		var err error
		if body, err = j.log.EncodeRequest(&request); err != nil {
			return j.fail(joblog.AsInvalid(err))
		}
	}
	head := j.request.Stamp(j.log.Next(joblog.Claim))
	head.Claims++
	before := j.log.Tail.Kind
	if err := j.log.Append(j.saving, head, body); err != nil {
		return verdict{}, err
	}
	j.claimed()
	j.request.Request = request
	takeover := before != "" && before != joblog.Queued && before != joblog.Handover && before != joblog.Retry
	if takeover {
		j.config.Metrics.Takeover()
	}
	j.config.Logger.Info("job started", "id", j.log.ID, "host", j.host(), "try", head.Retries+1, "listed", head.URLs.Records, "takeover", takeover)

	started := time.Now()
	v, err := j.run(ctx)
	switch {
	case errors.Is(err, joblog.ErrOvertaken):
		return j.yield(started), nil
	case err != nil && ctx.Err() != nil:
		return j.handOver(), nil
	}
	return v, err
}
