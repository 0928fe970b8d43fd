package fetch

import (
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mapstage/mapstage/discovery/wait"
	"github.com/mapstage/mapstage/discovery/weburl"
)

const (
	maxTries = 4
	// maxTimeouts is lower because each costs a whole StallTimeout.
	maxTimeouts = 2
	// maxExtraTries are for a request that a rate limiter turns away while it
	// lets others through: that is bad luck, and no fault of the page.
	maxExtraTries = 6
)

// Request names what to fetch.
type Request struct {
	// URL is normalised (see package weburl), and is sent byte for byte.
	URL string
	// ETag and LastModified, from an earlier answer, make the request conditional.
	ETag, LastModified string
	// Probe gives up at the first timeout, for a server that may well not be there.
	Probe bool
}

// Response is the head of an answer.
type Response struct {
	Status int
	Header http.Header
}

// Get makes one polite request. It follows no redirect, and after a fault that
// may pass it tries up to four times, or ten against a rate limiter.
//
// read, which may be nil, is called for a 2xx answer with the unpacked body.
// After a fault in mid-body it is called again from the start. It may return
// without reading, and a large body is then not downloaded. Its own errors are
// returned, and not retried. Only the time that it spends in the body's Read
// counts as a stall. It holds one of the host's slots, so it must not wait for
// another Get.
//
// An error status is a Response with a nil error. The Response is filled
// whenever the last try had an answer, also with an error. If ctx ends, the
// error is ctx's.
func (s *Session) Get(ctx context.Context, req Request, read func(resp Response, body io.Reader) error) (Response, error) {
	origin, target := weburl.Split(req.URL)
	r := s.route(origin)
	var tries, extraTries, timeouts int
	var served int64 // as of the previous try
	for {
		resp, err := r.try(ctx, req, target, read)
		if err == nil && !RetryableStatus(resp.Status) {
			return resp, nil
		}
		if ctx.Err() != nil {
			return resp, ctx.Err()
		}
		if resultOf(resp.Status, err) == ResultTimeout {
			timeouts++
		}
		if tries > 0 && isOverload(resp.Status) && r.standing.served.Load() > served && extraTries < maxExtraTries {
			extraTries++
		} else {
			tries++
		}
		served = r.standing.served.Load()
		if tries == maxTries || timeouts == maxTimeouts || timeouts > 0 && req.Probe || err != nil && !worthRetrying(err) {
			return resp, err
		}
		// The jitter keeps requests that failed together from returning together.
		delay := s.client.config.RetryDelay << (tries - 1)
		if err := wait.For(ctx, delay+rand.N(delay/4+1)); err != nil {
			return resp, err
		}
	}
}

func worthRetrying(err error) bool {
	return Retryable(err) && !errors.Is(err, ErrBlocked) && !errors.Is(err, errEndless)
}

// try waits for a turn and makes one request.
func (r *route) try(ctx context.Context, req Request, target string, read func(Response, io.Reader) error) (Response, error) {
	if err := r.awaitTurn(ctx); err != nil {
		if !errors.Is(err, ErrBlocked) {
			r.observe(ctx, resultOf(0, err), time.Now())
		}
		return Response{}, err
	}
	defer r.host.freeSlot()
	sent := time.Now()
	resp, err := r.exchange(ctx, req, target, sent, read)
	r.observe(ctx, resultOf(resp.Status, err), sent)
	return resp, err
}

func (r *route) observe(ctx context.Context, result Result, sent time.Time) {
	if observe := r.session.client.config.Observe; observe != nil && ctx.Err() == nil {
		observe(result, time.Since(sent))
	}
}

func (r *route) exchange(
	ctx context.Context, req Request, target string, sent time.Time, read func(Response, io.Reader) error,
) (Response, error) {
	ctx, wire := watch(ctx, r.session.client.config.StallTimeout)
	defer wire.close()
	request := r.newRequest(ctx, req, target)
	answer, err := r.transport.RoundTrip(request) //nolint:bodyclose // wire closes it
	if err != nil {
		return Response{}, wire.explain(err)
	}
	wire.open(answer)

	resp := Response{Status: answer.StatusCode, Header: answer.Header}
	r.session.cookies.store(request.URL, answer)
	if err := r.heed(resp, sent); err != nil {
		return resp, err
	}
	if read == nil || resp.Status/100 != 2 {
		return resp, nil
	}
	if encodings := resp.Header["Content-Encoding"]; len(encodings) == 0 {
		err = read(resp, wire)
	} else {
		err = decode(wire, encodings, func(body io.Reader) error { return read(resp, body) })
	}
	if wire.fault != nil {
		return resp, wire.fault // whatever read made of it
	}
	return resp, err
}

func (r *route) newRequest(ctx context.Context, req Request, target string) *http.Request {
	request := http.Request{Method: http.MethodGet, URL: r.requestURL(target), Header: r.header}
	if names := r.header["Host"]; len(names) > 0 {
		request.Host = names[0]
	}
	cookies := r.session.cookies.header(request.URL)
	if cookies == "" && req.ETag == "" && req.LastModified == "" {
		return request.WithContext(ctx)
	}
	request.Header = maps.Clone(r.header)
	if cookies != "" {
		request.Header.Set("Cookie", strings.Join(slices.Concat(r.header["Cookie"], []string{cookies}), "; "))
	}
	if req.ETag != "" {
		request.Header.Set("If-None-Match", req.ETag)
	}
	if req.LastModified != "" {
		request.Header.Set("If-Modified-Since", req.LastModified)
	}
	return request.WithContext(ctx)
}

// requestURL returns a URL that net/http sends as exactly target. It would
// escape a Path anew, but sends Opaque as it is; Path is there for the cookies.
func (r *route) requestURL(target string) *url.URL {
	path, query, hasQuery := strings.Cut(target, "?")
	u := &url.URL{
		Scheme: r.origin.scheme, Host: r.origin.authority,
		Opaque: path, Path: path, RawQuery: query, ForceQuery: hasQuery,
	}
	absolute := r.destination.proxy != nil && u.Scheme == "http"
	if !absolute && strings.HasPrefix(path, "//") {
		// An Opaque that starts with "//" is taken for a host. RawPath serves if
		// net/url approves of it; if not, the absolute form keeps the bytes.
		u.Opaque, u.RawPath = "", path
		u.Path, _ = url.PathUnescape(path)
		absolute = u.EscapedPath() != path
	}
	if absolute {
		u.Opaque, u.Path = "//"+u.Host+path, path
	}
	return u
}
