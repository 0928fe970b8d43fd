package links_test

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery/links"
)

const xhtml = "application/xhtml+xml"

var linkCases = []struct{ name, contentType, page, want string }{
	{"spelling", "", "<a\nhref=/a><A HREF='/b'><a id=x href=/c/><a id='>'href = \"/d\" href=/no><a data-href=/no>", "/a /b /c/ /d"},
	{"references", "", `<a href="?a&amp;b&copy=1&region&#038;c&eacute;">`, "?a&b&copy=1&region&cé"},
	{"in values", "", `<body><p title="> <a href=/no>"><p title = '<b> <a href=/no>'><p <a href=/no><a href=/a>`, "/a"},
	{"in comments", "", `<!-- > <a href=/no> --!><!--><a href=/a><? <a href=/no>`, "/a"},
	{"in raw text", "", `<textarea></textareas><a href=/no></textarea><noscript><a href=/a></noscript><plaintext></plaintext><a href=/no>`, "/a"},
	{"script in a script", "", `<script><!-- if (a < b) write("<script></script><a href=/no>") --></script><a href=/a>`, "/a"},
	{"cut off", "", `<a href=/a><a href="/no"`, "/a"},
	{"other elements", "", `<area href=/a><iframe src=/b></iframe><iframe src=""></iframe><frame src=/no><img src=/no>`, "/a /b"},
	{"link", "", `<link rel="x NEXT" href=/a><link rel=alternate href=/no><link rel=alternate hreflang=de href=/b><link rel=sitemap href=/no>`, "/a /b"},
	{"refresh", "", `<meta http-equiv=refresh content="0 ; Url='/a'x"><meta http-equiv=refresh content=1,urn><meta http-equiv=refresh content=url=/no>`, "/a urn"},
	{"frames", "", `<frameset><frame src=/a><noframes><a href=/no></noframes></frameset><frame src=/no>`, "/a"},
	{"svg", "", `<svg><title/><a xlink:href=/a /><![CDATA[><a href=/no>]]><desc><style><a href=/no></style></desc></svg><a href=/b>`, "/a /b"},
	{"svg left open", "", `<a href=/a><svg><path></a><script>"<a href=/no>"</script>`, "/a"},
	{"math", "", `<math><mi><xmp><a href=/no></xmp></mi><style/></math><a href=/a>`, "/a"},
	{"template", "", `<template><base href=/no><a href=/a></template><svg><desc><template></template></desc></svg><a href=/b>`, "/a /b"},
	{"deep", "", strings.Repeat("<div>", 600) + "<a href=/a>", "/a"},
	{"robots and base", "", `<title>x</title><meta name=robots content="none"><base href=/no><script type=module></script>`, ""},
	{"XHTML", xhtml, `<title/><script src="x"/><a href="/a"/><![CDATA[><a href="/no">]]><script>"<a href='/no'>"</script>`, "/a"},
	{"XHTML is UTF-8", xhtml, strings.Repeat(" ", 1024) + `<a href="/é"/>`, "/é"},
	{"XML declaration", xhtml, "<?xml version='1.0' encoding='koi8-r'?><meta charset='utf-8'/><a href='/\xd6'/>", "/ж"},
	{"false XML declaration", xhtml, `<?xml version="1.0" encoding="UTF-16"?><a href="/é"/>`, "/é"},
	{"header before XML declaration", xhtml + ";charset=utf-8", `<?xml version="1.0" encoding="koi8-r"?><a href="/é"/>`, "/é"},
	{"undeclared HTML is windows-1252", "", strings.Repeat(" ", 1024) + `<a href="/é">`, "/Ã©"},
}

func TestLinks(t *testing.T) {
	var skimmer links.Skimmer // one for all, so that what a page leaves behind would show
	for _, c := range linkCases {
		var got []string
		for _, link := range skimmer.Skim([]byte(c.page), c.contentType).Links {
			got = append(got, string(link.Href))
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAppendText(t *testing.T) {
	for _, c := range []struct{ contentType, page, want string }{
		{"", "<a href>\n One <b>t</b>wo<!-- no -->&amp;&nbsp;\xff </a>no", "One two&\u00a0ÿ"},
		{"", "<a href><h2>One</h2><p>two<br>three</a>", "One two three"},
		{"", "<a href><style>no</style>One<script>'</a>'</script> two</a>", "One two"},
		{"", "<a href> <img alt=''><img alt=' One '><img alt=no></a><a href><img alt=no>Two</a>", "One|Two"},
		{"", "<a href><svg><style/><title>One</title></svg></a>", "One"},
		{"", "<a href>One<area href alt=Two><a name=x>no<a href>Three", "One|Two|Three"},
		{"", "<td><a href>One<td>no<a href><table><td>Two<td>too</table></a>", "One|Two too"},
		{"", "<link rel=next href=x>no<iframe src=x>no</iframe>", "|"},
		{xhtml, "<a href=''/>no<a href=''><![CDATA[&amp;<b>]]></a>", "|&amp;<b>"},
	} {
		page := new(links.Skimmer).Skim([]byte(c.page), c.contentType)
		var got []byte
		for _, link := range page.Links {
			got = page.AppendText(append(got, '|'), link)
		}
		if string(got) != "|"+c.want {
			t.Errorf("%q: got %q, want %q", c.page, got, "|"+c.want)
		}
	}
}

func TestEncodingOfQueries(t *testing.T) {
	for label, want := range map[string]string{"utf-8": "", "utf-16le": "", "koi8-r": "\xd6", "iso-2022-jp": "\x1b$B'X\x1b(B"} {
		var got string
		if enc := new(links.Skimmer).Skim(nil, "text/html; charset="+label).Encoding; enc != nil {
			got, _ = enc.NewEncoder().String("ж")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", label, got, want)
		}
	}
}

func TestIsHTML(t *testing.T) {
	for contentType, want := range map[string]bool{
		"text/html": true, " Text/HTML ;charset=": true, "text/html, text/html": true, xhtml: true,
		"": false, "text/htmlx": false, "text/plain; x=text/html": false, "application/xml": false,
	} {
		if links.IsHTML(contentType) != want {
			t.Errorf("%q: want %v", contentType, want)
		}
	}
}

// readAll skims a page and reads the text of every link.
func readAll(skimmer *links.Skimmer, body, text []byte) {
	page := skimmer.Skim(body, "text/html")
	for _, link := range page.Links {
		text = page.AppendText(text[:0], link)
	}
}

func TestLinksAllocateNothing(t *testing.T) {
	allocations := func(count int) float64 {
		var skimmer links.Skimmer
		body := []byte("<meta charset=utf-8>" + strings.Repeat(`<a href="/é?a&amp;b&#38;c=1"><svg></svg>Thé &lt;1&gt;</a>`, count))
		text := make([]byte, 0, 64)
		return testing.AllocsPerRun(10, func() { readAll(&skimmer, body, text) })
	}
	if few, many := allocations(20), allocations(2000); many > few {
		t.Errorf("%v allocations for 20 links, but %v for 2000", few, many)
	}
}

// hostilePages each repeat one piece after a start.
var hostilePages = map[string][2]string{
	"open anchors":       {"", "<a href>"},
	"open raw text":      {"<svg>", "<a href><style>"},
	"open tags":          {"<body>", "<b <a "},
	"open quotes":        {"<body>", `<b c="> <a>`},
	"attributes":         {"<meta ", "a "},
	"end tags":           {strings.Repeat("<svg>", 100), "</svx>"},
	"depth":              {"", "<svg>"},
	"comment":            {"<!--", "->"},
	"script":             {"<script><!--", "<script>"},
	"references":         {"<a href>", "&a1&#1"},
	"one long reference": {"<a href>&", "a"},
	"broken text":        {"<meta charset=utf-8><a href>", "\xff&"},
	"decoded addresses":  {"<meta charset=utf-8>", "<a href=é>"},
	"decoded text":       {"<meta charset=utf-8><a href>", "é<b>"},
	"tokens":             {"<link rel='", "a "},
}

func hostilePage(parts [2]string, size int) []byte {
	return slices.Concat([]byte(parts[0]), bytes.Repeat([]byte(parts[1]), size/len(parts[1])), []byte("'>"))
}

// Quadratic time would not end at this size. BenchmarkHostilePages gives the times.
func TestHostilePagesTakeLittleMemory(t *testing.T) {
	for name, parts := range hostilePages {
		body := hostilePage(parts, 4<<20)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		readAll(new(links.Skimmer), body, nil)
		runtime.ReadMemStats(&after)
		if times := (after.TotalAlloc - before.TotalAlloc) / uint64(len(body)); times > 16 {
			t.Errorf("%s: allocated %d times the page's size, garbage included", name, times)
		}
	}
}

func BenchmarkHostilePages(b *testing.B) {
	for name, parts := range hostilePages {
		b.Run(name, func(b *testing.B) {
			body := hostilePage(parts, 32<<20)
			b.ReportAllocs()
			for b.Loop() {
				readAll(new(links.Skimmer), body, nil)
			}
		})
	}
}
