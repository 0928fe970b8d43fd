package discovery

import (
	"strings"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// The frontier holds the pages to fetch, in lanes of alike URLs that take
// turns. Plain breadth-first order would let one endless part of a site use
// up maxPages.
type frontier struct {
	lanes  map[uint32]*lane // those that are not empty
	turns  []*lane
	urgent []id // go first, the newest first
	length int
}

type lane struct {
	key   uint32
	pages []id
}

func (f *frontier) push(n id, key uint32) {
	f.length++
	l := f.lanes[key]
	if l == nil {
		if f.lanes == nil {
			f.lanes = map[uint32]*lane{}
		}
		l = &lane{key: key}
		f.lanes[key], f.turns = l, append(f.turns, l)
	}
	l.pages = append(l.pages, n)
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
	if last := len(f.urgent) - 1; last >= 0 {
		n, f.urgent = f.urgent[last], f.urgent[:last]
		return n
	}
	l := f.turns[0]
	n, l.pages, f.turns = l.pages[0], l.pages[1:], f.turns[1:]
	if len(l.pages) > 0 {
		f.turns = append(f.turns, l)
	} else {
		delete(f.lanes, l.key)
	}
	return n
}

// laneOf groups URLs with a query by their path, and others by their top
// folder and how deep they lie. It is coarse on purpose: an endless space
// must not be able to open lanes as fast as it makes URLs.
func laneOf(url string) uint32 {
	name, path := weburl.Split(url)
	key := newHash().add(name)
	if path, _, hasQuery := strings.Cut(path, "?"); hasQuery {
		return uint32(key.addOutline(path).add("?"))
	}
	path = strings.Trim(path, "/")
	if folder, _, nested := strings.Cut(path, "/"); nested {
		key = key.addOutline(folder)
	}
	return uint32(key.addByte(byte(strings.Count(path, "/"))))
}
