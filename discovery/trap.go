package discovery

import (
	"slices"
	"strings"
)

// The rules that cut endless URL spaces. They look at how URLs come about,
// never at their words.
const (
	// A chain of alike pages that leads to nothing else ends after this many links.
	maxChain = 750
	// A URL may grow by repeating itself this often, or less if it is already long.
	maxGrowth     = 24
	maxLongGrowth = 4
	longURL       = 2000
	// Facets are pages with this many parameters that offer new mixes of them.
	facetParams = 3
	// They end after maxFacets pages, unless one in facetYield brings something new.
	maxFacets  = 1000
	facetYield = 20
)

type traps struct {
	lineages map[id]lineage
	shapes   map[uint32]bool // of the pages read
	endless  map[hash]bool   // steps that were seen to repeat without end
	families map[hash]*family
	fresh    []link
}

// A lineage describes the route by which a URL was first linked.
type lineage struct {
	chain     int32 // links between alike pages that led to nothing else
	growth    int32 // times that the URL grew by repeating itself
	redirects int32 // in a row
	step      hash  // what it added to its page's URL
	echoed    hash  // the step to that page, if the page offers the same step again
}

// A family is the pages with a query on alike paths.
type family struct {
	mixes  bool
	facets int // pages read
	finds  int // new parameter values, and new URLs outside the family
	params map[hash]bool
}

// trace gives a lineage to each URL that a page is the first to lead to. It needs mu.
func (r *run) trace(v *visit) {
	t := &r.traps
	if t.lineages == nil {
		*t = traps{lineages: map[id]lineage{}, shapes: map[uint32]bool{}, endless: map[hash]bool{}, families: map[hash]*family{}}
	}
	from, above := r.url(v.node), t.lineages[v.node]
	if r.node(v.node).has(fromSitemap) {
		above = lineage{}
	} else if r.node(v.node).has(fromLink) {
		above.redirects = 0
	}
	shape, leadsElsewhere := shapeOf(from), false
	t.shapes[shape], t.fresh = true, t.fresh[:0]
	for l, how := range r.edges(v) {
		to := r.node(l.to)
		if to.shape == 0 {
			to.shape = shapeOf(r.url(l.to))
			if how == fromRedirect {
				above.redirects++
				t.lineages[l.to] = above
				return
			}
			t.fresh = append(t.fresh, l)
		}
		if how == fromLink && to.shape != shape && !to.crossed {
			to.crossed, leadsElsewhere = true, true
			if below := t.lineages[l.to]; below.chain > 0 { // it is a list's item after all
				below.chain = 0
				t.lineages[l.to] = below
			}
		}
	}
	r.traceLinks(from, above, leadsElsewhere && !r.onlyLeadsOn(from, shape))
	r.traceFacets(from)
}

// onlyLeadsOn reports whether a page's one new link is alike after all: in a
// shape that has come round again, as in a calendar with named months, or an
// opaque token in place of another.
func (r *run) onlyLeadsOn(from string, shape uint32) bool {
	if len(r.traps.fresh) != 1 {
		return false
	}
	n := r.traps.fresh[0].to
	to, next := r.url(n), r.node(n).shape
	return next != shape && (r.traps.shapes[next] || len(to) == len(from) && folderOf(strings.TrimSuffix(to, "/")) == folderOf(strings.TrimSuffix(from, "/")))
}

func (r *run) traceLinks(from string, above lineage, leadsElsewhere bool) {
	t := &r.traps
	echoes := above.step != 0 && slices.ContainsFunc(t.fresh, func(l link) bool { return stepBetween(from, r.url(l.to)) == above.step })
	for _, l := range t.fresh {
		to := r.url(l.to)
		below := lineage{step: stepBetween(from, to)}
		if echoes {
			below.echoed = above.step
		}
		if !leadsElsewhere {
			below.chain = above.chain + 1
		}
		if len(to) >= len(from) || above.growth > 0 && len(folderOf(to)) > len(folderOf(from)) {
			below.growth = above.growth
		}
		if grewByRepeating(from, to) {
			below.growth++
		}
		t.lineages[l.to] = below
	}
}

// traceFacets takes a family for facets once a page's new links change several
// of its parameters. In a list, or a tree, they change one.
func (r *run) traceFacets(from string) {
	params := paramsOf(from)
	if len(params) == 0 {
		return
	}
	key := familyOf(from)
	f := r.traps.families[key]
	if f == nil {
		f = &family{params: map[hash]bool{}}
		r.traps.families[key] = f
	}
	changed, mixes, most := "", repeatsName(from), 0
	for _, l := range r.traps.fresh {
		to := r.url(l.to)
		if familyOf(to) != key {
			f.finds++
			continue
		}
		offered := paramsOf(to)
		most = max(most, len(offered))
		for _, param := range offered {
			if value := newHash().add(param); !f.params[value] {
				f.params[value] = true
				f.finds++
			}
			if !slices.Contains(params, param) {
				mixes, changed = mixes || changed != "" && changed != nameOf(param), nameOf(param)
			}
		}
	}
	// Three parameters that are always there are more likely coordinates: book, chapter, verse.
	if f.mixes = f.mixes || mixes && most > facetParams; f.mixes && len(params) >= facetParams {
		f.facets++
	}
}

// repeatsStep reports whether a URL adds the same part as its page did. Such
// URLs are fetched early: a few dozen requests then show whether the step has
// an end, where breadth-first order would need every mix of steps.
func (t *traps) repeatsStep(n id) bool {
	l := t.lineages[n]
	return l.step != 0 && l.step == l.echoed
}

// whyNotFetch returns the gap that a page falls into, if any. It needs mu.
func (r *run) whyNotFetch(n id) GapReason {
	t, node, url := &r.traps, r.node(n), r.url(n)
	l := t.lineages[n]
	switch {
	case node.has(fromSitemap):
		return ""
	case l.redirects > maxRedirects && !node.has(fromLink):
		return GapFetchFailed
	case !*r.request.CutTraps:
		return ""
	case l.growth >= maxGrowth || l.growth >= maxLongGrowth && len(url) > longURL:
		if l.step != 0 {
			t.endless[l.step] = true
		}
		return GapTrap
	case t.endless[l.step] && t.endless[l.echoed]:
		return GapTrap
	case min(l.chain, node.depth) > maxChain:
		return GapTrap
	}
	if len(paramsOf(url)) >= facetParams {
		if f := t.families[familyOf(url)]; f != nil && f.facets > max(maxFacets, facetYield*f.finds) {
			return GapTrap
		}
	}
	return ""
}
