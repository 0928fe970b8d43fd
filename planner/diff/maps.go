// Package diff compares two saved maps, or two plan reports, by the rules of
// mapping again: a URL that the later map lacks is removed only if that map
// can prove it, and is else unconfirmed.
package diff

import (
	"iter"
	"maps"
	"slices"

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

// Maps compares two saved maps, of any format.
func Maps(earlier, later *planner.Map) *Report {
	report, _, _ := compare(earlier, later)
	return report
}

// compare also returns, for each map, the index of the first row of each URL.
func compare(earlier, later *planner.Map) (report *Report, before, after map[string]int) {
	before = make(map[string]int, earlier.Len())
	for index, row := range earlier.Rows() {
		if _, seen := before[row.URL]; !seen {
			before[row.URL] = index
		}
	}

	report = &Report{Version: discovery.Version, Added: []string{}, Removed: []string{}, Unconfirmed: []string{}, Changed: []string{}}
	after = make(map[string]int, later.Len())
	carried := slices.Sorted(slices.Values(earlier.Summary.Unconfirmed))
	deepest := 0
	var old discovery.Row
	for index, row := range later.Rows() {
		if _, seen := after[row.URL]; seen {
			continue
		}
		after[row.URL] = index
		deepest = max(deepest, row.Depth)
		if oldIndex, ok := before[row.URL]; !ok {
			if _, known := slices.BinarySearch(carried, row.URL); !known {
				report.Added = append(report.Added, row.URL)
			}
		} else if input := earlier.Input(oldIndex); input != later.Input(index) {
			if input.Decode(&old); pageChanged(&old, row, earlier.Format, later.Format) {
				report.Changed = append(report.Changed, row.URL)
			}
		}
	}

	var missing []string
	for _, urls := range []iter.Seq[string]{maps.Keys(before), slices.Values(carried)} {
		for url := range urls {
			if _, listed := after[url]; !listed {
				missing = append(missing, url)
			}
		}
	}
	report.addMissing(missing, earlier, later, deepest)
	for _, list := range []*[]string{&report.Added, &report.Removed, &report.Unconfirmed, &report.Changed} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return report, before, after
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

func (r *Report) addMissing(urls []string, earlier, later *planner.Map, deepest int) {
	if len(urls) == 0 {
		return
	}
	if doubt := doubtOfAbsence(earlier, later, deepest); doubt != "" {
		r.Unconfirmed, r.Notes = urls, []string{doubt}
		return
	}
	laterOrigin := later.Origin()
	for _, url := range urls {
		if isOurs(earlier.Format) {
			r.Removed = append(r.Removed, url)
		} else if origin, _ := weburl.Split(url); origin == laterOrigin {
			r.Removed = append(r.Removed, url)
		} else {
			r.Unconfirmed, r.Notes = append(r.Unconfirmed, url), []string{"the later map does not cover URLs of other origins"}
		}
	}
}

// doubtOfAbsence says why a URL that the later map lacks may still exist, or returns "".
func doubtOfAbsence(earlier, later *planner.Map, deepest int) string {
	switch coverage := later.Summary.Coverage; {
	case coverage == "":
		return "the later map does not say whether it is complete, as mapstage's json and jsonl do"
	case coverage != discovery.Exhaustive:
		return "the later map is partial"
	case !discovery.ProvesAbsence(coverage, deepest):
		return "the later map lists nothing but the start page, as when a site is under maintenance"
	case !isOurs(earlier.Format) && !later.Whole():
		return "the later map is filtered, and the earlier one does not say how it was made"
	case !isOurs(earlier.Format):
		return ""
	case earlier.Origin() != later.Origin():
		return "the two maps have different origins"
	case !sameFilters(&earlier.Summary.Request, &later.Summary.Request):
		return "the two maps were made with different filters"
	}
	return ""
}

func sameFilters(a, b *discovery.Request) bool {
	sameSet := func(a, b []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	return a.IncludeSubdomains == b.IncludeSubdomains && a.PathPrefix == b.PathPrefix && a.Search == b.Search &&
		sameSet(a.Include, b.Include) && sameSet(a.Exclude, b.Exclude) && sameSet(a.IgnoreParams, b.IgnoreParams)
}
