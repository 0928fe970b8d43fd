package worker

import (
	"context"
	"math"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/mapstage/mapstage/discovery/wait"
)

// The shares of the memory limit, in live heap, at which the worker changes
// course. The rest is for garbage, and for what jobs add before they have stopped.
const (
	memoryAmple = 0.2
	memoryTight = 0.4
	memoryShort = 0.55
)

// watchMemory runs fewer jobs as memory fills, and more again as it empties.
// Refusing new requests is not enough: every job is small when it is taken.
func (w *Worker) watchMemory(ctx context.Context) {
	if w.config.MemoryLimit == math.MaxInt64 {
		return
	}
	var measured, raised time.Time
	var wasEvicting bool
	var departed int
	for wait.For(ctx, 20*time.Millisecond) == nil {
		running, evicting, departures := w.roster.census()
		if evicting {
			wasEvicting = true
			continue
		}
		// What a job that has left once held counts as live until the next collection.
		if w.memoryUsed() > memoryAmple && departures != departed && (wasEvicting || w.roster.capacity() < w.config.Slots && time.Since(measured) > time.Second) {
			runtime.GC()
			measured, departed = time.Now(), departures
		}
		wasEvicting = false
		switch used := w.memoryUsed(); {
		case used > memoryShort && running > 1:
			w.config.Logger.Warn("memory is short: handing back half of the jobs", "running", running)
			w.roster.allow(func(int) int { return running / 2 })
			wasEvicting = true
		case used > memoryTight:
			running, _, _ = w.roster.census()
			w.roster.allow(func(allowed int) int { return min(allowed, running) })
		case time.Since(raised) < time.Second:
		case used > memoryAmple:
			raised = time.Now()
			w.roster.allow(func(allowed int) int { return allowed + 1 })
		default:
			raised = time.Now()
			w.roster.allow(func(allowed int) int { return allowed * 2 })
		}
	}
}

// memoryUsed is the live heap as of the last collection, as a share of the limit.
func (w *Worker) memoryUsed() float64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64()) / float64(w.config.MemoryLimit)
}
