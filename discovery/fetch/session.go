package fetch

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// SessionConfig describes one run. The zero value works.
type SessionConfig struct {
	// StartURL is the normalised URL that the other fields refer to.
	StartURL string
	// Header goes to the start host and its www twin, and over http only if the
	// start URL is http.
	Header http.Header
	// TrustStart allows the start host's address even if it is private. It is
	// for a URL that the operator typed.
	TrustStart bool
	// Subdomains makes the hosts below the start host share its rate.
	Subdomains bool
}

// Session is one run's use of a [Client]: its cookies, and the hosts that have
// blocked it. It remembers each host that it met until it is closed. It is safe
// for concurrent use.
type Session struct {
	client  *Client
	config  SessionConfig
	start   origin
	guard   *guard
	cookies cookieJar

	mu        sync.Mutex
	secure    bool
	routes    map[string]*route // by origin
	standings map[*host]*standing
}

// standing is how a host has been treating a session.
type standing struct {
	served   atomic.Int64 // answers that were no refusal
	refusals atomic.Int32 // in a row
	blocked  atomic.Pointer[failure]
}

// route is all that a session has worked out about one origin.
type route struct {
	session     *Session
	origin      origin
	destination destination
	host        *host
	standing    *standing
	transport   *http.Transport
	header      http.Header // shared by requests, so never changed
	concurrency int
	interval    time.Duration
	crawlDelay  atomic.Int64

	gate    gate // guards the fields below
	located bool
	shares  []share
}

// NewSession starts a session. The caller must close it.
func (c *Client) NewSession(config SessionConfig) *Session {
	s := &Session{
		client:    c,
		config:    config,
		guard:     &guard{allowed: c.config.AllowNetworks},
		routes:    map[string]*route{},
		standings: map[*host]*standing{},
	}
	if config.StartURL != "" {
		start, _ := weburl.Split(config.StartURL)
		s.start = parseOrigin(start)
	}
	return s
}

// Close closes the connections that no other session uses. Call it once every
// Get has returned.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.config.TrustStart {
		for _, r := range s.routes {
			r.transport.CloseIdleConnections()
		}
	}
	for h := range s.standings {
		s.client.hosts.release(h)
	}
	clear(s.routes)
	clear(s.standings)
}

// SetCrawlDelay keeps this session's requests to an origin at least d away from
// any other request to that host.
func (s *Session) SetCrawlDelay(origin string, d time.Duration) {
	s.route(origin).crawlDelay.Store(int64(d))
}

// Secure tells a session that began on http that its site has moved to https.
// The Header then goes over http no more. No Get may be under way.
func (s *Session) Secure() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secure = true
	for _, r := range s.routes {
		r.header = s.headerFor(r.origin)
	}
}

func (s *Session) route(originText string) *route {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.routes[originText]
	if r == nil {
		originText = strings.Clone(originText) // it may be part of a large string
		r = s.newRoute(originText)
		s.routes[originText] = r
	}
	return r
}

func (s *Session) newRoute(originText string) *route {
	c, o := s.client, parseOrigin(originText)
	r := &route{
		session:     s,
		origin:      o,
		destination: c.destinationOf(o),
		host:        s.holdLocked(o.host),
		header:      s.headerFor(o),
		concurrency: c.Concurrency(originText),
		interval:    c.interval(o),
		gate:        newGate(),
	}
	r.standing = s.standings[r.host]

	newTransport := func() *http.Transport { return c.newTransport(r.destination, s.guard, r.concurrency) }
	if s.config.TrustStart {
		r.transport = newTransport() // its guard allows more than other sessions'
	} else {
		r.transport = r.host.transport(o, newTransport)
	}

	if domain := withoutWWW(s.start.host); s.config.Subdomains && strings.HasSuffix(o.host, "."+domain) {
		if interval := c.interval(s.start); interval > 0 {
			r.shares = []share{{s.holdLocked(domain), interval, true}}
		}
	}
	return r
}

// hold returns the named host, and keeps it until the session is closed.
func (s *Session) hold(name string) *host {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holdLocked(name)
}

func (s *Session) holdLocked(name string) *host {
	if h := s.client.hosts.find(name); s.standings[h] != nil {
		return h
	}
	h := s.client.hosts.hold(name)
	s.standings[h] = &standing{}
	return h
}

func (s *Session) headerFor(o origin) http.Header {
	header := http.Header{
		"User-Agent":      {s.client.config.UserAgent},
		"Accept":          {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		"Accept-Encoding": {"gzip, zstd"},
	}
	for name, value := range s.client.settings.of(o).Headers {
		header.Set(name, value)
	}
	downgrade := (s.secure || s.start.scheme == "https") && o.scheme == "http"
	if withoutWWW(o.host) == withoutWWW(s.start.host) && !downgrade {
		for name, values := range s.config.Header {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
	return header
}

func withoutWWW(host string) string { return strings.TrimPrefix(host, "www.") }
