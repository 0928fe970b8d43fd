// Package diff compares two saved maps, or two plan reports, by the rules of
// mapping again: a URL that the later map lacks is removed only if that map
// can prove it, and is else unconfirmed.
package diff

import (
	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/planner"
)

// Report holds the differences. Its lists are sorted and unique.
type Report struct {
	Version int `json:"version"`
	// Notes says why URLs are unconfirmed.
	Notes []string `json:"notes,omitempty"`
	// Added holds the URLs that only the later map lists.
	Added []string `json:"added,omitzero"`
	// Removed holds those that the later map proves gone, and Unconfirmed those that it only lacks.
	Removed     []string `json:"removed,omitzero"`
	Unconfirmed []string `json:"unconfirmed,omitzero"`
	// Changed holds those whose status, validators, lastmod or disposition differ.
	Changed []string `json:"changed,omitzero"`
	// Differences explains each URL of the lists above. It is nil for two maps.
	Differences []Difference `json:"differences,omitzero"`
}

// The names of a report's lists.
const (
	added       = "added"
	removed     = "removed"
	unconfirmed = "unconfirmed"
	changed     = "changed"
)

// Maps compares two saved maps, of any format.
func Maps(earlier, later *planner.Map) *Report {
	return newReport(matchRows(earlier.URLs(), later.URLs(), max(earlier.Len(), later.Len()), earlier.Summary.Unconfirmed), earlier, later)
}

// newReport settles the change of each match, and lists the URLs by that.
func newReport(matches []match, earlier, later *planner.Map) *Report {
	half := len(matches) / 2
	inParallel(func() { markChanged(matches[:half], earlier, later) }, func() { markChanged(matches[half:], earlier, later) })
	doubt := markRemoved(matches, earlier, later)
	report := &Report{
		Version: discovery.Version, Added: urlsWith(added, matches), Removed: urlsWith(removed, matches),
		Unconfirmed: urlsWith(unconfirmed, matches), Changed: urlsWith(changed, matches),
	}
	if len(report.Unconfirmed) > 0 {
		report.Notes = []string{doubt}
	}
	return report
}

func urlsWith(change string, matches []match) []string {
	size := 0
	for _, m := range matches {
		if m.change == change {
			size++
		}
	}
	urls := make([]string, 0, size)
	for _, m := range matches {
		if m.change == change {
			urls = append(urls, m.url)
		}
	}
	return urls
}

func markChanged(matches []match, earlier, later *planner.Map) {
	var old, row discovery.Row
	for i, m := range matches {
		if m.change != "" || m.old == absent || earlier.Input(m.old) == later.Input(m.now) {
			continue
		}
		earlier.Input(m.old).Decode(&old)
		later.Input(m.now).Decode(&row)
		if pageChanged(&old, &row, earlier.Format, later.Format) {
			matches[i].change = changed
		}
	}
}

// pageChanged first clears the fields that only one of the two formats could hold.
func pageChanged(old, row *discovery.Row, oldFormat, format planner.Format) bool {
	if oldFormat != format {
		old.Error, row.Error = "", ""
		if !isOurs(oldFormat) || !isOurs(format) {
			old.Disallowed, row.Disallowed = false, false
		}
	}
	return discovery.Compare(old, row) == discovery.Changed
}

func isOurs(format planner.Format) bool {
	return format == planner.FormatJSON || format == planner.FormatJSONL
}

// markRemoved marks the unconfirmed URLs that the later map proves gone, and says why any other is not.
func markRemoved(matches []match, earlier, later *planner.Map) (doubt string) {
	if doubt := doubtOfAbsence(earlier, later); doubt != "" {
		return doubt
	}
	laterOrigin := later.Origin()
	for i, m := range matches {
		if m.change != unconfirmed {
			continue
		}
		if origin, _ := weburl.Split(m.url); isOurs(earlier.Format) || origin == laterOrigin {
			matches[i].change = removed
		}
	}
	return "the later map does not cover URLs of other origins"
}

// doubtOfAbsence says why a URL that the later map lacks may still exist, or returns "".
func doubtOfAbsence(earlier, later *planner.Map) string {
	switch coverage := later.Summary.Coverage; {
	case coverage == "":
		return "the later map does not say whether it is complete, as mapstage's json and jsonl do"
	case coverage != discovery.Exhaustive:
		return "the later map is partial"
	case !discovery.ProvesAbsence(coverage, depthPastStart(later)):
		return "the later map lists nothing but the start page, as when a site is under maintenance"
	case !isOurs(earlier.Format) && !later.Whole():
		return "the later map is filtered, and the earlier one does not say how it was made"
	case !isOurs(earlier.Format):
		return ""
	case earlier.Origin() != later.Origin():
		return "the two maps have different origins"
	case !earlier.Summary.Request.SameFilters(&later.Summary.Request):
		return "the two maps were made with different filters"
	}
	return ""
}

// depthPastStart returns the depth of a row below the start page, or 0 if there is none.
func depthPastStart(saved *planner.Map) int {
	for _, row := range saved.Rows() {
		if row.Depth > 0 {
			return row.Depth
		}
		// A row that has been cut down to its URL says nothing of its depth.
		if _, path := weburl.Split(row.URL); len(row.Sources) == 0 && path != "/" && row.URL != saved.Summary.Request.URL {
			return 1
		}
	}
	return 0
}
