package sitelist

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// siteHeading is compiled on first use, to keep it out of every command's start-up.
var siteHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(?:start|home|base|root|site|web|website|page|company|client|customer|target)[ _-]*)?` +
		`(?:urls?|uris?|(?:web)?sites?|web|domains?|address(?:es)?|links?|hosts?|(?:home)?pages?)(?:[ _-]*(?:name|list))?:?$`)
})

// namesSites reports whether a cell is a usual heading for a column of sites.
func namesSites(cell string) bool { return siteHeading().MatchString(cell) }

// body returns the rows below the header, and the column that holds the sites.
func body(rows []row) (data []row, column int, err error) {
	first := slices.IndexFunc(rows, func(r row) bool { return slices.ContainsFunc(r.cells, isEntry) })
	if first < 0 {
		// The caller reports the first row that is no heading.
		return rows[findHeader(rows, 0)+1:], 0, nil
	}
	var header row
	at := findHeader(rows[:first], len(rows[first].cells))
	if at >= 0 {
		header = rows[at]
	}
	data = rows[at+1:]
	for _, r := range data {
		if at >= 0 && len(r.cells) > len(header.cells) && filled(r.cells[len(header.cells):]) > 0 {
			return nil, 0, fmt.Errorf("line %d: more columns than the header on line %d; put quotes around a cell that holds the separator", r.line, header.line)
		}
	}
	column, err = findColumn(header, rows[first])
	return data, column, err
}

// findHeader returns the index of the header among the rows above the first
// site, or -1. A lone cell must be a usual heading, or a mistyped first URL would pass for one.
func findHeader(above []row, width int) int {
	for i, r := range slices.Backward(above) {
		if slices.ContainsFunc(r.cells, namesSites) && (width < 2 || len(r.cells) > 1) {
			return i
		}
	}
	return slices.IndexFunc(above, func(r row) bool {
		return filled(r.cells) > 1 && len(r.cells) == width && !strings.ContainsAny(strings.Join(r.cells, ""), ":/")
	})
}

// findColumn picks among the cells of the first row that hold a site: the one
// headed "url", else one with another usual heading, else the only one.
func findColumn(header, first row) (int, error) {
	var best []int
	bestRank := 0
	for column := range max(len(header.cells), len(first.cells)) {
		heading, holdsSite := header.cell(column), isEntry(first.cell(column))
		rank := 0
		switch {
		case strings.EqualFold(heading, "url"):
			rank = 4
		case holdsSite && strings.Contains(strings.ToLower(heading), "url") && namesSites(heading):
			rank = 3
		case holdsSite && namesSites(heading):
			rank = 2
		case holdsSite:
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = nil, rank
		}
		if rank == bestRank {
			best = append(best, column)
		}
	}
	if len(best) > 1 {
		return 0, fmt.Errorf(`line %d: columns %d and %d both hold a site; put one site on a line, or head the right column "url"`, first.line, best[0]+1, best[1]+1)
	}
	return best[0], nil
}
