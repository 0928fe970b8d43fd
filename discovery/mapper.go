package discovery

import (
	"context"
	"net/http"
	"time"

	"github.com/mapstage/mapstage/discovery/fetch"
)

// The defaults of an operator's settings.
const (
	DefaultRate    = 40
	DefaultMaxURLs = 10_000_000
)

// Mapper makes maps. Any number may run at once, and share its Client's
// connections and politeness.
type Mapper struct {
	// Client is required.
	Client *fetch.Client
	// IgnoreRobots fetches what robots.txt disallows. Its sitemaps are still read.
	IgnoreRobots bool
	// MaxURLs is the most URLs in scope that a map may hold. Default: DefaultMaxURLs.
	MaxURLs int
	// MaxTime is the most running time that a request may have. Default: none.
	MaxTime time.Duration
}

// Options are the parts of a run that do not come from its request.
//
// The On functions are called from the goroutine that called Run, a few times
// a second and whenever much is pending. Their slices are good only during
// the call. A slow one slows the run, and an error ends it.
type Options struct {
	// Header is sent to the start host and its www twin, and never stored.
	Header http.Header
	// TrustStart allows the start URL's own address even if it is not public.
	TrustStart bool

	// Resume is the fold of this map's events so far. The run changes it.
	Resume *State
	// Delivered is how many of Resume's URLs are not to go to OnURLs again.
	Delivered int
	// Previous is an earlier map of the site, which has ended. Pass it again on resuming.
	Previous *State
	// Notes go into the result, to say why there is no Previous.
	Notes []string

	// OnEvents gets the next whole events of the log.
	OnEvents func(events []byte) error
	// OnURLs gets newly listed URLs, after the events that hold them.
	OnURLs func(records []Record) error
	// OnProgress gets the counts. In its last call, the frontier is empty.
	OnProgress func(Progress)
}

// Map maps a site with the default settings, as the map command does. If the
// map fails, the error is the result's *Error. If ctx is cancelled, the result
// holds what was found by then.
func Map(ctx context.Context, request Request) (*Result, error) {
	client, err := fetch.New(fetch.Config{Rate: DefaultRate})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	state, err := (&Mapper{Client: client}).Run(ctx, request, Options{TrustStart: true})
	if state == nil {
		return nil, err
	}
	if err != nil {
		state.Cancel(-1)
	} else if failure := state.summary.Error; failure != nil {
		err = failure
	}
	return state.Result(), err
}

// Run maps a site. A map that fails is no error here: its Summary says why,
// and it has listed no URL.
//
// If ctx is cancelled, Run hands out what is pending and returns the
// unfinished State with ctx's error. For an invalid request it returns nil and
// an *Error.
func (m *Mapper) Run(ctx context.Context, request Request, options Options) (*State, error) {
	request, err := request.Normalize()
	if err != nil {
		return nil, err
	}
	r := newRun(ctx, m, request, options)
	defer r.close()
	if !r.Ended() {
		r.mu.Lock()
		r.spawn(r.start)
		r.mu.Unlock()
		if err := r.deliverWhileRunning(); err != nil {
			return r.State, err
		}
		if err = ctx.Err(); err == nil {
			r.end()
		}
	}
	if err := r.deliver(); err != nil {
		return r.State, err
	}
	return r.State, err
}
