package discovery

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/robots"
	"github.com/mapstage/mapstage/discovery/weburl"
)

// MaxCrawlDelay is the longest Crawl-delay under which pages are still fetched.
const MaxCrawlDelay = 60 * time.Second

// An origin is the start's, or one that may belong with it: a twin or a subdomain.
type origin struct {
	name               string
	scheme, host, port string

	robotsOnce sync.Once
	rules      *robots.Rules // nil allows all
	declares   []string      // sitemaps
	robotsErr  error
	robotsCut  bool
	closed     bool // robots.txt lets no page be fetched

	rootOnce   sync.Once
	rootTarget string // where / redirects

	meetOnce sync.Once
	verdict  verdict // under run.mu
	guesses  []*sitemapFile
}

type verdict int

const (
	undecided verdict = iota
	inScope
	standsForHome // a twin that redirects to the home origin
	outOfScope
)

func newOrigin(name string) *origin {
	o := &origin{name: name}
	o.scheme, o.host, o.port = weburl.SplitOrigin(name)
	return o
}

func (o *origin) bareHost() string { return strings.TrimPrefix(o.host, "www.") }

// below reports whether o's host is site's, less a leading www, or one below that.
func (o *origin) below(site *origin) bool {
	return o.bareHost() == site.bareHost() ||
		strings.HasSuffix(o.host, "."+site.bareHost()) && net.ParseIP(site.host) == nil
}

// twinOf reports whether o differs from home only by a leading www, or by the
// scheme where both are on their usual port.
func (o *origin) twinOf(home *origin) bool {
	return o != home && o.bareHost() == home.bareHost() && o.port == home.port && (o.scheme == home.scheme || o.port == "")
}

func (r *run) isSubdomain(o *origin) bool {
	return r.request.IncludeSubdomains && o.scheme == r.home.scheme && o.port == r.home.port && o.below(r.typed)
}

// originNamed returns the one origin of that name. It needs mu.
func (r *run) originNamed(name string) *origin {
	if r.origins[name] == nil {
		name = strings.Clone(name)
		r.origins[name] = newOrigin(name)
	}
	return r.origins[name]
}

// relative returns the origin of that name if it may belong with home, or else nil. It needs mu.
func (r *run) relative(name string) *origin {
	if name == r.home.name {
		return r.home
	}
	if !strings.Contains(name, r.typed.bareHost()) {
		return nil
	}
	if o := newOrigin(name); !o.twinOf(r.home) && !r.isSubdomain(o) {
		return nil
	}
	return r.originNamed(name)
}

func (r *run) relativeOf(url string) *origin {
	name, _ := weburl.Split(url)
	if name == r.home.name {
		return r.home
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.relative(name)
}

// meetAll gives each origin its verdict, unless the run is halted first.
func (r *run) meetAll(origins map[*origin]bool) {
	var group errgroup.Group
	group.SetLimit(r.width)
	for o := range origins {
		group.Go(func() error {
			r.meet(o)
			return nil
		})
	}
	_ = group.Wait()
}

func (r *run) meet(o *origin) {
	o.meetOnce.Do(func() {
		verdict := outOfScope
		if o.twinOf(r.home) && r.leadsHome(o) {
			verdict = standsForHome
		} else if r.isSubdomain(o) {
			verdict = inScope
			r.readRobots(o)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.ctx.Err() != nil {
			return
		}
		if o.verdict = verdict; verdict == inScope {
			r.enter(o)
		}
	})
}

// enter takes an origin into scope, once its robots.txt is read. It needs mu.
func (r *run) enter(o *origin) {
	file := o.name + "/robots.txt"
	switch {
	case o.closed:
		r.noteGap(GapRobots, file)
	case o.robotsErr != nil && *r.request.UseSitemap: // ignored, but it may declare sitemaps
		r.noteGap(GapSitemapFailed, file)
	case o.robotsCut:
		r.noteGap(GapTooLarge, file)
	}
	// A resumed map may find the rules, or the operator's respect for them, changed.
	for _, n := range r.wasDisallowed {
		if name, path := weburl.Split(r.url(n)); name == o.name && !o.closed && o.rules.Allows(path) {
			r.ruled(n, false)
			r.consider(n)
		}
	}
	r.wantSitemapsOf(o)
}

// readRobots reads an origin's robots.txt, the first time that it is called.
func (r *run) readRobots(o *origin) {
	o.robotsOnce.Do(func() {
		body, cut, err := r.session.Robots(r.ctx, o.name, robots.MaxSize)
		r.mu.Lock()
		if stored, resumed := r.robots[o.name]; err != nil && resumed {
			body, err = stored, nil // RFC 9309 allows a cached copy when there is no other
		} else if err == nil && (!resumed || string(stored) != string(body)) {
			r.gotRobots(o.name, body)
		}
		r.mu.Unlock()

		rules := robots.Parse(body, robots.Token(r.mapper.Client.UserAgent()))
		o.declares, o.robotsErr, o.robotsCut = rules.Sitemaps, err, cut
		if r.mapper.IgnoreRobots {
			return
		}
		o.rules, o.closed = rules, err != nil || rules.CrawlDelay > MaxCrawlDelay
		if !o.closed && rules.CrawlDelay > 0 {
			r.session.SetCrawlDelay(o.name, rules.CrawlDelay)
		}
	})
}

// robotsFailure says how the start origin's robots.txt fails the map, if it does.
func (r *run) robotsFailure(o *origin) *Error {
	if o.robotsErr == nil {
		return nil
	}
	file := o.name + "/robots.txt"
	status, answered := errors.AsType[*fetch.StatusError](o.robotsErr)
	switch {
	case !answered:
		return noAnswer(file, o.robotsErr)
	case r.mapper.IgnoreRobots:
		return nil
	}
	return &Error{Code: CodeRobotsUnavailable, Retryable: true, Message: fmt.Sprintf(
		"%s answered with status %d, so nothing may be fetched: try again later, or on a site of your own use --respect-robots-txt=false",
		file, status.Status)}
}
