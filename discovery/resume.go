package discovery

import (
	"maps"
	"slices"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/weburl"
)

// resume rebuilds a run's working memory from the State. The log may have
// been cut between any two events, so each stored answer is followed up again.
func (r *run) resume() {
	home := r.originNamed(r.origin)
	if home.scheme == "https" {
		r.session.Secure()
	}
	r.readRobots(home)
	r.regainCookies(home)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settle(home)
	r.keepPreviousIfAlike()
	r.failure = r.startError
	r.listRoots()
	r.sitemaps.resume(r.files)
	for n := range id(r.nodes.Len()) {
		if r.node(n).disallowed && r.node(n).kind.walked() {
			r.wasDisallowed = append(r.wasDisallowed, n)
		}
	}
	r.enter(home)
	for _, name := range slices.Sorted(maps.Keys(r.robots)) {
		if o := r.relative(name); o != nil && r.isSubdomain(o) {
			r.spawn(func() { r.meet(o) })
		}
	}
	for _, root := range r.roots {
		r.node(root).crossed = true
		r.consider(root)
	}
	for _, v := range r.visits {
		r.follow(v)
		if v.partial {
			r.spent--
		}
	}
	for _, file := range r.files {
		if a := file.answer; a != nil && a.redirect != "" {
			r.want(a.redirect, file.declared, file.nesting+1)
		}
		for entry := range file.entries.All() {
			r.followEntry(entry)
		}
	}
	r.guessFurther()
}

// regainCookies asks again for the first few pages that set a cookie. Cookies
// are never stored, and without them a site may show a resumed map less.
func (r *run) regainCookies(home *origin) {
	left := 4
	for _, v := range r.visits {
		url := r.url(v.node)
		if name, path := weburl.Split(url); v.setsCookie && left > 0 && name == home.name && !home.closed && home.rules.Allows(path) {
			left--
			_, _ = r.session.Get(r.ctx, fetch.Request{URL: url}, nil)
		}
	}
}
