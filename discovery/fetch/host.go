package fetch

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// recoverAfter is the number of good answers in a row that win back one slot.
	recoverAfter = 16
	// timerSlack is the lateness that the next turn makes up for, so that late
	// timers do not lower the rate. Anything later was idleness, which earns no burst.
	timerSlack = 8 * time.Millisecond
)

// host is what all sessions share about one host name, or one IP address.
type host struct {
	name    string
	gate    gate          // held by the request whose turn is next
	freed   chan struct{} // tells the gate's holder that a slot came free
	waiting atomic.Int64

	// Guarded by the table's lock.
	users  int
	expiry *time.Timer

	mu          sync.Mutex
	last        time.Time     // when the latest request was let through
	interval    time.Duration // the gap that it asked for
	pausedUntil time.Time
	inFlight    int
	limit       int // the lowered concurrency; 0 if it is not lowered
	loweredAt   time.Time
	goodAnswers int
	transports  map[origin]*http.Transport
}

// due is the earliest time for a request that keeps the given interval.
func (h *host) due(interval time.Duration) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last.Add(max(interval, h.interval))
}

// spendTurn records that a request is let through now.
func (h *host) spendTurn(interval time.Duration) {
	now, due := time.Now(), h.due(interval)
	if now.Sub(due) < timerSlack && interval < 10*timerSlack {
		now = due
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last, h.interval = now, interval
}

func (h *host) pause(until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pausedUntil = later(h.pausedUntil, until)
}

func (h *host) pauseEnd() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.pausedUntil
}

func (h *host) backlog() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	next := later(h.pausedUntil, h.last.Add(h.interval))
	return max(0, time.Until(next)) + time.Duration(h.waiting.Load())*h.interval
}

// awaitSlot waits until a slot is free. The caller holds the gate, so nobody
// else can take it.
func (h *host) awaitSlot(ctx context.Context, concurrency int) error {
	for !h.hasSlot(concurrency) {
		select {
		case <-h.freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (h *host) hasSlot(concurrency int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.inFlight < concurrency && (h.limit == 0 || h.inFlight < h.limit)
}

func (h *host) takeSlot() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.inFlight++
}

func (h *host) freeSlot() {
	h.mu.Lock()
	h.inFlight--
	h.mu.Unlock()
	select {
	case h.freed <- struct{}{}:
	default:
	}
}

// adapt halves the concurrency when the host is overloaded, and raises it
// slowly while it is not. Requests sent before a cut do not cause another.
func (h *host) adapt(overloaded bool, sent time.Time, concurrency int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case overloaded && sent.After(h.loweredAt):
		if h.limit == 0 {
			h.limit = concurrency
		}
		h.limit, h.loweredAt, h.goodAnswers = max(1, h.limit/2), time.Now(), 0
	case !overloaded && h.limit > 0:
		if h.goodAnswers++; h.goodAnswers == recoverAfter {
			h.limit, h.goodAnswers = h.limit+1, 0
		}
		if h.limit >= concurrency {
			h.limit = 0
		}
	}
}

// transport returns the connection pool that sessions share for an origin.
func (h *host) transport(o origin, create func() *http.Transport) *http.Transport {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.transports == nil {
		h.transports = map[origin]*http.Transport{}
	}
	if h.transports[o] == nil {
		h.transports[o] = create()
	}
	return h.transports[o]
}

// takeTransports removes the host's pools, for the caller to close.
func (h *host) takeTransports() map[origin]*http.Transport {
	h.mu.Lock()
	defer h.mu.Unlock()
	transports := h.transports
	h.transports = nil
	return transports
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
