package fetch

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/mapstage/mapstage/discovery/wait"
)

const (
	// MaxPause is the longest that a Retry-After keeps new sessions off a host.
	MaxPause = time.Hour
	// maxWait is the longest pause that a session sits out.
	maxWait = 120 * time.Second
	// maxRefusals is the number of 403, 429 and 503 in a row that block a host.
	maxRefusals = 50
)

// gate lets one goroutine in at a time, in their order of arrival. Nothing is
// booked ahead, so one that gives up waiting costs the others nothing.
type gate chan struct{}

func newGate() gate { return make(gate, 1) }

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}: // far cheaper than the select below
		return nil
	default:
	}
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }

// share is a rate that a route keeps besides its own host's: that of the
// session's start host, or that of its IP address.
type share struct {
	host     *host
	interval time.Duration
	fleet    bool // other processes keep it too
}

// awaitTurn returns when a request may be sent, holding one of the host's slots.
//
// Gates are entered from the narrowest to the widest: session, host, parent
// domain, address. As a session has only one request in the host's queue,
// sessions take turns however many requests each has waiting.
func (r *route) awaitTurn(ctx context.Context) error {
	r.host.waiting.Add(1)
	defer r.host.waiting.Add(-1)
	if err := r.gate.enter(ctx); err != nil {
		return err
	}
	defer r.gate.leave()
	if blocked := r.standing.blocked.Load(); blocked != nil {
		return blocked
	}
	if !r.located {
		if err := r.locate(ctx); err != nil {
			return err
		}
		r.located = true
	}
	if err := r.host.gate.enter(ctx); err != nil {
		return err
	}
	defer r.host.gate.leave()

	// An answer that arrives during these waits may ask for a pause, block the
	// session or lower the concurrency. The waits then start again.
	for {
		if err := r.host.awaitSlot(ctx, r.concurrency); err != nil {
			return err
		}
		if err := r.awaitPause(ctx); err != nil {
			return err
		}
		own := share{r.host, max(r.interval, time.Duration(r.crawlDelay.Load())), true}
		if err := r.awaitRates(ctx, own, r.shares); err != nil {
			return err
		}
		if r.pauseLeft() <= 0 && r.standing.blocked.Load() == nil && r.host.hasSlot(r.concurrency) {
			r.host.takeSlot()
			return nil
		}
	}
}

// awaitRates waits for a rate whose gate is held, then for each wider one, and
// spends a turn of them all at the same moment.
func (r *route) awaitRates(ctx context.Context, rate share, wider []share) error {
	if err := wait.For(ctx, time.Until(rate.host.due(rate.interval))); err != nil {
		return err
	}
	if budget := r.session.client.config.Budget; budget != nil && rate.fleet && rate.interval > 0 {
		if err := budget.Wait(ctx, rate.host.name, rate.interval); err != nil {
			return err
		}
	}
	if len(wider) > 0 {
		if err := wider[0].host.gate.enter(ctx); err != nil {
			return err
		}
		defer wider[0].host.gate.leave()
		if err := r.awaitRates(ctx, wider[0], wider[1:]); err != nil {
			return err
		}
	}
	rate.host.spendTurn(rate.interval)
	return nil
}

func (r *route) awaitPause(ctx context.Context) error {
	left := r.pauseLeft()
	if left > maxWait {
		r.standing.blocked.CompareAndSwap(nil, pausedTooLong(left))
	}
	if blocked := r.standing.blocked.Load(); blocked != nil {
		return blocked
	}
	return wait.For(ctx, left)
}

func (r *route) pauseLeft() time.Duration {
	end := r.host.pauseEnd()
	if budget := r.session.client.config.Budget; budget != nil {
		end = later(end, budget.PausedUntil(r.host.name))
	}
	if end.IsZero() {
		return 0
	}
	return time.Until(end)
}

// heed does what an answer asks of later requests. It returns an error if the
// host is now to be left alone.
func (r *route) heed(resp Response, sent time.Time) error {
	config := &r.session.client.config
	overloaded := isOverload(resp.Status)
	r.host.adapt(overloaded, sent, r.concurrency)

	var blocked *failure
	if !overloaded && resp.Status != http.StatusForbidden {
		r.standing.served.Add(1)
		r.standing.refusals.Store(0)
	} else if r.standing.refusals.Add(1) >= maxRefusals {
		blocked = &failure{
			message:   fmt.Sprintf("the host refused %d requests in a row, the last with status %d", maxRefusals, resp.Status),
			retryable: overloaded,
			cause:     ErrBlocked,
		}
	}
	if overloaded {
		// Even one request at a time may be too many, so always take a breath.
		r.host.pause(time.Now().Add(config.RetryDelay / 2))
	}
	if wait := retryAfter(resp); wait > 0 {
		until := time.Now().Add(min(wait, MaxPause))
		r.host.pause(until)
		if config.Budget != nil {
			config.Budget.Pause(r.host.name, until)
		}
		if wait > maxWait {
			blocked = pausedTooLong(wait)
		}
	}
	if blocked == nil {
		return nil
	}
	r.standing.blocked.CompareAndSwap(nil, blocked)
	return blocked
}

func isOverload(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

func pausedTooLong(wait time.Duration) *failure {
	return &failure{
		message:   fmt.Sprintf("the host asked for a pause of %s (Retry-After)", wait.Round(time.Second)),
		retryable: true,
		cause:     ErrBlocked,
	}
}

// retryAfter reads the Retry-After of a 429 or 5xx: seconds, or a date by the
// server's own clock.
func retryAfter(resp Response) time.Duration {
	if !RetryableStatus(resp.Status) {
		return 0
	}
	value := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		return date.Sub(now)
	}
	return time.Until(date)
}
