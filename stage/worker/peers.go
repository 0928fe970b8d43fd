package worker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mapstage/mapstage/discovery/wait"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/metrics"
)

// A worker repeats what it holds every noticeEvery. Others believe it for noticeLife.
const (
	noticeEvery = time.Second
	noticeLife  = 3 * noticeEvery
)

// peers knows which requests the fleet's workers hold. The server cannot tell
// those from the ones that were handed back, or whose worker died. No job's
// outcome rests on it, so plain messages that may be lost will do.
type peers struct {
	self string

	mu     sync.Mutex
	latest map[string]heldNotice
}

type heldNotice struct {
	Worker    string   `json:"worker"`
	Sequences []uint64 `json:"sequences"`
	heard     time.Time
}

func newPeers() *peers { return &peers{self: rand.Text(), latest: map[string]heldNotice{}} }

func (p *peers) hear(msg *nats.Msg) {
	notice := heldNotice{heard: time.Now()}
	if json.Unmarshal(msg.Data, &notice) != nil || notice.Worker == p.self {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest[notice.Worker] = notice
}

// heldByFleet is the sequences of the requests that this worker or another holds.
func (w *Worker) heldByFleet() map[uint64]bool {
	sequences := w.held.sequences()
	w.peers.mu.Lock()
	defer w.peers.mu.Unlock()
	for worker, notice := range w.peers.latest {
		if time.Since(notice.heard) > noticeLife {
			delete(w.peers.latest, worker)
		} else {
			sequences = append(sequences, notice.Sequences...)
		}
	}
	held := make(map[uint64]bool, len(sequences))
	for _, sequence := range sequences {
		held[sequence] = true
	}
	return held
}

// announce tells the other workers what this one holds, until ctx ends.
func (w *Worker) announce(ctx context.Context) {
	var told []uint64
	var last time.Time
	tell := func(sequences []uint64) {
		// A notice that waited for a connection would be out of date.
		if conn := w.js.Conn(); conn.IsConnected() {
			data, _ := json.Marshal(heldNotice{Worker: w.peers.self, Sequences: sequences})
			_ = conn.Publish(w.store.HeldSubject(), data)
		}
		told, last = sequences, time.Now()
	}
	defer tell(nil)
	for wait.For(ctx, pause) == nil {
		if held := w.held.sequences(); !slices.Equal(held, told) || len(held) > 0 && time.Since(last) >= noticeEvery {
			tell(held)
		}
	}
}

// listen takes the notices of other workers and of those who cancel jobs, until stop is called.
func (w *Worker) listen() (stop func(), err error) {
	held, err := w.js.Conn().Subscribe(w.store.HeldSubject(), w.peers.hear)
	if err != nil {
		return nil, err
	}
	// A job may be cancelled while no worker has it, so any one of them counts it.
	cancelled, err := w.js.Conn().QueueSubscribe(w.store.CancelledSubject(), "workers", func(msg *nats.Msg) {
		var record stage.Completion
		if json.Unmarshal(msg.Data, &record) == nil {
			w.config.Metrics.Ended(metrics.Cancelled, record.Summary)
		}
	})
	if err != nil {
		_ = held.Unsubscribe()
		return nil, err
	}
	return func() { _, _ = held.Unsubscribe(), cancelled.Unsubscribe() }, nil
}
