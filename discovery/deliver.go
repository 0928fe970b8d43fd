package discovery

import (
	"sync"
	"time"
)

const (
	deliveryInterval = 250 * time.Millisecond
	// A delivery starts early once this much is pending.
	deliveryBytes   = 512 << 10
	deliveryRecords = 8192
	// The fetching waits while this many deliveries' worth is pending.
	maxBacklog = 8
)

// delivery is a run's hand-over of events and URLs to its caller.
type delivery struct {
	delivered int       // listings that have gone to OnURLs
	drained   sync.Cond // signals that the backlog has shrunk
	refused   bool      // the caller takes no more
	spare     []byte
	records   []Record
}

// backlog measures what is pending, in deliveries.
func (r *run) backlog() int {
	backlog := 0
	if r.log != nil {
		backlog = len(r.log.pending) / deliveryBytes
	}
	if r.options.OnURLs != nil {
		backlog = max(backlog, (r.listings.Len()-r.delivered)/deliveryRecords)
	}
	return backlog
}

// awaitDelivery keeps the fetching from running far ahead of the caller.
func (r *run) awaitDelivery() {
	for r.backlog() > 0 && !r.refused {
		select {
		case r.pending <- struct{}{}:
		default:
		}
		if r.backlog() < maxBacklog {
			return
		}
		r.clock.pause()
		r.drained.Wait()
		r.clock.resume()
	}
}

// deliverWhileRunning returns once the run's goroutines have ended.
func (r *run) deliverWhileRunning() error {
	ticker := time.NewTicker(deliveryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-r.done:
			r.frontier = frontier{}
			return nil
		case <-ticker.C:
		case <-r.pending:
		}
		if err := r.deliver(); err != nil {
			r.mu.Lock()
			r.refused = true
			r.mu.Unlock()
			r.drained.Broadcast()
			r.cancel()
			<-r.done
			r.report(r.Progress())
			return err
		}
	}
}

// deliver hands over all that is pending now.
func (r *run) deliver() error {
	r.mu.Lock()
	var events []byte
	if r.log != nil && len(r.log.pending) > 0 {
		if !r.Ended() {
			r.clocked(r.clock.read())
		}
		events, r.log.pending = r.log.pending, r.spare[:0]
		r.spare = events
	}
	progress := r.Progress()
	progress.Frontier = r.frontier.length
	r.mu.Unlock()
	r.drained.Broadcast()

	r.report(progress)
	if len(events) > 0 {
		if err := r.options.OnEvents(events); err != nil {
			return err
		}
	}
	for r.options.OnURLs != nil && r.delivered < progress.Listed {
		r.mu.Lock()
		for r.records = r.records[:0]; r.delivered < progress.Listed && len(r.records) < deliveryRecords; r.delivered++ {
			r.records = append(r.records, r.record(r.delivered))
		}
		r.mu.Unlock()
		r.drained.Broadcast()
		if err := r.options.OnURLs(r.records); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) report(progress Progress) {
	if r.options.OnProgress != nil {
		r.options.OnProgress(progress)
	}
}
