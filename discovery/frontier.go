package discovery

import (
	"strings"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// The frontier holds the pages to fetch. The sections of a site take turns,
// and within each its lanes of alike URLs do. Plain breadth-first order would
// let one endless part of a site use up maxPages.
type frontier struct {
	sections rota[rota[[]id]]
	urgent   []id // take every other turn, the newest first
	taken    int
	length   int
}

func (f *frontier) push(n id, url string) {
	f.length++
	section, lane := laneOf(url)
	pages := f.sections.member(section).member(lane)
	*pages = append(*pages, n)
}

func (f *frontier) pushUrgent(n id) {
	f.length++
	f.urgent = append(f.urgent, n)
}

// pop returns the next page, or none.
func (f *frontier) pop() (n id) {
	if f.length == 0 {
		return none
	}
	f.length--
	f.taken++
	if last := len(f.urgent) - 1; last >= 0 && (f.taken%2 == 0 || len(f.sections.turns) == 0) {
		n, f.urgent = f.urgent[last], f.urgent[:last]
		return n
	}
	lanes := f.sections.current()
	pages := lanes.current()
	n, *pages = (*pages)[0], (*pages)[1:]
	lanes.advance(len(*pages) > 0)
	f.sections.advance(len(lanes.turns) > 0)
	return n
}

// laneOf places a URL by its top folder, then by how deep it lies and, if it
// has a query, by the next part of its path and the number of parameters. One in
// no folder goes by its first letter. This is coarse on purpose: an endless
// space must not be able to open lanes as fast as it makes URLs.
func laneOf(url string) (section, lane hash) {
	name, path := weburl.Split(url)
	path, query, hasQuery := strings.Cut(path, "?")
	path = strings.Trim(path, "/")
	section, lane = newHash().add(name), hash(strings.Count(path, "/"))
	top, rest, nested := strings.Cut(path, "/")
	if nested || hasQuery {
		section = section.addOutline(top)
	}
	if hasQuery {
		second, _, _ := strings.Cut(rest, "/")
		lane = lane.addOutline(second).addByte(byte(min(strings.Count(query, "&"), facetParams)))
	} else if !nested && top != "" {
		lane = lane.addByte(top[0])
	}
	return section, lane
}

// A rota is members that take turns.
type rota[T any] struct {
	turns   []*turn[T]
	members map[hash]*turn[T] // nil while there has been only one, as in most
}

type turn[T any] struct {
	key    hash
	member T
}

// member returns the one with that key, and adds it if it is new.
func (r *rota[T]) member(key hash) *T {
	if len(r.turns) > 0 && r.turns[0].key == key {
		return &r.turns[0].member
	}
	if len(r.turns) == 1 && r.members == nil {
		r.members = map[hash]*turn[T]{r.turns[0].key: r.turns[0]}
	}
	t := r.members[key]
	if t == nil {
		t = &turn[T]{key: key}
		if r.turns = append(r.turns, t); r.members != nil {
			r.members[key] = t
		}
	}
	return &t.member
}

func (r *rota[T]) current() *T { return &r.turns[0].member }

// advance ends the current member's turn. It queues again, or leaves.
func (r *rota[T]) advance(stays bool) {
	t := r.turns[0]
	if r.turns = r.turns[1:]; stays {
		r.turns = append(r.turns, t)
	} else {
		delete(r.members, t.key)
	}
}
