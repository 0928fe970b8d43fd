package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// A body may keep us waiting for graceStalls times the stall timeout, and
	// one second more for each minSpeed bytes that it delivers, but never for
	// more than maxStalls times the timeout.
	graceStalls = 2
	maxStalls   = 20
	minSpeed    = 32 << 10
	// maxWireSize ends a compressed stream that unpacks to nothing for ever.
	maxWireSize = 256 << 20

	// Reading an unwanted body this small and quick is cheaper than a new connection.
	maxDrainSize = 32 << 10
	maxDrainTime = 100 * time.Millisecond
)

var errEndless = errors.New("the body does not end")

// wire is the body as it arrives. It gives up on a server that stalls or
// trickles, with one timer that runs only while we wait for that server.
type wire struct {
	timeout time.Duration
	timer   *time.Timer
	cancel  context.CancelFunc
	stalled atomic.Bool

	answer   *http.Response
	received int64
	waited   time.Duration
	ended    bool
	fault    *failure
}

// watch starts the wait for an answer. The request must use the returned context.
func watch(ctx context.Context, timeout time.Duration) (context.Context, *wire) {
	w := &wire{timeout: timeout}
	ctx, w.cancel = context.WithCancel(ctx)
	w.timer = time.AfterFunc(timeout, func() {
		w.stalled.Store(true)
		w.cancel()
	})
	return ctx, w
}

func (w *wire) open(answer *http.Response) {
	w.timer.Stop()
	w.answer = answer
}

func (w *wire) Read(p []byte) (int, error) {
	if w.fault != nil {
		return 0, w.fault
	}
	began := time.Now()
	w.timer.Reset(w.timeout)
	n, err := w.answer.Body.Read(p)
	w.timer.Stop()
	w.waited += time.Since(began)
	w.received += int64(n)

	earned := time.Duration(w.received) * (time.Second / minSpeed)
	switch {
	case err == io.EOF:
		w.ended = true
		return n, io.EOF
	case err != nil:
		w.fault = w.explain(err)
	case w.waited > min(graceStalls*w.timeout+earned, maxStalls*w.timeout), w.received > maxWireSize:
		w.fault = &failure{ResultTimeout, "timeout: the body is too slow, or does not end", true, errEndless}
	default:
		return n, nil
	}
	return n, w.fault
}

func (w *wire) explain(err error) *failure {
	if w.stalled.Load() {
		return &failure{result: ResultTimeout, message: fmt.Sprintf("timeout: the server sent nothing for %s", w.timeout), retryable: true}
	}
	return describe(err)
}

func (w *wire) close() {
	if w.answer != nil {
		if w.worthDraining() {
			w.timer.Reset(maxDrainTime)
			_, _ = io.CopyN(io.Discard, w.answer.Body, maxDrainSize+1) // failing costs only the connection
		}
		_ = w.answer.Body.Close()
	}
	w.timer.Stop()
	w.cancel()
}

// worthDraining reports whether reading the rest would save the connection.
// HTTP/2 keeps it anyway, and no timer can interrupt the body of a 101.
func (w *wire) worthDraining() bool {
	a := w.answer
	return !w.ended && w.fault == nil && a.ProtoMajor == 1 && !a.Close && a.StatusCode >= http.StatusOK &&
		a.ContentLength != 0 && a.ContentLength-w.received <= maxDrainSize
}
