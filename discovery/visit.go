package discovery

import (
	"context"
	"slices"
	"time"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// twinPatience bounds the wait for a twin: a firewall often swallows port 80.
const twinPatience = 10 * time.Second

// visit is the task of reading one page.
func (r *run) visit(n id, url string) {
	o := r.relativeOf(url)
	r.meet(o)
	_, path := weburl.Split(url)

	r.mu.Lock()
	p := r.prefetched[url]
	delete(r.prefetched, url)
	switch {
	case r.ctx.Err() != nil:
		r.mu.Unlock()
		return
	case o.closed:
		r.pass(n, GapRobots)
		r.mu.Unlock()
		return
	case !o.rules.Allows(path):
		r.barred(n)
		r.spent--
		r.mu.Unlock()
		return
	case p == nil:
		p = r.pageFromSitemapFile(url)
	}
	r.mu.Unlock()

	if p == nil {
		p = r.fetchPage(r.ctx, url)
	}
	if p != nil {
		r.keepWhole(n, p)
	}
}

// pass leaves a page unread after all. It needs mu.
func (r *run) pass(n id, reason GapReason) {
	r.passed[n] = reason
	r.spent--
}

// askRoot returns where a twin's / redirects, if it does.
func (r *run) askRoot(twin *origin) string {
	ctx, subdomain := r.ctx, r.isSubdomain(twin)
	if subdomain {
		if r.readRobots(twin); twin.closed || !twin.rules.Allows("/") {
			return ""
		}
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, twinPatience)
		defer cancel()
	}
	p := r.fetchPage(ctx, twin.name+"/")
	if p == nil {
		return ""
	}
	if subdomain { // it may be a page of the map too
		r.mu.Lock()
		defer r.mu.Unlock()
		r.prefetched[p.url] = p
	} else {
		p.release()
	}
	return p.target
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
	v.partial = len(undecided) > 0 || r.full == GapTooLarge

	lowered := r.visited(v)
	r.follow(v)
	for _, n := range lowered {
		r.consider(n)
	}
	r.retryCookieBounce(v, p.setsCookie)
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
	to, last := id(none), outlink{}
	for _, l := range p.outlinks {
		if l.start != last.start || l.end != last.end {
			to, last = intern(p.urls.Bytes[l.start:l.end]), l
		}
		if to == none {
			continue
		}
		node, byText := r.node(to), r.node(r.resolve(to)).kind == kindListedByText
		if node.stamp < first {
			r.stamp++
			node.stamp, kept = r.stamp, append(kept, link{to, none})
		}
		text := &kept[node.stamp-first].text
		if *text != none && (!byText || r.filter.matches(r.word(*text))) {
			continue
		}
		r.scratch = p.appendText(r.scratch[:0], int(l.place))
		if byText && r.filter.matches(string(r.scratch)) {
			*text = r.wordFor(r.scratch)
		} else if *text == none {
			*text = r.wordFor(r.scratch[:min(len(r.scratch), maxTextSize)])
		}
	}
	p.workspace.links = kept
	return slices.Clone(kept)
}

// retryCookieBounce asks again for a page whose redirects came back to it
// with a cookie set on the way. It needs mu.
func (r *run) retryCookieBounce(v *visit, setsCookie bool) {
	if v.redirect == none {
		return
	}
	if _, known := r.bounces[v.node]; setsCookie && !known {
		r.bounces[v.node] = true
	}
	var loop []*visit
	for next := v; len(loop) == 0 || next != v; next = r.visitOf(r.resolve(next.redirect)) {
		if next == nil || len(loop) > maxRedirects {
			return
		}
		loop = append(loop, next)
	}
	if len(loop) == 1 || r.failure != nil {
		return // fetchPage or followStart has tried already
	}
	for _, hop := range loop {
		if r.bounces[hop.node] {
			r.bounces[hop.node] = false
			again := *r.visitOf(r.resolve(hop.redirect))
			again.partial = true
			r.visited(&again)
			r.node(again.node).queued = false
			r.spent--
			r.consider(again.node)
		}
	}
}
