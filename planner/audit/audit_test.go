package audit_test

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/audit"
)

// In these rows ~ stands for the origin.
const rows = `
	{"url": "~/", "sources": ["start", "sitemap"], "clicks": 0, "status": 200, "sitemap": "~/s.xml", "canonical": "~/"},
	{"url": "~/copy", "sources": ["sitemap", "link"], "clicks": 1, "status": 200, "sitemap": "~/s.xml", "canonical": "~/", "noindex": true},
	{"url": "~/dead", "sources": ["sitemap", "link"], "clicks": 1, "status": 404, "parent": "~/", "sitemap": "~/t.xml"},
	{"url": "~/file.zip", "sources": ["link"], "clicks": 1, "parent": "~/"},
	{"url": "~/hidden", "sources": ["link"], "clicks": 1, "status": 200, "noindex": true},
	{"url": "~/lonely", "sources": ["sitemap", "link"], "status": 200, "sitemap": "~/s.xml", "title": "\u001b[2Jclear"},
	{"url": "~/moved", "sources": ["sitemap", "link"], "clicks": 1, "status": 301, "redirect": "~/moved-to", "parent": "~/", "text": "Old", "sitemap": "~/s.xml"},
	{"url": "~/moved-to", "sources": ["redirect"], "clicks": 1, "status": 410, "parent": "~/moved"},
	{"url": "~/private", "sources": ["sitemap", "link"], "clicks": 1, "disallowed": true, "sitemap": "~/s.xml"},
	{"url": "~/twin", "sources": ["sitemap", "link"], "clicks": 1, "status": 200, "sitemap": "~/s.xml", "foundAs": "http://a.test/twin"},
	{"url": "~/unlisted", "sources": ["link"], "clicks": 2, "status": 200, "parent": "~/twin"}`

func newReport(t testing.TB, members, rows string) *audit.Report {
	t.Helper()
	file := strings.ReplaceAll(`{"version": 1, "origin": "~", `+members+`, "urls": [`+rows+`]}`, "~", "https://a.test")
	saved, err := planner.ReadMap(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	report, err := audit.New(saved)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func written(t testing.TB, write func(io.Writer) error) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// throughJSON returns the report as a reader of its JSON sees it.
func throughJSON(t *testing.T, report *audit.Report) (decoded audit.Report) {
	t.Helper()
	if err := json.Unmarshal(written(t, report.WriteJSON), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func describe(findings []*audit.Finding, detail func(*audit.Finding) string) string {
	var parts []string
	for _, finding := range findings {
		parts = append(parts, strings.TrimSpace(finding.URL+" "+detail(finding)))
	}
	return strings.ReplaceAll(strings.Join(parts, ", "), "https://a.test", "")
}

func TestFindings(t *testing.T) {
	report := throughJSON(t, newReport(t, `"coverage": "exhaustive"`, rows))
	if !report.Conclusive || report.OrphanCandidates != nil || report.UnreadPages != 0 {
		t.Errorf("an exhaustive map gives %+v", report)
	}
	for _, test := range []struct {
		findings []*audit.Finding
		detail   func(*audit.Finding) string
		want     string
	}{
		{report.Orphans, func(f *audit.Finding) string { return f.Sitemap }, "/lonely /s.xml"},
		{report.NotInSitemap, func(f *audit.Finding) string { return f.Parent }, "/unlisted /twin"},
		{report.Broken, func(f *audit.Finding) string { return f.Parent + " " + f.Via + " " + f.Text }, "/dead /, /moved-to / /moved Old"},
		{report.Redirects, func(f *audit.Finding) string { return f.Redirect }, "/moved /moved-to"},
		{
			report.BadSitemapEntries, func(f *audit.Finding) string { return f.Sitemap + " " + strings.Join(f.Problems, "+") },
			"/copy /s.xml noindex+canonical, /dead /t.xml broken, /moved /s.xml redirect, /private /s.xml disallowed, /twin /s.xml twin",
		},
	} {
		if got := describe(test.findings, test.detail); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestOnlyAWholeMapHasOrphans(t *testing.T) {
	for members, unread := range map[string]int{
		`"coverage": "partial", "gaps": [{"reason": "maxPages", "count": 7}, {"reason": "sitemapFailed", "count": 1}]`:  7,
		`"coverage": "partial", "gaps": [{"reason": "linksOff", "count": 1}]`:                                           1,
		`"coverage": "exhaustive", "request": {"exclude": ["/x/*"]}, "skipped": {"excluded": 3, "otherOrigin": 100000}`: 3,
	} {
		report := newReport(t, members, rows)
		if got := throughJSON(t, report); got.Conclusive || got.Orphans != nil || len(got.OrphanCandidates) != 1 || got.UnreadPages != unread {
			t.Errorf("%s gives %+v", members, got)
		}
		for _, page := range [][]byte{written(t, report.WriteText), written(t, report.WriteHTML)} {
			if !bytes.Contains(page, []byte("Not conclusive.")) || !bytes.Contains(page, []byte("Orphan candidates")) || bytes.Contains(page, []byte("Orphan pages")) {
				t.Errorf("%s gives\n%.2000s", members, page)
			}
		}
	}
}

func TestNothingIsMissingFromSitemapsThatWereNotRead(t *testing.T) {
	report := newReport(t, `"coverage": "partial", "gaps": [{"reason": "sitemapsOff", "count": 1}]`, `{"url": "~/", "clicks": 0, "status": 200}`)
	if text := written(t, report.WriteText); len(report.NotInSitemap) > 0 || !bytes.Contains(text, []byte("unchecked  Not in a sitemap")) {
		t.Errorf("got\n%s", text)
	}
}

func TestAPartialMapProvesNothingMissingFromASitemap(t *testing.T) {
	report := newReport(t, `"coverage": "partial", "gaps": [{"reason": "limit", "count": 9}]`, `{"url": "~/", "clicks": 0, "status": 200}`)
	if text := written(t, report.WriteText); len(report.NotInSitemap) != 1 || !bytes.Contains(text, []byte("No fault was proven")) {
		t.Errorf("got\n%s", text)
	}
}

func TestLinksThroughARedirectCountForABrokenURL(t *testing.T) {
	report := newReport(t, `"coverage": "exhaustive"`, `
		{"url": "~/a", "status": 302, "redirect": "~/b", "parent": "~/", "inlinks": 3}, {"url": "~/b", "status": 404, "parent": "~/a"}`)
	if got := report.Broken[0]; got.Inlinks != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestTextHasNoControlCharacters(t *testing.T) {
	text := written(t, newReport(t, `"coverage": "partial", "gaps": [{"reason": "\u001b[1m", "message": "\u009b"}]`, rows).WriteText)
	if bytes.ContainsAny(text, "\x1b\u009b") || !bytes.Contains(text, []byte(`Title: \x1b[2Jclear`)) {
		t.Errorf("got %q", text)
	}
}

func TestARedirectLoopIsBrokenAndEndsTheTrace(t *testing.T) {
	report := newReport(t, `"coverage": "partial"`, `
		{"url": "~/a", "status": 302, "redirect": "~/b", "parent": "~/b", "error": "redirect loop"},
		{"url": "~/b", "status": 302, "redirect": "~/a", "parent": "~/a", "error": "redirect loop"}`)
	if len(report.Broken) != 2 || !slices.Equal(report.Broken, report.Redirects) {
		t.Errorf("got %+v", report)
	}
}

func TestOtherFormatsAreRefused(t *testing.T) {
	saved, err := planner.ReadMap(strings.NewReader("https://a.test/"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := audit.New(saved); err == nil || !strings.Contains(err.Error(), "--format json") {
		t.Errorf("got %v", err)
	}
}
