package discovery

import (
	"cmp"
	"hash/maphash"
	"unsafe"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// This file decides what becomes of a URL that a page or a sitemap names. All of it needs mu.

// intern returns a URL's id, and gives it one if it is new. It returns none
// if there is no room, or along with the origin whose verdict is needed first.
func (r *run) intern(url []byte) (id, *origin) {
	url = url[:min(len(url), weburl.MaxLength+1)]
	if index, known := r.urls.Find(url); known {
		return id(index), nil
	}
	address := unsafe.String(&url[0], len(url)) // saves a copy of each new URL; nothing below keeps it
	name, path := weburl.Split(address)
	n := node{kind: kindOtherOrigin, ref: none}
	switch o := r.relative(name); {
	case o == nil || o.verdict == outOfScope:
	case o.verdict == undecided:
		return none, o
	case len(url) > weburl.MaxLength:
		if n.kind = r.filter.kindOf(address, path); n.kind.walked() {
			n.kind = kindTooLong
		}
	case o.verdict == standsForHome:
		n.kind = kindAlias
		if n.ref, _ = r.intern([]byte(r.home.name + path)); n.ref == none {
			return none, nil
		}
	default:
		n.kind, n.disallowed, n.binary = r.filter.kindOf(address, path), !o.rules.Allows(path), isBinary(path)
	}

	// The ceiling holds for the map's URLs, and apart from them for the others that it meets.
	ceiling := cmp.Or(r.mapper.MaxURLs, DefaultMaxURLs)
	if n.kind.walked() && r.walked >= ceiling {
		r.overflow(GapTooLarge, string(url))
		return none, nil
	}
	if !n.kind.walked() && n.kind != kindTooLong && r.nodes.Len()-r.walked >= ceiling {
		return n.ref, nil
	}
	return r.found(url, n), nil
}

// overflow halts the run at the first URL that there is no room for.
func (r *run) overflow(reason GapReason, url string) {
	if !r.full[reason] {
		r.full[reason] = true
		r.noteGap(reason, url)
		r.halt(reason)
	}
}

// list enters a URL into the result, if the filters and the limit let it.
func (r *run) list(l listing) {
	switch n := r.node(l.node); {
	case n.listed || n.kind == kindUnlisted || r.failure != nil:
	case n.kind == kindListedByText && (l.source != fromLink || !r.filter.matches(r.word(l.word))):
	case r.request.Limit != nil && r.listings.Len() >= *r.request.Limit:
		r.overflow(GapLimit, r.url(l.node))
	default:
		r.listed(l)
	}
}

// consider queues a page if it is to be fetched.
func (r *run) consider(n id) {
	if node := r.node(n); !node.queued && !r.tooDeep(node.depth) && r.unread(n) {
		node.queued = true
		delete(r.passed, n)
		if *r.request.CutTraps && r.traps.repeatsStep(n) {
			r.frontier.pushUrgent(n)
		} else {
			r.frontier.push(n, r.url(n))
		}
	}
}

// follow lists and queues what a page leads to.
func (r *run) follow(v *visit) {
	r.wantDeclared(v.sitemaps)
	r.trace(v)
	for l, how := range r.edges(v) {
		if how == fromLink {
			r.rescue()
		}
		r.list(listing{node: l.to, parent: v.node, word: l.text, source: how})
		r.consider(l.to)
	}
	if r.node(v.node).kind == kindListedByText { // as in a menu, a page's link to itself may name it
		for _, l := range v.links {
			if r.resolve(l.to) == v.node {
				r.list(listing{node: v.node, parent: v.node, word: l.text, source: fromLink})
			}
		}
	}
}

// followEntry lists and queues a sitemap's entry.
func (r *run) followEntry(entry link) {
	n := r.resolve(entry.to)
	if r.node(n).kind != kindOtherOrigin {
		r.rescue()
	}
	if r.node(n).kind.walked() {
		r.list(listing{node: n, parent: none, word: entry.text, source: fromSitemap})
		r.consider(n)
	}
}

// rescue lets a map go on although its start page failed.
func (r *run) rescue() {
	if r.failure != nil {
		r.failure = nil
		r.listRoots()
	}
}

// A wordCache remembers recent words, so that a menu's texts and a sitemap's
// dates are mostly stored once. It knows them by a seeded 64-bit hash alone:
// looking at the stored word would cost more than all else about a link.
type wordCache [1 << 12]struct {
	hash uint64
	word wordID
}

var hashSeed = maphash.MakeSeed()

func (r *run) wordFor(text []byte) wordID {
	if len(text) == 0 {
		return none
	}
	hash := maphash.Bytes(hashSeed, text)
	slot := &r.wordCache[hash%uint64(len(r.wordCache))]
	if slot.hash != hash {
		slot.hash, slot.word = hash, r.worded(text)
	}
	return slot.word
}
