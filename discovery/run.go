package discovery

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/weburl"
)

// subdomainWidth is how many hosts' worth of requests a run with subdomains
// may have in flight. The client still holds each host to its own share.
const subdomainWidth = 4

// A run is one process's work on a map. Its goroutines fetch and parse side
// by side, and take mu to add what they learnt to the State.
type run struct {
	mapper   *Mapper
	options  Options
	session  *fetch.Session
	filter   filter
	params   *weburl.Params
	typed    *origin         // of the request's URL
	ctx      context.Context // ends with the fetching
	cancel   context.CancelFunc
	bigPages chan struct{} // a place for each big page in memory
	pending  chan struct{} // asks for a delivery
	done     chan struct{} // closed when the last goroutine has ended

	mu sync.Mutex
	*State
	clock         clock
	home          *origin // nil until the start URL's redirects have ended
	origins       map[string]*origin
	prefetched    map[string]*page // answers that were fetched for another purpose
	arrival       sync.Cond        // a page is no longer being fetched
	frontier      frontier
	traps         traps
	sitemaps      sitemapQueue
	previous      *State
	passed        map[id]GapReason // pages left unread, and why
	bounced       map[id]bool      // redirects that were asked again, with a cookie
	wasDisallowed []id             // when the run resumed
	wordCache     wordCache
	stamp         int32

	width   int // most goroutines
	active  int
	spent   int                // pages counted against maxPages
	stop    GapReason          // why the run was halted
	full    map[GapReason]bool // the caps on URLs that it reached
	failure *Error             // while set, nothing is listed

	delivery
}

func newRun(ctx context.Context, m *Mapper, request Request, options Options) *run {
	r := &run{
		mapper: m, options: options, State: options.Resume, previous: options.Previous,
		params:   weburl.NewParams(request.IgnoreParams),
		filter:   newFilter(request),
		bigPages: make(chan struct{}, maxBigPages), pending: make(chan struct{}, 1), done: make(chan struct{}),
		origins: map[string]*origin{}, prefetched: map[string]*page{}, passed: map[id]GapReason{}, bounced: map[id]bool{},
		full: map[GapReason]bool{},
	}
	typed, _ := weburl.Split(request.URL)
	r.typed, r.drained.L, r.arrival.L = newOrigin(typed), &r.mu, &r.mu
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.session = m.Client.NewSession(fetch.SessionConfig{
		StartURL: request.URL, Header: options.Header, TrustStart: options.TrustStart, Subdomains: request.IncludeSubdomains,
	})

	resumed := r.State != nil && r.Begun()
	if !resumed {
		r.State = new(State)
	}
	if options.OnEvents != nil {
		r.log = new(encoder)
	}
	if resumed {
		r.delivered = options.Delivered
	} else {
		r.began(beginning{Request: request, StartedAt: timestamp(), Notes: options.Notes})
	}
	r.spent = len(r.visits)
	r.keepPreviousIfAlike()

	limit := m.MaxTime
	if request.Timeout != nil && (limit == 0 || time.Duration(*request.Timeout)*time.Millisecond < limit) {
		limit = time.Duration(*request.Timeout) * time.Millisecond
	}
	r.clock = startClock(r.elapsed, limit, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.halt(GapTimeout)
	})
	return r
}

func (r *run) close() {
	r.clock.pause()
	r.cancel()
	r.session.Close()
	r.log = nil
}

// halt stops the fetching. What is left unread is put down to the reason.
func (r *run) halt(reason GapReason) {
	r.stop = cmp.Or(r.stop, reason)
	r.cancel()
}

// spawn starts a goroutine on a task, and then on whatever else is waiting.
// No goroutine waits for work: whoever finds some spawns more.
func (r *run) spawn(task func()) {
	r.active++
	go func() {
		for task != nil {
			task()
			r.mu.Lock()
			r.awaitDelivery()
			if task = r.next(); task != nil {
				r.fill()
			} else if r.active--; r.active == 0 {
				r.clock.pause()
				close(r.done)
			}
			r.mu.Unlock()
		}
	}()
}

// fill puts idle capacity to work.
func (r *run) fill() {
	for r.active < r.width {
		task := r.next()
		if task == nil {
			return
		}
		r.spawn(task)
	}
}

// next returns the next thing to fetch. Sitemaps go first: they give the most
// URLs for a request.
func (r *run) next() func() {
	if r.home == nil || r.ctx.Err() != nil {
		return nil
	}
	if file := r.sitemaps.pop(); file != nil {
		return func() { r.readSitemap(file) }
	}
	for *r.request.MaxPages == 0 || r.spent < *r.request.MaxPages {
		n := r.frontier.pop()
		if n == none {
			break
		}
		if reason := r.whyNotFetch(n); reason != "" {
			r.passed[n], r.node(n).queued = reason, false // a better route may yet turn up
			continue
		}
		r.spent++
		url := r.url(n)
		return func() { r.visit(n, url) }
	}
	return nil
}

// end closes the log, after the last goroutine.
func (r *run) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.home == nil && r.failure == nil {
		r.failure = &Error{Code: CodeUnreachable, Message: "timeout: no answer to robots.txt within the map's time", Retryable: true}
	}
	summary := r.summarize(r.gaps(cmp.Or(r.stop, GapMaxPages), r.passed))
	if r.failure != nil {
		summary.OK, summary.Error, summary.Coverage, summary.Gaps = false, r.failure, Partial, []Gap{}
	} else {
		r.compareWithPrevious(summary)
	}
	r.ended(summary)
}
