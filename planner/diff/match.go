package diff

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
)

// absent is the row of a URL that a map does not list.
const absent = -1

// match is a URL with its first row in each map.
type match struct {
	url      string
	old, now int
	// change is empty if the URL is in none of the report's lists.
	change string
}

// matchRows pairs the rows of two maps, in the order of their URLs. carried
// holds URLs that the earlier map knew of but did not list.
func matchRows(earlier, later iter.Seq2[int, string], mostRows int, carried []string) []match {
	// Room that stays unused is never touched, and costs less memory than growing would.
	before, after := make([]listing, 0, mostRows+len(carried)), make([]listing, 0, mostRows)
	for _, url := range carried {
		before = append(before, listing{url, absent})
	}
	inParallel(func() { before = sortedListings(before, earlier) }, func() { after = sortedListings(after, later) })

	matches := make([]match, 0, len(before)+len(after))
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(before) == 0 || len(after) > 0 && after[0].url < before[0].url:
			matches, after = append(matches, match{after[0].url, absent, after[0].row, added}), after[1:]
		case len(after) == 0 || after[0].url != before[0].url:
			matches, before = append(matches, match{before[0].url, before[0].row, absent, unconfirmed}), before[1:]
		default:
			matches = append(matches, match{url: after[0].url, old: before[0].row, now: after[0].row})
			before, after = before[1:], after[1:]
		}
	}
	return matches
}

type listing struct {
	url string
	row int
}

// sortedListings adds rows to listings, and keeps the first row of each URL.
func sortedListings(listings []listing, rows iter.Seq2[int, string]) []listing {
	for row, url := range rows {
		listings = append(listings, listing{url, row})
	}
	slices.SortFunc(listings, func(a, b listing) int {
		return cmp.Or(strings.Compare(a.url, b.url), cmp.Compare(uint(a.row), uint(b.row))) // unsigned, absent comes last
	})
	return slices.CompactFunc(listings, func(a, b listing) bool { return a.url == b.url })
}

func inParallel(first, second func()) {
	var working sync.WaitGroup
	working.Go(first)
	second()
	working.Wait()
}
