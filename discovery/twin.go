package discovery

import (
	"cmp"
	"strings"

	"github.com/mapstage/mapstage/discovery/fetch"
)

// leadsHome reports whether a twin's / redirects to the home origin, perhaps
// by way of other twins.
func (r *run) leadsHome(twin *origin) bool {
	const twins = 3
	for range twins {
		twin.rootOnce.Do(func() { twin.rootTarget = r.askRoot(twin) })
		if twin.rootTarget == "" {
			return false
		}
		if twin = r.relativeOf(twin.rootTarget); twin == nil || !twin.twinOf(r.home) {
			break
		}
	}
	return twin == r.home
}

// askRoot returns where a twin's / redirects, if it does.
func (r *run) askRoot(twin *origin) string {
	subdomain := r.isSubdomain(twin)
	if subdomain {
		if r.readRobots(twin); twin.closed || !twin.rules.Allows("/") {
			return ""
		}
	}
	p := r.fetchPage(twin, fetch.Request{URL: twin.name + "/", Probe: !subdomain})
	if p == nil {
		return ""
	}
	// Silence is how a site without that twin answers, unless it has had one.
	failed := p.gap == GapBlocked || fetch.RetryableStatus(p.status) || p.status == 0 && r.ledHomeBefore(twin)

	r.mu.Lock()
	defer r.mu.Unlock()
	if subdomain {
		r.prefetched[p.url] = p // it may be a page of the map too
		return p.target
	}
	if p.release(); failed {
		r.noteGap(cmp.Or(p.gap, GapFetchFailed), p.url)
	}
	return p.target
}

func (r *run) ledHomeBefore(twin *origin) bool {
	if r.previous == nil {
		return false
	}
	prefix := twin.name + "/"
	for n := range id(r.previous.nodes.Len()) {
		if r.previous.node(n).kind == kindAlias && strings.HasPrefix(r.previous.url(n), prefix) {
			return true
		}
	}
	return false
}
