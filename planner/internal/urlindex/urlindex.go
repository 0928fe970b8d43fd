// Package urlindex remembers the first row in which each URL stood.
package urlindex

import (
	"slices"
	"strings"
)

// Index takes URLs in any order, but is several times quicker and smaller than
// a Go map when they come sorted, as mapstage saves them. The zero value is empty.
type Index struct {
	ascending []entry
	others    map[string]int
}

type entry struct {
	url string
	row int
}

// New returns an Index with room for so many sorted URLs.
func New(size int) *Index { return &Index{ascending: make([]entry, 0, size)} }

// Add records a URL's row, unless it has been seen. It returns the first row either way.
func (x *Index) Add(url string, row int) (first int, seen bool) {
	if len(x.ascending) == 0 || url > x.ascending[len(x.ascending)-1].url {
		x.ascending = append(x.ascending, entry{url, row})
		return row, false
	}
	if first, seen := x.find(url); seen {
		return first, true
	}
	if x.others == nil {
		x.others = map[string]int{}
	}
	x.others[url] = row
	return row, false
}

func (x *Index) find(url string) (row int, found bool) {
	if at, found := slices.BinarySearchFunc(x.ascending, url, func(e entry, url string) int { return strings.Compare(e.url, url) }); found {
		return x.ascending[at].row, true
	}
	row, found = x.others[url]
	return row, found
}
