package worker

import (
	"context"
	"slices"
	"sync"
)

// roster knows which jobs are running, and makes room among them: for want of
// memory, or for a request that may be what kills workers and must run alone.
type roster struct {
	mu    sync.Mutex
	slots int
	// allowed is how many jobs may run, as far as memory goes.
	allowed int
	// seats is in order of arrival.
	seats   []*seat
	suspect *seat
	// departures counts the jobs that have left.
	departures int
}

// seat is a running job's place in the roster.
type seat struct {
	// evict makes the job save its progress and hand itself back.
	evict   context.CancelFunc
	evicted bool
	left    chan struct{}
}

func newRoster(slots int) *roster { return &roster{slots: slots, allowed: slots} }

// capacity is the most requests that the worker should hold now.
func (r *roster) capacity() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.suspect != nil {
		return 0
	}
	return r.allowed
}

// enter seats a job, or returns nil if there is no room. For one that must run
// alone it evicts all others, and returns when they have left.
func (r *roster) enter(alone bool, evict context.CancelFunc) *seat {
	r.mu.Lock()
	if r.suspect != nil || !alone && len(r.seats) >= r.allowed {
		r.mu.Unlock()
		return nil
	}
	s := &seat{evict: evict, left: make(chan struct{})}
	var others []*seat
	if alone {
		r.suspect, others = s, slices.Clone(r.seats)
		r.evictBeyond(0)
	}
	r.seats = append(r.seats, s)
	r.mu.Unlock()
	for _, other := range others {
		<-other.left
	}
	return s
}

// trust lets other jobs run beside one that has made progress.
func (r *roster) trust(s *seat) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.suspect == s {
		r.suspect = nil
	}
}

func (r *roster) leave(s *seat) {
	r.trust(s)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seats = slices.DeleteFunc(r.seats, func(other *seat) bool { return other == s })
	r.departures++
	close(s.left)
}

// evictBeyond keeps the oldest jobs, so that some job always gets to its end.
func (r *roster) evictBeyond(keep int) {
	for _, s := range r.seats[min(keep, len(r.seats)):] {
		s.evicted = true
		s.evict()
	}
}

// census says how many jobs run, whether one of them is on its way out, and how many have left so far.
func (r *roster) census() (running int, evicting bool, departures int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.seats), slices.ContainsFunc(r.seats, func(s *seat) bool { return s.evicted }), r.departures
}

// allow changes how many jobs may run, and evicts the rest. One always may.
func (r *roster) allow(change func(allowed int) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allowed = min(max(change(r.allowed), 1), r.slots)
	if r.suspect == nil {
		r.evictBeyond(r.allowed)
	}
}
