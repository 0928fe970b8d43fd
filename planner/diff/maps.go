// Package diff compares two saved maps, or two plan reports, by the rules of
// mapping again: a URL that the later map lacks is removed only if that map
// can prove it, and is else unconfirmed.
package diff

import (
	"slices"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/internal/urlindex"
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

// Maps compares two saved maps, of any format.
func Maps(earlier, later *planner.Map) *Report {
	return compare(earlier, later, index(earlier), index(later), func(_, _ int) bool { return false })
}

func index(saved *planner.Map) *urlindex.Index {
	urls := urlindex.New(saved.Len())
	for row, url := range saved.URLs() {
		urls.Add(url, row)
	}
	return urls
}

// compare takes each map's index, and a test of two row numbers for what else counts as a change.
func compare(earlier, later *planner.Map, before, after *urlindex.Index, alsoChanged func(old, now int) bool) *Report {
	report := &Report{Version: discovery.Version, Removed: []string{}, Unconfirmed: []string{}}
	// Room that stays unused is never touched, and costs less memory than growing would.
	report.Added, report.Changed = make([]string, 0, later.Len()), make([]string, 0, later.Len())
	carried := slices.Sorted(slices.Values(earlier.Summary.Unconfirmed))
	kept := make([]bool, earlier.Len())
	var oldRow, row discovery.Row
	for url, now := range after.All() {
		old, wasListed := before.Find(url)
		if !wasListed {
			if _, wasKnown := slices.BinarySearch(carried, url); !wasKnown {
				report.Added = append(report.Added, url)
			}
			continue
		}
		kept[old] = true
		changed := alsoChanged(old, now)
		if !changed && earlier.Input(old) != later.Input(now) {
			earlier.Input(old).Decode(&oldRow)
			later.Input(now).Decode(&row)
			changed = pageChanged(&oldRow, &row, earlier.Format, later.Format)
		}
		if changed {
			report.Changed = append(report.Changed, url)
		}
	}

	missing := slices.DeleteFunc(carried, func(url string) bool {
		_, listed := after.Find(url)
		return listed
	})
	missing = slices.Grow(missing, earlier.Len())
	for url, old := range before.All() {
		if !kept[old] {
			missing = append(missing, url)
		}
	}
	slices.Sort(missing)
	report.addMissing(slices.Compact(missing), earlier, later)
	slices.Sort(report.Added)
	slices.Sort(report.Changed)
	return report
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

func (r *Report) addMissing(urls []string, earlier, later *planner.Map) {
	if len(urls) == 0 {
		return
	}
	if doubt := doubtOfAbsence(earlier, later); doubt != "" {
		r.Unconfirmed, r.Notes = urls, []string{doubt}
		return
	}
	if isOurs(earlier.Format) {
		r.Removed = urls
		return
	}
	laterOrigin := later.Origin()
	for _, url := range urls {
		if origin, _ := weburl.Split(url); origin == laterOrigin {
			r.Removed = append(r.Removed, url)
		} else {
			r.Unconfirmed, r.Notes = append(r.Unconfirmed, url), []string{"the later map does not cover URLs of other origins"}
		}
	}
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
	}
	return 0
}
