package worker

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// delivery is a request that the server has lent to this worker.
type delivery struct {
	msg  jetstream.Msg
	meta *jetstream.MsgMetadata
	// latest is the last delivery of the same request, which is the one to answer. The holdings' mutex guards it.
	latest jetstream.Msg
}

// holdings are the deliveries that this worker has yet to answer. Each takes up a slot.
type holdings struct {
	mu         sync.Mutex
	bySequence map[uint64]*delivery
	slots      atomic.Int64
	// freed wakes the puller when a slot falls free.
	freed chan struct{}
}

func newHoldings() *holdings {
	return &holdings{bySequence: map[uint64]*delivery{}, freed: make(chan struct{}, 1)}
}

// add returns nil for a request that the worker holds already, as after a restart of the broker.
func (h *holdings) add(msg jetstream.Msg) *delivery {
	meta, err := msg.Metadata()
	if err != nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if held := h.bySequence[meta.Sequence.Stream]; held != nil {
		held.latest = msg
		return nil
	}
	d := &delivery{msg: msg, meta: meta, latest: msg}
	h.bySequence[meta.Sequence.Stream] = d
	h.slots.Add(1)
	return d
}

// settle gives a delivery its last answer and frees its slot. It stops
// InProgress first, because one that followed a Nak would undo the Nak's delay.
func (h *holdings) settle(d *delivery, answer func(jetstream.Msg)) {
	h.mu.Lock()
	delete(h.bySequence, d.meta.Sequence.Stream)
	h.mu.Unlock()
	answer(d.latest)
	h.slots.Add(-1)
	select {
	case h.freed <- struct{}{}:
	default:
	}
}

func (h *holdings) count() int { return int(h.slots.Load()) }

// An answer that is lost below costs a redelivery, which the job's log makes harmless.

// nak always gives a delay: the server stores such a Nak, and forgets a plain one when it restarts.
func nak(msg jetstream.Msg, delay time.Duration) { _ = msg.NakWithDelay(max(delay, time.Millisecond)) }

func (h *holdings) keepAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range h.bySequence {
		_ = d.latest.InProgress()
	}
}

func (h *holdings) handBackAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range h.bySequence {
		nak(d.latest, 0)
	}
}
