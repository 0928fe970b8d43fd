package export_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/export"
)

func read(t *testing.T, file string) *planner.Map {
	t.Helper()
	saved, err := planner.ReadMap(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestCSVKeepsTextAsText(t *testing.T) {
	for title, want := range map[string]string{
		`"=HYPERLINK(\"x\")"`: `'=HYPERLINK("x")`,
		`"+1"`:                "'+1",
		`" -2"`:               "' -2",
		`"@SUM(A1)"`:          "'@SUM(A1)",
		`"\t=1"`:              `'\t=1`,
		`"a = b, \"Café\""`:   `a = b, "Café"`,
		`"\u001b[2J\n=1"`:     `\x1b[2J\n=1`,
	} {
		var out strings.Builder
		err := export.CSV(&out, read(t, `{"urls": ["nonsense", "https://a.test/bare", {"url": "https://a.test/", "sources": ["start", "link"],
			"depth": 0, "clicks": 0, "status": 200, "noindex": true, "title": `+title+`, "lastmod": `+title+`}]}`))
		text, hasBOM := strings.CutPrefix(out.String(), "\ufeff")
		if err != nil || !hasBOM || strings.Count(text, "\r\n") != 3 {
			t.Fatalf("got %q, %v", &out, err)
		}
		lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if bare := strings.Join(lines[1], ""); bare != "https://a.test/bare" {
			t.Errorf("a bare URL has more cells: %q", lines[1])
		}
		cells := map[string]string{
			"url": "https://a.test/", "sources": "start link", "depth": "0", "clicks": "0", "status": "200", "noindex": "true", "title": want, "lastmod": want,
		}
		for i, name := range lines[0] {
			if lines[2][i] != cells[name] {
				t.Errorf("%s is %q, want %q", name, lines[2][i], cells[name])
			}
		}
	}
}

type entry struct {
	Loc        string `xml:"loc"`
	Lastmod    string `xml:"lastmod"`
	Changefreq string `xml:"changefreq"`
	Priority   string `xml:"priority"`
}

// entries parses a urlset or an index with another parser than mapstage's.
func entries(t *testing.T, file export.File, root string) []entry {
	t.Helper()
	var parsed struct {
		XMLName xml.Name
		Entries []entry `xml:",any"`
	}
	if err := xml.Unmarshal(file.Data, &parsed); err != nil {
		t.Fatal(err)
	}
	if want := (xml.Name{Space: "http://www.sitemaps.org/schemas/sitemap/0.9", Local: root}); parsed.XMLName != want {
		t.Fatalf("%s has the root %v", file.Name, parsed.XMLName)
	}
	return parsed.Entries
}

func newSitemap(t *testing.T, file string) *export.Sitemap {
	t.Helper()
	sitemap, err := export.NewSitemap(read(t, file), "")
	if err != nil {
		t.Fatal(err)
	}
	return sitemap
}

func TestSitemapHoldsOnlyWhatBelongs(t *testing.T) {
	sitemap := newSitemap(t, `{"origin": "https://a.test", "urls": [
		{"url": "https://a.test/", "status": 200, "canonical": "https://a.test/", "changefreq": "Daily", "priority": "0.8"},
		{"url": "https://a.test/it's?a=1&b=2", "changefreq": "sometimes", "priority": "1.5"},
		{"url": "https://a.test/café", "priority": "0,5"},
		"https://a.test/#again", "https://sub.a.test/", "nonsense", "https://a.test/`+strings.Repeat("x", 2033)+`",
		{"url": "https://a.test/1", "status": 404}, {"url": "https://a.test/2", "error": "timeout"},
		{"url": "https://a.test/3", "status": 301, "redirect": "https://a.test/"}, {"url": "https://a.test/4", "noindex": true},
		{"url": "https://a.test/5", "disallowed": true}, {"url": "https://a.test/6", "canonical": "https://a.test/"}]}`)
	want := []entry{{Loc: "https://a.test/", Changefreq: "daily", Priority: "0.8"}, {Loc: "https://a.test/it's?a=1&b=2"}, {Loc: "https://a.test/caf%C3%A9"}}
	if got := entries(t, sitemap.Files[0], "urlset"); !slices.Equal(got, want) || len(sitemap.Files) != 1 || sitemap.Files[0].Name != "sitemap.xml" {
		t.Errorf("got %v in %d files", got, len(sitemap.Files))
	}
	leftOut := map[string]int{
		"duplicate": 1, "otherOrigin": 1, "tooLong": 1, "broken": 2, "redirect": 1, "noindex": 1, "disallowed": 1, "canonical": 1,
	}
	if sitemap.Listed != 3 || !maps.Equal(sitemap.LeftOut, leftOut) {
		t.Errorf("listed %d, left out %v", sitemap.Listed, sitemap.LeftOut)
	}
}

func TestSitemapKeepsOnlyAValidLastmod(t *testing.T) {
	for published, want := range map[string]string{
		"2026-12-01":                "2026-12-01",
		"2026-12-01T10:00:00+00:00": "2026-12-01T10:00:00+00:00",
		"2026-12-01T10:00:00.5Z":    "2026-12-01T10:00:00.5Z",
		"2026-12-01T10:00:00,5Z":    "2026-12-01",
		"2026-12-01T1:00:00Z":       "2026-12-01",
		"2026-12-01T10:00:00+20:00": "2026-12-01",
		"2026-12-01T10:00Z":         "2026-12-01",
		"2026-12-01 10:00:00":       "2026-12-01",
		"2026-12-011":               "",
		"2026-02-30":                "",
		"0000-01-01":                "",
		"01/12/2026":                "",
		"<x>":                       "",
	} {
		sitemap := newSitemap(t, `[{"url": "https://a.test/", "lastmod": "`+published+`"}]`)
		if got := entries(t, sitemap.Files[0], "urlset")[0].Lastmod; got != want {
			t.Errorf("%s becomes %q, want %q", published, got, want)
		}
	}
}

func TestSitemapSplitsAtTheProtocolsLimits(t *testing.T) {
	for _, test := range []struct {
		urls    int
		padding string
		files   int
	}{{50_000, "", 1}, {50_001, "", 3}, {5_200, strings.Repeat("&", 2000), 3}} { // & takes five bytes
		var list strings.Builder
		for i := range test.urls {
			fmt.Fprintf(&list, "https://a.test/%d%s\n", i, test.padding)
		}
		files := newSitemap(t, list.String()).Files
		if len(files) != test.files {
			t.Fatalf("%d URLs make %d files, want %d", test.urls, len(files), test.files)
		}
		total := 0
		for _, file := range files {
			count := bytes.Count(file.Data, []byte("<url>"))
			if total += count; count > 50_000 || len(file.Data) > 50_000_000 || count > 0 && !bytes.HasSuffix(file.Data, []byte("</url>\n</urlset>\n")) {
				t.Errorf("%s has %d URLs in %d bytes", file.Name, count, len(file.Data))
			}
		}
		if total != test.urls {
			t.Errorf("%d of %d URLs are listed", total, test.urls)
		}
		if len(files) == 1 {
			continue
		}
		want := []entry{{Loc: "https://a.test/" + files[0].Name}, {Loc: "https://a.test/" + files[1].Name}}
		if got := entries(t, files[2], "sitemapindex"); !slices.Equal(got, want) || files[2].Name != "sitemap.xml" {
			t.Errorf("%s lists %v", files[2].Name, got)
		}
	}
}

func TestSitemapOfSeveralOriginsNeedsAChoice(t *testing.T) {
	saved := read(t, "https://a.test/\nhttps://b.test/")
	if _, err := export.NewSitemap(saved, ""); err == nil || !strings.Contains(err.Error(), "--origin") {
		t.Errorf("got %v", err)
	}
	sitemap, err := export.NewSitemap(saved, "https://B.test/")
	if err != nil {
		t.Fatal(err)
	}
	if got := entries(t, sitemap.Files[0], "urlset"); !slices.Equal(got, []entry{{Loc: "https://b.test/"}}) {
		t.Errorf("got %v", got)
	}
}

func TestTreeOfAnEndlessPathStaysSmall(t *testing.T) {
	var out strings.Builder
	if err := export.Tree(&out, read(t, "https://a.test"+strings.Repeat("/a", 100_000))); err != nil {
		t.Fatal(err)
	}
	if lines := strings.Count(out.String(), "\n"); lines != 33 {
		t.Errorf("the tree has %d lines", lines)
	}
}
