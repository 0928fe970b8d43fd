package discovery

import (
	"slices"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/weburl"
)

// visit is the task of reading one page.
func (r *run) visit(n id, url string) {
	o := r.relativeOf(url)
	r.meet(o)
	p, wanted := r.claim(n, o, url)
	if !wanted {
		return
	}
	if p == nil {
		p = r.fetchPage(o, fetch.Request{URL: url})
	}
	if p != nil {
		r.keepWhole(n, p)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.arrived(n)
}

// claim reports whether a page is to be read now, and returns its answer if the run has one already.
func (r *run) claim(n id, o *origin, url string) (p *page, wanted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.awaitSitemapFile(url)
	p = r.prefetched[url]
	delete(r.prefetched, url)
	switch _, path := weburl.Split(url); {
	case r.ctx.Err() != nil:
	case o.closed:
		r.pass(n, GapRobots)
	case !o.rules.Allows(path):
		r.ruled(n, true)
		r.spent--
	case len(r.sitemaps.guessing) > 0 && slices.Contains(usualPaths, path):
		r.sitemaps.held = append(r.sitemaps.held, n)
		r.spent--
	default:
		if p == nil {
			if p = r.pageFromSitemapFile(url); p != nil {
				r.spent-- // sitemaps do not count
			}
		}
		r.node(n).fetching = true
		return p, true
	}
	return nil, false
}

// pass leaves a page unread after all. It needs mu.
func (r *run) pass(n id, reason GapReason) {
	r.passed[n] = reason
	r.spent--
}

// keepWhole adds a page to the map, with the links that must wait for their origin.
func (r *run) keepWhole(n id, p *page) {
	defer p.release()
	for {
		r.mu.Lock()
		undecided := r.keep(n, p)
		r.fill()
		r.mu.Unlock()
		if len(undecided) == 0 || r.ctx.Err() != nil {
			return
		}
		r.meetAll(undecided)
	}
}

// keep adds a page to the map. If it returns origins, the links to them are
// left out, and the page counts as unread until it is kept again. It needs mu.
func (r *run) keep(n id, p *page) (undecided map[*origin]bool) {
	r.arrived(n)
	if p.gap == GapBlocked && p.status == 0 {
		r.pass(n, GapBlocked)
		p.release()
		return nil
	}
	intern := func(url []byte) id {
		to, o := r.intern(url)
		if o != nil && undecided == nil {
			undecided = map[*origin]bool{}
		}
		if o != nil {
			undecided[o] = true
		}
		return to
	}
	v := new(p.visit)
	v.node, v.redirect = n, none
	if p.target != "" {
		v.redirect = intern([]byte(p.target))
	}
	if p.workspace != nil {
		v.links = r.numberLinks(p, intern)
	}
	v.partial = len(undecided) > 0 || r.full[GapTooLarge]

	lowered := r.visited(v)
	r.follow(v) // first, since a page's lineage decides how it is queued
	for _, n := range lowered {
		r.consider(n)
	}
	r.retryCookieBounce(v)
	if len(undecided) == 0 {
		p.release()
	}
	return undecided
}

// numberLinks gives a page's links their ids, and keeps each target once:
// with the first text that it has, or with one that the search matches.
func (r *run) numberLinks(p *page, intern func([]byte) id) []link {
	kept := p.workspace.links[:0]
	first := r.stamp + 1 // a node's stamp, less this, is its place in kept
	for _, l := range p.outlinks {
		if l.url.empty() {
			continue
		}
		to := intern(p.bytes(l.url))
		if to == none {
			continue
		}
		node := r.node(to)
		if node.stamp < first {
			r.stamp++
			node.stamp, kept = r.stamp, append(kept, link{to, none})
		}
		if text := &kept[node.stamp-first].text; *text == none || l.matches {
			*text = r.wordFor(p.bytes(l.text))
		}
	}
	p.workspace.links = kept
	return slices.Clone(kept)
}

// retryCookieBounce asks once more for the pages of a redirect loop in which a
// cookie was set. It needs mu.
func (r *run) retryCookieBounce(v *visit) {
	var loop []*visit
	for next := v; len(loop) == 0 || next != v; next = r.visitOf(r.resolve(next.redirect)) {
		if next == nil || next.redirect == none || r.bounced[next.node] || len(loop) > maxRedirects {
			return
		}
		loop = append(loop, next)
	}
	// fetchPage has tried a loop of one page, and followStart one at the start.
	if len(loop) == 1 || r.failure != nil || !slices.ContainsFunc(loop, func(hop *visit) bool { return hop.setsCookie }) {
		return
	}
	for _, hop := range loop {
		again := *hop
		again.partial, r.bounced[hop.node] = true, true
		r.visited(&again)
		r.node(hop.node).queued = false
		r.spent--
		r.consider(hop.node)
	}
}
