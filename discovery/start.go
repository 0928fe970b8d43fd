package discovery

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/weburl"
)

// maxRedirects is the longest chain that is followed, as in a browser.
const maxRedirects = 20

// start is a run's first task, and its only one until the scope is known.
func (r *run) start() {
	if len(r.roots) > 0 {
		r.resume()
		return
	}
	chain, home, failure := r.followStart()
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.ctx.Err() != nil && (r.stop == "" || home == nil):
	case home == nil:
		r.failure = failure
	default:
		r.settle(home)
		r.plant(chain, failure)
	}
}

// followStart follows the start URL's redirects, reading each origin's
// robots.txt first. With no home, the failure is final. With one, it is the
// start page's, and a sitemap may yet save the map.
func (r *run) followStart() (chain []*page, home *origin, failure *Error) {
	url := string(r.params.Drop([]byte(r.request.URL)))
	for asked := map[string]int{}; ; {
		name, path := weburl.Split(url)
		o := r.originNamed(name)
		if o.bareHost() != r.typed.bareHost() && (!r.request.IncludeSubdomains || !o.below(r.typed)) {
			return nil, nil, offsite(r.request.URL, url)
		}
		if o.scheme == "https" {
			r.session.Secure()
		}
		r.readRobots(o)
		if failure := r.robotsFailure(o); failure != nil {
			return nil, nil, failure
		}
		var p *page
		if !r.tooDeep(0) && !o.closed && o.rules.Allows(path) {
			p = r.fetchPage(o, fetch.Request{URL: url})
		}
		if p == nil {
			return append(chain, &page{url: url, unfetched: true}), o, nil
		}
		chain = append(chain, p)
		if path == "/" {
			o.rootOnce.Do(func() { o.rootTarget = p.target })
		}
		asked[url]++
		switch {
		case p.location == "":
			return chain, o, startFailure(p)
		case p.target == "":
			return nil, nil, offsite(r.request.URL, p.location)
		// Coming back once may be a bounce that sets a cookie.
		case len(chain) > maxRedirects || asked[p.target] > 1 || asked[p.target] == 1 && !slices.ContainsFunc(chain, setsCookie):
			return chain, o, &Error{Code: CodeUnreachable, Message: r.request.URL + ": its redirects never end"}
		}
		url = p.target
	}
}

func setsCookie(p *page) bool { return p.setsCookie }

func offsite(from, to string) *Error {
	return &Error{Code: CodeOffsiteRedirect, Message: fmt.Sprintf(
		"%s redirects to %s, which is another site: if that is the one you mean, map it", from, clip(to, maxTextSize))}
}

func startFailure(p *page) *Error {
	switch {
	case p.status >= http.StatusBadRequest:
		failure := &Error{
			Code: CodeUnreachable, Retryable: fetch.RetryableStatus(p.status),
			Message: fmt.Sprintf("%s answered with status %d, and no sitemap gave a URL: check the address", p.url, p.status),
		}
		if p.status == http.StatusUnauthorized || p.status == http.StatusForbidden || p.status == http.StatusTooManyRequests {
			failure.Code, failure.Message = CodeBlocked, fmt.Sprintf(
				"%s refused with status %d, and no sitemap gave a URL: lower --rate, send credentials in a header, or ask its owner to admit your --user-agent",
				p.url, p.status)
		}
		return failure
	case p.status == 0:
		return noAnswer(p.url, p.err)
	}
	return nil
}

func noAnswer(url string, err error) *Error {
	failure := &Error{Code: CodeUnreachable, Message: fmt.Sprintf("%s: %v", url, err), Retryable: fetch.Retryable(err)}
	if errors.Is(err, fetch.ErrForbiddenAddress) {
		failure.Code = CodeForbiddenAddress
	} else if errors.Is(err, fetch.ErrBlocked) {
		failure.Code, failure.Retryable = CodeBlocked, true
	}
	return failure
}

// settle makes an origin the home of the map.
func (r *run) settle(home *origin) {
	r.home, home.verdict = home, inScope
	home.meetOnce.Do(func() {})
	r.width = r.mapper.Client.Concurrency(home.name)
	if r.request.IncludeSubdomains {
		r.width *= subdomainWidth
	}
}

// plant makes roots of the start URL and its redirects, where in scope. They
// are fetched whatever the filters say.
func (r *run) plant(chain []*page, failure *Error) {
	var roots []id
	answers := map[id]*page{}
	for _, p := range chain {
		name, path := weburl.Split(p.url)
		o := r.relative(name)
		if o == nil || o != r.home && (o.twinOf(r.home) || !r.isSubdomain(o)) {
			continue
		}
		n := r.find(p.url)
		if n == none {
			kind := min(r.filter.kindOf(p.url, path), kindUnlisted)
			n = r.found([]byte(p.url), node{kind: kind, disallowed: !o.rules.Allows(path), ref: none})
		}
		if answers[n] == nil {
			roots = append(roots, n)
		}
		answers[n] = p
	}
	r.started(r.home.name, roots, failure)
	r.keepPreviousIfAlike()
	r.failure = failure
	r.listRoots()
	r.enter(r.home)
	for _, n := range roots {
		r.node(n).queued, r.node(n).crossed = true, true
	}
	for _, n := range roots {
		p := answers[n]
		if p.unfetched {
			if r.home.closed {
				r.passed[n] = GapRobots
			}
			continue
		}
		r.spent++
		if undecided := r.keep(n, p); len(undecided) > 0 {
			r.spawn(func() {
				r.meetAll(undecided)
				r.keepWhole(n, p)
			})
		}
	}
	r.meetRootOrigins()
}

// meetRootOrigins enters the subdomains that the start URL passed through.
func (r *run) meetRootOrigins() {
	for _, root := range r.roots {
		if name, _ := weburl.Split(r.url(root)); name != r.home.name {
			o := r.originNamed(name)
			r.spawn(func() { r.meet(o) })
		}
	}
}

func (r *run) listRoots() {
	for i, root := range r.roots {
		l := listing{node: root, parent: none, word: none, source: rootSource(i)}
		if i > 0 {
			l.parent = r.roots[i-1]
		}
		r.list(l)
	}
}
