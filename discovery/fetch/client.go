// Package fetch makes polite HTTP requests that are safe to aim at addresses
// chosen by strangers.
//
// A process has one [Client], which keeps each host's rate, concurrency, pauses
// and connections. Each run opens a [Session], which has the cookies, and calls
// [Session.Get]. Get waits for the host's turn, dials only public addresses,
// retries passing faults, unpacks the body and gives up on one that stalls. It
// follows no redirect: the caller decides what is in scope.
package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http/httpproxy"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// Config holds the operator's settings. The zero value works.
type Config struct {
	// UserAgent defaults to "mapstage".
	UserAgent string
	// Concurrency is the most requests in flight to one host. The default is 8.
	Concurrency int
	// Rate is the most requests a second to one host; 0 means no cap. One IP
	// address gets at most five times as many.
	Rate float64
	// Hosts has the settings of single hosts. A key is a host name with an
	// optional port, and starts with "http://" if its headers may travel
	// unencrypted.
	Hosts map[string]Host
	// ConnectTo holds rules in curl's form HOST:PORT:ADDR:PORT. The first that
	// matches decides where a connection goes. An ADDR may be private.
	ConnectTo []string
	// AllowNetworks may be dialled although they are not public.
	AllowNetworks []netip.Prefix
	// RootCAs defaults to the system's.
	RootCAs *x509.CertPool
	// Budget shares rates and pauses with other processes. The default is none.
	Budget Budget
	// Observe, if set, is told of every try that was not cancelled.
	Observe func(result Result, took time.Duration)
	// RetryDelay is the wait before the first retry, and doubles for each
	// further one. The default is 200 ms.
	RetryDelay time.Duration
	// StallTimeout is how long a server may stay silent. The default is 15 s.
	StallTimeout time.Duration

	resolver *net.Resolver // nil is the system's; tests bring their own
}

// Budget is the rate that a fleet of processes shares. Its methods are called
// concurrently, but Wait by one goroutine at a time for any one host.
type Budget interface {
	// Wait returns when this process may send host one request, such that the
	// fleet's requests are interval apart. It fails only if ctx ends.
	Wait(ctx context.Context, host string, interval time.Duration) error
	// Pause asks the fleet to leave host alone until the given time, which is
	// at most [MaxPause] away.
	Pause(host string, until time.Time)
	// PausedUntil gives the end of the latest pause. It is called for every
	// request, and must not block.
	PausedUntil(host string) time.Time
}

// Client holds what all sessions share. It is safe for concurrent use.
type Client struct {
	config    Config
	settings  hostSettings
	connectTo connectRules
	proxy     func(*url.URL) (*url.URL, error)
	tls       *tls.Config
	hosts     hostTable
}

// New checks the settings and returns a Client. It reads HTTP_PROXY,
// HTTPS_PROXY and NO_PROXY from the environment.
func New(config Config) (*Client, error) {
	config.UserAgent = cmp.Or(config.UserAgent, "mapstage")
	config.Concurrency = cmp.Or(config.Concurrency, 8)
	config.RetryDelay = cmp.Or(config.RetryDelay, 200*time.Millisecond)
	config.StallTimeout = cmp.Or(config.StallTimeout, 15*time.Second)
	if !httpguts.ValidHeaderFieldValue(config.UserAgent) {
		return nil, errors.New("the user agent must be one line of text")
	}
	if err := checkLimits(config.Rate, config.Concurrency); err != nil {
		return nil, err
	}
	settings, err := parseHosts(config.Hosts)
	if err != nil {
		return nil, err
	}
	connectTo, err := parseConnectRules(config.ConnectTo)
	if err != nil {
		return nil, err
	}
	return &Client{
		config:    config,
		settings:  settings,
		connectTo: connectTo,
		proxy:     httpproxy.FromEnvironment().ProxyFunc(),
		tls:       &tls.Config{RootCAs: config.RootCAs, ClientSessionCache: tls.NewLRUClientSessionCache(256)},
		hosts:     hostTable{byName: map[string]*host{}},
	}, nil
}

// Close closes the idle connections. Close the sessions first.
func (c *Client) Close() { c.hosts.closeIdleConnections() }

// UserAgent returns the User-Agent header that the client sends.
func (c *Client) UserAgent() string { return c.config.UserAgent }

// Concurrency returns the most requests that may be in flight to an origin.
func (c *Client) Concurrency(origin string) int {
	return cmp.Or(c.settings.of(parseOrigin(origin)).Concurrency, c.config.Concurrency)
}

// Backlog estimates how long a new request for a normalised URL would now wait
// for its turn.
func (c *Client) Backlog(url string) time.Duration {
	text, _ := weburl.Split(url)
	o := parseOrigin(text)
	var backlog time.Duration
	if h := c.hosts.find(o.host); h != nil {
		backlog = h.backlog()
	}
	if c.config.Budget != nil {
		backlog = max(backlog, time.Until(c.config.Budget.PausedUntil(o.host)))
	}
	return backlog
}

// interval is the time between two requests that an origin's rate asks for.
func (c *Client) interval(o origin) time.Duration {
	if rate := c.settings.of(o).Rate; rate != nil {
		return intervalOf(*rate)
	}
	return intervalOf(c.config.Rate)
}

func intervalOf(rate float64) time.Duration {
	if rate == 0 {
		return 0
	}
	return time.Duration(min(1/rate, MaxPause.Seconds()) * float64(time.Second))
}
