package diff

import (
	"iter"
	"slices"
	"sync"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
)

// Difference explains one URL of a diff of two plan reports.
type Difference struct {
	URL string `json:"url"`
	// Change names the list that holds the URL: added, removed, unconfirmed or changed.
	Change string `json:"change"`
	Cause  Cause  `json:"cause"`
	// Before and After are empty where that report has no such row.
	Before planner.Disposition `json:"before,omitempty"`
	After  planner.Disposition `json:"after,omitempty"`
}

// Cause says where a difference came from.
type Cause string

const (
	// CauseDiscovery is for what the two maps found or fetched.
	CauseDiscovery Cause = "discovery"
	// CausePolicy is for a row that the two policies treat differently.
	CausePolicy Cause = "policy"
	// CausePage is for a page that changed, broke, moved or was disallowed.
	CausePage Cause = "page"
)

// Plans compares two plan reports as Maps compares their maps. A URL whose
// disposition differs is changed too, and each difference gets its cause.
func Plans(earlier, later *planner.Report) *Report {
	earlierMap, laterMap := earlier.SavedMap(), later.SavedMap()
	matches := matchRows(urlsOf(earlier), urlsOf(later), max(earlierMap.Len(), laterMap.Len()), earlier.Map.Unconfirmed)
	for i, m := range matches {
		if m.old != absent && m.now != absent && earlier.Decisions[m.old].Disposition != later.Decisions[m.now].Disposition {
			matches[i].change = changed
		}
	}
	report := newReport(matches, earlierMap, laterMap)
	plans := pair{earlier, later, sync.OnceValues(func() (*planner.Report, error) {
		return planner.Plan(earlierMap, later.Policy)
	})}
	report.Differences = make([]Difference, 0, len(report.Added)+len(report.Removed)+len(report.Unconfirmed)+len(report.Changed))
	for _, list := range report.lists() {
		for _, m := range matches {
			if m.change == list.name {
				old, now := decisionOn(m.old, earlier), decisionOn(m.now, later)
				report.Differences = append(report.Differences, Difference{m.url, m.change, plans.cause(old, now), old.Disposition, now.Disposition})
			}
		}
	}
	return report
}

// urlsOf gives the index and the URL of each row that is not malformed.
func urlsOf(report *planner.Report) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for index, decision := range report.Decisions {
			if decision.URL != "" && !yield(index, decision.URL) {
				return
			}
		}
	}
}

// decisionOn returns the zero Decision for a row that is absent.
func decisionOn(row int, report *planner.Report) planner.Decision {
	if row == absent {
		return planner.Decision{}
	}
	return report.Decisions[row]
}

type pair struct {
	earlier, later *planner.Report
	// replanned is the earlier map under the later policy.
	replanned func() (*planner.Report, error)
}

// cause goes through the dispositions in the planner's order, as the first
// that fits either row is the one that made the difference.
func (p pair) cause(old, now planner.Decision) Cause {
	either := func(dispositions ...planner.Disposition) bool {
		return slices.Contains(dispositions, old.Disposition) || slices.Contains(dispositions, now.Disposition)
	}
	switch {
	case old.URL == "" || now.URL == "":
		return CauseDiscovery
	case old.Disposition == now.Disposition:
		return CausePage
	case either(planner.OtherOrigin, planner.OutsidePrefix, planner.Excluded):
		return CausePolicy
	case either(planner.Disallowed):
		return CausePage
	case either(planner.Broken, planner.Redirect):
		if wasFetched(old) && wasFetched(now) {
			return CausePage
		}
		return CauseDiscovery
	case either(planner.ReviewQuery, planner.ReviewEncoded):
		return CausePolicy
	}
	if replanned, err := p.replanned(); err == nil && replanned.Decisions[old.Index].Disposition == now.Disposition {
		return CausePolicy
	}
	switch {
	case !either(planner.Unchanged):
		return CauseDiscovery // other rows pushed it past maxUrls, or made room for it
	case p.earlier.Policy.OnlyChanged != p.later.Policy.OnlyChanged:
		return CausePolicy
	}
	return CausePage
}

func wasFetched(decision planner.Decision) bool {
	var row discovery.Row
	decision.Input.Decode(&row)
	return row.Status != 0 || row.Error != "" || row.Redirect != ""
}
