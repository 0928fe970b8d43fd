package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// addressShare is how many hosts' worth of requests one IP address may get.
const addressShare = 5

// destination says where the connections for an origin go.
type destination struct {
	host, port string
	named      bool     // the operator named the host in a connect-to rule
	proxy      *url.URL // nil for a direct connection
}

func (c *Client) destinationOf(o origin) destination {
	rule := c.connectTo.match(o)
	d := destination{host: cmp.Or(rule.toHost, o.host), port: cmp.Or(rule.toPort, o.port), named: rule.toHost != ""}
	if rule == (connectRule{}) {
		// Its one error is for HTTP_PROXY under CGI, where ignoring it is right.
		d.proxy, _ = c.proxy(&url.URL{Scheme: o.scheme, Host: o.authority})
	}
	return d
}

// newTransport returns the connection pool of one origin. Because no pool
// serves two origins, or two guards, a connection that was allowed for one can
// never carry a request of another.
func (c *Client) newTransport(d destination, g *guard, concurrency int) *http.Transport {
	dialer := &net.Dialer{Timeout: c.config.StallTimeout, Resolver: c.config.resolver}
	transport := &http.Transport{
		TLSClientConfig:        c.tls.Clone(),
		TLSHandshakeTimeout:    c.config.StallTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 4 * time.Second},
		DisableCompression:     true, // decode does it, faster and for more encodings
		MaxIdleConnsPerHost:    concurrency,
		IdleConnTimeout:        20 * time.Second,
		MaxResponseHeaderBytes: 512 << 10,
		ReadBufferSize:         16 << 10,
	}
	if d.proxy != nil {
		// The proxy is the operator's and may be private. vet checks the target.
		transport.Proxy = http.ProxyURL(d.proxy)
		transport.OnProxyConnectResponse = checkTunnel
		transport.DialContext = dialer.DialContext
		return transport
	}
	if !d.named {
		dialer.Control = g.control
	}
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return dialer.DialContext(ctx, network, net.JoinHostPort(d.host, d.port))
	}
	return transport
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
	if answer.StatusCode == http.StatusOK {
		return nil
	}
	return &failure{
		result:    ResultConnection,
		message:   fmt.Sprintf("the proxy answered with status %d; check HTTPS_PROXY", answer.StatusCode),
		retryable: RetryableStatus(answer.StatusCode),
	}
}

// locate looks up the route's host before its first request, where something
// depends on the answer: trust in a typed address, the guard behind a proxy, or
// the rate of an IP address. The caller holds the route's gate.
func (r *route) locate(ctx context.Context) error {
	s := r.session
	typed := s.config.TrustStart && r.origin.host == s.start.host && !r.destination.named
	// A host that the operator allows more than the general rate lifts the cap of its address with it.
	addressInterval := min(intervalOf(s.client.config.Rate), r.interval) / addressShare
	proxied := r.destination.proxy != nil
	if !typed && !proxied && addressInterval == 0 {
		return nil
	}

	addrs, err := s.client.lookup(ctx, r.destination.host)
	switch {
	case err == nil:
	case !proxied || ctx.Err() != nil:
		return describe(err)
	case !typed && isLocalName(r.origin.host):
		return forbidden(r.origin.host)
	default:
		return nil // in some networks only the proxy can resolve outside names
	}
	if typed {
		s.guard.typed.CompareAndSwap(nil, &addrs)
	}
	if proxied {
		if err := s.guard.vet(addrs); err != nil {
			return err
		}
	}
	if addressInterval > 0 {
		address := s.hold("address " + slices.MinFunc(addrs, netip.Addr.Compare).String())
		r.shares = append(r.shares, share{host: address, interval: addressInterval})
	}
	return nil
}

func (c *Client) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.StallTimeout)
	defer cancel()
	addrs, err := c.config.resolver.LookupNetIP(ctx, "ip", host)
	for i, addr := range addrs {
		addrs[i] = plain(addr)
	}
	return addrs, err
}
