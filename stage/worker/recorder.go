package worker

import (
	"context"
	"sync"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

const (
	// flushEvery bounds how long a URL waits for its batch, and how late a quiet job learns that it was cancelled.
	flushEvery = 500 * time.Millisecond
	// flushPages bounds the pages that are fetched again after a takeover.
	flushPages = 64
	flushBytes = 256 << 10
	// With this much unwritten, the map pauses.
	maxPendingBytes   = 2 << 20
	maxPendingRecords = 8192
)

// recorder stores what a running map finds. It writes while the map goes on,
// and gathers small finds, since each write waits for the broker's disk.
type recorder struct {
	job     *job
	batcher *joblog.Batcher
	// flush asks for a write before the next tick. It is closed after the last find.
	flush chan struct{}
	done  chan struct{}

	mu      sync.Mutex
	taken   sync.Cond // signals that pending was emptied, or err set
	pending finds
	// fetched is the count of pages as of the last write.
	fetched int
	err     error
}

// finds is a stretch of a map's output.
type finds struct {
	events   []byte
	records  []discovery.Record
	progress discovery.Progress
}

// record starts a recorder, which has the job's log to itself until it is closed. It calls abort if it fails.
func (j *job) record(abort context.CancelFunc) *recorder {
	r := &recorder{job: j, batcher: j.batcher(joblog.URLs), flush: make(chan struct{}, 1), done: make(chan struct{})}
	r.taken.L, r.batcher.Stored = &r.mu, j.config.Metrics.Published
	go func() {
		defer close(r.done)
		if err := r.writeAll(); err != nil {
			r.mu.Lock()
			r.err = err
			r.mu.Unlock()
			r.taken.Broadcast()
			abort()
		}
	}()
	return r
}

func (r *recorder) addEvents(events []byte) error {
	return r.add(func() { r.pending.events = append(r.pending.events, events...) })
}

func (r *recorder) addRecords(records []discovery.Record) error {
	return r.add(func() { r.pending.records = append(r.pending.records, records...) })
}

func (r *recorder) setProgress(progress discovery.Progress) {
	_ = r.add(func() { r.pending.progress = progress }) // close reports the error
}

func (r *recorder) add(change func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	p := &r.pending
	full := func() bool { return len(p.events) >= maxPendingBytes || len(p.records) >= maxPendingRecords }
	if full() || len(p.events) >= flushBytes || len(p.records) >= r.batcher.Size || p.progress.Fetched-r.fetched >= flushPages {
		select {
		case r.flush <- struct{}{}:
		default:
		}
	}
	for r.err == nil && full() {
		r.taken.Wait()
	}
	return r.err
}

// close returns when all finds are stored.
func (r *recorder) close() error {
	close(r.flush)
	<-r.done
	return r.err
}

func (r *recorder) writeAll() error {
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	var writing finds
	for open := true; open; {
		ticked := false
		select {
		case _, open = <-r.flush:
		case <-ticker.C:
			ticked = true
		}
		r.mu.Lock()
		writing, r.pending = r.pending, finds{events: writing.events[:0], records: writing.records[:0], progress: r.pending.progress}
		r.fetched = writing.progress.Fetched
		r.mu.Unlock()
		r.taken.Broadcast()
		if err := r.write(&writing, ticked); err != nil {
			return err
		}
	}
	return nil
}

// write stores events before records, so that the log never has a URL that its events lack.
func (r *recorder) write(f *finds, ticked bool) error {
	ctx, log := r.job.saving, r.job.log
	if ticked && len(f.events) == 0 && len(f.records) == 0 {
		return log.Check(ctx)
	}
	if err := log.AppendEvents(ctx, f.events, f.progress); err != nil {
		return err
	}
	if err := r.batcher.Append(ctx, f.records); err != nil {
		return err
	}
	if log.Tail.Claims == 0 {
		r.job.roster.trust(r.job.seat)
	}
	return nil
}
