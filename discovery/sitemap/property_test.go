package sitemap_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
	"pgregory.net/rapid"

	"github.com/mapstage/mapstage/discovery/sitemap"
)

// The command line can still choose another seed, or more checks.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// firstWindow is how much of a file the reader takes at first.
const firstWindow = 32 << 10

func oneOf(texts ...string) *rapid.Generator[string] { return rapid.SampledFrom(texts) }

func joined(parts *rapid.Generator[string], most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(parts, 0, most), func(s []string) string { return strings.Join(s, "") })
}

var (
	gaps   = oneOf("", "", "", "\n  ", "\t", "<!-- <url><loc>/old</loc></url> -->", "<?note a?>")
	values = joined(oneOf("https://a.test/", "tea", "é", "茶", "?q=1", " ", "\n", ">", "'", "&amp;", "&amp;amp;", "&lt;", "&quot;", "&#38;", "&#x1F375;",
		"<![CDATA[&amp;<b>]]>", "<![CDATA[]]>", "<!-- - -->"), 4)
	extensions = oneOf("", "", "",
		`<i:image><i:loc>/a.png</i:loc></i:image>`, `<i:loc>/b.png</i:loc>`, `<image xmlns="urn:i"><loc>/c.png</loc><lastmod>1</lastmod></image>`,
		`<x:link rel="alternate" hreflang="de" href="/de?a&amp;b>"/>`, `<x:link href = '/fr"' hreflang='fr' rel='alternate'></x:link>`,
		`<x:link rel="alternate" media="print" href="/print"/>`, `<i:note><![CDATA[<loc>]]></i:note>`)
)

var wellFormedURLSets = rapid.Custom(func(t *rapid.T) string {
	prefix := oneOf("", "", "s:").Draw(t, "prefix")
	element := func(name, content string) string {
		extra := oneOf("", "", "", "", "", " ", ` id="a>b"`).Draw(t, "extra")
		return "<" + prefix + name + extra + ">" + content + "</" + prefix + name + ">" + gaps.Draw(t, "gap")
	}
	var entries strings.Builder
	for range rapid.IntRange(0, 6).Draw(t, "entries") {
		var fields strings.Builder
		names := rapid.Permutation([]string{"loc", "lastmod", "changefreq", "priority"}).Draw(t, "order")
		for _, name := range names[rapid.IntRange(0, 3).Draw(t, "left out"):] {
			fields.WriteString(extensions.Draw(t, "extension") + element(name, values.Draw(t, name)))
		}
		entries.WriteString(element("url", fields.String()))
	}
	return fmt.Sprintf(`<%surlset xmlns:s="urn:s" xmlns:i="urn:i" xmlns:x="urn:x">%s</%[1]surlset>`, prefix, entries.String())
})

func readWithXMLQuery(t *rapid.T, file string) string {
	doc, err := xmlquery.Parse(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, url := range xmlquery.Find(doc, "/*/*[local-name()='url']") {
		field := func(name string) []byte {
			if node := xmlquery.FindOne(url, name+"|s:"+name); node != nil && node.NamespaceURI == url.NamespaceURI {
				return []byte(strings.TrimSpace(node.InnerText()))
			}
			return nil
		}
		if loc := field("loc"); len(loc) > 0 {
			all = append(all, describe(&sitemap.Entry{Loc: loc, Lastmod: field("lastmod"), Changefreq: field("changefreq"), Priority: field("priority")}))
		}
		for _, link := range xmlquery.Find(url, "x:link[@rel='alternate'][@hreflang]") {
			all = append(all, "alternate:"+link.SelectAttr("href"))
		}
	}
	return strings.Join(all, " ")
}

// acrossWindows pads an XML file so that a window ends after its first at bytes.
func acrossWindows(file string, at int) string {
	return "<!--" + spaces[:firstWindow-at-len("<!---->")] + "-->" + file
}

func TestURLSetsAgreeWithXMLQuery(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := wellFormedURLSets.Draw(t, "file")
		want := readWithXMLQuery(t, file)
		for _, file := range []string{file, acrossWindows(file, rapid.IntRange(0, len(file)).Draw(t, "window end"))} {
			if _, got, err := read(strings.NewReader(file)); got != want || err != nil {
				t.Fatalf("got %q, %v\nwant %q", got, err, want)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, e := range slices.Concat(sloppyURLSets, brokenURLSets, indexes, rssFeeds, atomFeeds, lists, others) {
		if len(e.file) < 1000 {
			f.Add(e.file, uint16(len(e.file)/2))
		}
	}
	f.Fuzz(func(t *testing.T, file string, at uint16) {
		format, err := sitemap.Read(strings.NewReader(file), func(e *sitemap.Entry) error {
			if len(e.Loc) == 0 || e.Loc[0] <= ' ' || !utf8.ValidString(describe(e)) {
				t.Errorf("a bad entry: %q", describe(e))
			}
			return nil
		})
		if format == "" && err == nil || format != "" && errors.Is(err, sitemap.ErrNotSitemap) {
			t.Errorf("format %q with error %v", format, err)
		}

		// Neither where a window ends nor the shortcut for plain entries changes anything.
		_, want, wantErr := read(strings.NewReader(acrossWindows(file, 0)))
		variants := []string{acrossWindows(file, int(at)%min(len(file)+1, firstWindow/2))}
		if !strings.Contains(file, "<![") {
			variants = append(variants, acrossWindows(strings.ReplaceAll(file, "<url>", "<URL>"), 0))
		}
		for _, variant := range variants {
			if _, got, err := read(strings.NewReader(variant)); !strings.EqualFold(got, want) || !errors.Is(kindOf(err), kindOf(wantErr)) {
				t.Errorf("got %q, %v\nwant %q, %v", got, err, want, wantErr)
			}
		}
	})
}
