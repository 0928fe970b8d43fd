package worker

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// delivery is a request that the server has lent to this worker.
type delivery struct {
	request joblog.Request
	// msg is the last delivery of the request, which is the one to answer. The holdings' mutex guards it.
	msg jetstream.Msg
	// Requests with one id take turns, so that the earliest gets it. A turn is
	// closed once its request has been claimed or needs no claim.
	turn, earlierTurn chan struct{}
	endTurn           func()
}

// holdings are the deliveries that this worker has yet to answer. Each takes up a slot.
type holdings struct {
	mu         sync.Mutex
	bySequence map[uint64]*delivery
	lastByID   map[string]*delivery
	slots      atomic.Int64
	// freed wakes the puller when a slot falls free.
	freed chan struct{}
}

func newHoldings() *holdings {
	return &holdings{bySequence: map[uint64]*delivery{}, lastByID: map[string]*delivery{}, freed: make(chan struct{}, 1)}
}

// add returns nil for a request that the worker holds already, as after a restart of the broker.
func (h *holdings) add(msg jetstream.Msg) *delivery {
	meta, err := msg.Metadata()
	if err != nil {
		return nil
	}
	request := joblog.ReadRequest(msg.Data(), meta.Sequence.Stream, meta.Timestamp)
	h.mu.Lock()
	defer h.mu.Unlock()
	if held := h.bySequence[request.Sequence]; held != nil {
		held.msg = msg
		return nil
	}
	d := &delivery{request: *request, msg: msg, turn: make(chan struct{})}
	d.endTurn = sync.OnceFunc(func() { close(d.turn) })
	if earlier := h.lastByID[request.ID]; earlier != nil {
		d.earlierTurn = earlier.turn
	}
	h.bySequence[request.Sequence], h.lastByID[request.ID] = d, d
	h.slots.Add(1)
	return d
}

// settle gives a delivery its last answer and frees its slot. It stops
// InProgress first, because one that followed a Nak would undo the Nak's delay.
func (h *holdings) settle(d *delivery, answer func(jetstream.Msg)) {
	h.mu.Lock()
	delete(h.bySequence, d.request.Sequence)
	if h.lastByID[d.request.ID] == d {
		delete(h.lastByID, d.request.ID)
	}
	h.mu.Unlock()
	answer(d.msg)
	h.slots.Add(-1)
	select {
	case h.freed <- struct{}{}:
	default:
	}
}

func (h *holdings) count() int { return int(h.slots.Load()) }

func (h *holdings) sequences() []uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(maps.Keys(h.bySequence))
}

// An answer that is lost below costs a redelivery, which the job's log makes harmless.

func (h *holdings) keepAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range h.bySequence {
		_ = d.msg.InProgress()
	}
}

func (h *holdings) handBackAll(conn *nats.Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var naks sync.WaitGroup
	for _, d := range h.bySequence {
		naks.Go(func() { nak(conn, d.msg, 0) })
	}
	naks.Wait()
}

// nak hands a request back in a way that outlasts a broker which stops right
// after. The server stores a Nak only if it has a delay, and NakWithDelay
// would not wait until it has done so.
func nak(conn *nats.Conn, msg jetstream.Msg, delay time.Duration) {
	_, _ = conn.Request(msg.Reply(), fmt.Appendf(nil, `-NAK {"delay": %d}`, max(delay, time.Millisecond)), time.Second)
}
