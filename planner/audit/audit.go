// Package audit finds what is wrong with a mapped site: pages that nothing
// links to, pages that the sitemap lacks, broken links, redirects, and sitemap
// entries that should not be there. It writes them as text, JSON or an HTML page.
package audit

import (
	"errors"
	"slices"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/internal/health"
)

// Report holds the findings, each list in the order of the map's rows.
type Report struct {
	Version  int                `json:"version"`
	Origin   string             `json:"origin"`
	MappedAt time.Time          `json:"mappedAt,omitzero"`
	Total    int                `json:"total"`
	Coverage discovery.Coverage `json:"coverage"`
	// Filtered is true if the request left out part of the site on purpose.
	Filtered bool `json:"filtered"`
	// Conclusive is true if the map was exhaustive and unfiltered.
	Conclusive bool `json:"conclusive"`
	// UnreadPages counts the pages that were met but that a gap or a filter kept from being read.
	UnreadPages int             `json:"unreadPages"`
	Gaps        []discovery.Gap `json:"gaps"`

	// Orphans are in a sitemap, with no route of links from the start page. A
	// report that is not conclusive has OrphanCandidates instead.
	Orphans          []*Finding `json:"orphans,omitzero"`
	OrphanCandidates []*Finding `json:"orphanCandidates,omitzero"`
	// NotInSitemap holds pages that belong in a sitemap and are in none.
	NotInSitemap      []*Finding `json:"notInSitemap,omitzero"`
	Broken            []*Finding `json:"broken,omitzero"`
	Redirects         []*Finding `json:"redirects,omitzero"`
	BadSitemapEntries []*Finding `json:"badSitemapEntries,omitzero"`

	saved *planner.Map
	// byClicks counts the URLs by their clicks from the start page, or noRoute.
	byClicks map[int]int
	// inSitemap counts the URLs that a sitemap lists, and troubled those with a finding.
	inSitemap, troubled int
}

const noRoute = -1

// Finding is a URL with what is needed to fix it. Lists may share one.
type Finding struct {
	URL    string `json:"url"`
	Title  string `json:"title,omitempty"`
	Status int    `json:"status,omitempty"`
	// Problems is why a sitemap should not list the URL as it does: broken,
	// redirect, noindex, disallowed, canonical (it is elsewhere) or twin.
	Problems  []string `json:"problems,omitempty"`
	Error     string   `json:"error,omitempty"`
	Redirect  string   `json:"redirect,omitempty"`
	Canonical string   `json:"canonical,omitempty"`
	// Parent is a page that links here, Text the text of its link, and Via the
	// address in that link if it is another that redirects here.
	Parent  string `json:"parent,omitempty"`
	Text    string `json:"text,omitempty"`
	Via     string `json:"via,omitempty"`
	Inlinks int    `json:"inlinks,omitempty"`
	// Sitemap is a file that lists the URL, and FoundAs the twin's address that it uses.
	Sitemap string `json:"sitemap,omitempty"`
	FoundAs string `json:"foundAs,omitempty"`
}

// New audits a map. Only mapstage's json format has the statuses and clicks that it needs.
func New(saved *planner.Map) (*Report, error) {
	if saved.Format != planner.FormatJSON {
		return nil, errors.New("an audit needs the final status and clicks of each row: save the map with mapstage's --format json")
	}
	summary := &saved.Summary
	report := &Report{
		Version: discovery.Version, Origin: saved.Origin(), MappedAt: summary.FinishedAt, Total: saved.Len(),
		Coverage: summary.Coverage, Filtered: summary.Request.Filtered(), Conclusive: saved.Whole(),
		UnreadPages: unreadPages(summary), Gaps: append([]discovery.Gap{}, summary.Gaps...),
		saved: saved, byClicks: map[int]int{},
	}
	for _, row := range saved.Rows() {
		report.examine(row)
	}
	report.traceRedirects()
	return report, nil
}

func unreadPages(summary *discovery.Summary) int {
	unread := summary.Skipped[discovery.SkipOutsidePrefix] + summary.Skipped[discovery.SkipExcluded]
	for _, gap := range summary.Gaps {
		switch gap.Reason {
		case discovery.GapSitemapFailed, discovery.GapSitemapsOff, discovery.GapLinksOff, discovery.GapNeedsJavaScript:
			// These count no pages.
		default:
			unread += gap.Count
		}
	}
	return unread
}

func (r *Report) hasGap(reason discovery.GapReason) bool {
	return slices.ContainsFunc(r.Gaps, func(gap discovery.Gap) bool { return gap.Reason == reason })
}

func (r *Report) examine(row *discovery.Row) {
	inSitemap := row.Sitemap != "" || slices.Contains(row.Sources, discovery.SourceSitemap)
	problems := health.Problems(row)
	if row.FoundAs != "" {
		problems = append(problems, "twin")
	}
	var finding *Finding
	addTo := func(list *[]*Finding, applies bool) {
		if !applies {
			return
		}
		if finding == nil {
			finding = newFinding(row, problems)
		}
		*list = append(*list, finding)
	}
	// In an exhaustive map, what was not requested is a download and no page.
	exhaustive := r.Coverage == discovery.Exhaustive
	unlisted := !inSitemap && len(problems) == 0 && !r.hasGap(discovery.GapSitemapsOff)
	addTo(&r.Orphans, inSitemap && row.Clicks == nil && r.Conclusive)
	addTo(&r.NotInSitemap, unlisted && exhaustive && row.Status != 0)
	addTo(&r.Broken, health.IsBroken(row))
	addTo(&r.Redirects, health.IsRedirect(row))
	addTo(&r.BadSitemapEntries, inSitemap && len(problems) > 0)
	if finding != nil {
		r.troubled++
	}
	// These are doubts, which the verdict does not count: what went unread may link to the URL, or list it.
	addTo(&r.OrphanCandidates, inSitemap && row.Clicks == nil && !r.Conclusive)
	addTo(&r.NotInSitemap, unlisted && !exhaustive)

	if inSitemap {
		r.inSitemap++
	}
	if row.Clicks == nil {
		r.byClicks[noRoute]++
	} else {
		r.byClicks[max(*row.Clicks, 0)]++
	}
	if row.Status == 0 && row.Error == "" && !row.Disallowed && r.hasGap(discovery.GapLinksOff) {
		r.UnreadPages++
	}
}

func newFinding(row *discovery.Row, problems []string) *Finding {
	finding := &Finding{
		URL: row.URL, Title: row.Title, Status: row.Status, Problems: problems, Error: row.Error, Redirect: row.Redirect,
		Parent: row.Parent, Text: row.Text, Inlinks: row.Inlinks, Sitemap: row.Sitemap, FoundAs: row.FoundAs,
	}
	if row.Canonical != row.URL {
		finding.Canonical = row.Canonical
	}
	return finding
}

// maxHops ends the walk back along redirects, which may loop.
const maxHops = 20

// traceRedirects replaces a parent that only redirects to a broken URL with the
// page that holds the link, as that is the page to fix.
func (r *Report) traceRedirects() {
	redirects := make(map[string]*Finding, len(r.Redirects))
	for _, finding := range r.Redirects {
		redirects[finding.URL] = finding
	}
	for _, finding := range r.Broken {
		hop, ok := redirects[finding.Parent]
		for i := 0; ok && hop.Parent != "" && i < maxHops; i++ {
			finding.Parent, finding.Text, finding.Via = hop.Parent, hop.Text, hop.URL
			finding.Inlinks = max(finding.Inlinks, hop.Inlinks)
			hop, ok = redirects[hop.Parent]
		}
	}
}
