package audit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner/printable"
)

// section is one list of findings, as every format presents it.
type section struct {
	// Key is the list's name in JSON.
	Key, Title, Advice string
	// Severity is error, warning or notice.
	Severity string
	Columns  []column
	Findings []*Finding
	// Unchecked is true if the list needs sitemaps, and the map read none.
	Unchecked bool
}

type column struct {
	Title string
	// Kind tells the page how to show and sort it: url, number, status, problem or text.
	Kind string
	cell func(*Finding) string
}

var (
	urlColumn     = column{"URL", "url", func(f *Finding) string { return f.URL }}
	titleColumn   = column{"Title", "text", func(f *Finding) string { return f.Title }}
	parentColumn  = column{"Linked from", "url", func(f *Finding) string { return f.Parent }}
	textColumn    = column{"Link text", "text", func(f *Finding) string { return f.Text }}
	inlinksColumn = column{"Links", "number", func(f *Finding) string { return strconv.Itoa(f.Inlinks) }}
	sitemapColumn = column{"Listed in", "url", func(f *Finding) string { return f.Sitemap }}
	targetColumn  = column{"Leads to", "url", func(f *Finding) string { return f.Redirect }}
	statusColumn  = column{"Status", "status", status}
	problemColumn = column{"Problem", "problem", describeProblems}
)

// sections returns the lists, the most urgent first.
func (r *Report) sections() []section {
	orphans := section{
		Key: "orphans", Title: "Orphan pages", Severity: "warning", Findings: r.Orphans,
		Advice:  "A sitemap lists them, but no route of links leads there from the start page. Link to them, or retire them.",
		Columns: []column{urlColumn, titleColumn, sitemapColumn},
	}
	if !r.Conclusive {
		orphans.Key, orphans.Title, orphans.Severity, orphans.Findings = "orphanCandidates", "Orphan candidates", "notice", r.OrphanCandidates
		orphans.Advice = "A sitemap lists them, and no route of links was found. A page that this map did not read may link to them."
	}
	unlisted := section{
		Key: "notInSitemap", Title: "Not in a sitemap", Severity: "warning", Findings: r.NotInSitemap,
		Advice:  "Links lead to these working pages, but no sitemap lists them. Add those that search engines should find.",
		Columns: []column{urlColumn, titleColumn, parentColumn},
	}
	if r.Coverage != discovery.Exhaustive {
		unlisted.Severity = "notice"
		unlisted.Advice = "No sitemap entry was found for them. This map may not have read every sitemap to its end, or checked that each is a working page."
	} else if r.inSitemap == 0 && r.Conclusive {
		unlisted.Advice = "No sitemap lists any page of this site. Publish one with the pages that search engines should find."
	}
	sections := []section{{
		Key: "broken", Title: "Broken URLs", Severity: "error", Findings: r.Broken,
		Advice:  "They gave an error or no answer. Fix the links that lead to them, or add a redirect.",
		Columns: []column{urlColumn, statusColumn, parentColumn, textColumn, inlinksColumn},
	}, {
		Key: "badSitemapEntries", Title: "Bad sitemap entries", Severity: "error", Findings: r.BadSitemapEntries,
		Advice:  "A sitemap should list only working, indexable pages, each under its own address. Correct or remove these.",
		Columns: []column{urlColumn, problemColumn, sitemapColumn},
	}, orphans, unlisted, {
		Key: "redirects", Title: "Redirects", Severity: "notice", Findings: r.Redirects,
		Advice:  "Each costs a visitor a round trip. Point the links at the final address.",
		Columns: []column{urlColumn, statusColumn, targetColumn, parentColumn},
	}}
	for i, section := range sections {
		sections[i].Unchecked = r.hasGap(discovery.GapSitemapsOff) && section.Key != "broken" && section.Key != "redirects"
	}
	return sections
}

func status(f *Finding) string {
	if f.Status == 0 {
		return f.Error
	}
	return strings.TrimSpace(strconv.Itoa(f.Status) + " " + f.Error)
}

func describeProblems(f *Finding) string {
	described := make([]string, len(f.Problems))
	for i, problem := range f.Problems {
		switch problem {
		case "broken":
			problem = "broken: " + status(f)
		case "redirect":
			problem = "redirects to " + cmp.Or(f.Redirect, "nowhere")
		case "disallowed":
			problem = "disallowed by robots.txt"
		case "canonical":
			problem = "canonical is " + f.Canonical
		case "twin":
			problem = "listed as " + f.FoundAs
		}
		described[i] = problem
	}
	return strings.Join(described, "; ")
}

// verdict sums the findings up in a sentence.
func (r *Report) verdict() string {
	switch {
	case r.troubled == 1:
		return fmt.Sprintf("1 of %s needs attention", printable.Count(r.Total, "URL"))
	case r.troubled > 1:
		return fmt.Sprintf("%s of %s need attention", comma(r.troubled), printable.Count(r.Total, "URL"))
	case r.Conclusive:
		return "No fault in " + printable.Count(r.Total, "URL")
	}
	return "No fault was proven in the part that was read"
}

// coverage says how far the findings can be trusted.
func (r *Report) coverage() string {
	if r.Conclusive {
		return "The map is exhaustive: every sitemap, and every page that robots.txt allows, was read."
	}
	kind := "partial"
	if r.Filtered && r.Coverage == discovery.Exhaustive {
		kind = "filtered"
	} else if r.Filtered {
		kind = "partial and filtered"
	}
	return fmt.Sprintf("The map is %s: %s went unread, so there may be more to find.", kind, printable.Count(r.UnreadPages, "known page"))
}

func comma(n int) string { return humanize.Comma(int64(n)) }
