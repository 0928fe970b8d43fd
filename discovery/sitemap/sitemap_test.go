package sitemap_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/mapstage/mapstage/discovery/sitemap"
)

// describe gives an entry as "loc", "sitemap:loc" or "alternate:loc", with its
// other values after bars if it has any.
func describe(e *sitemap.Entry) string {
	text := strings.TrimRight(string(bytes.Join([][]byte{e.Loc, e.Lastmod, e.Changefreq, e.Priority}, []byte("|"))), "|")
	switch {
	case e.IsSitemap:
		return "sitemap:" + text
	case e.IsAlternate:
		return "alternate:" + text
	}
	return text
}

func read(r io.Reader) (format sitemap.Format, entries string, err error) {
	var all []string
	format, err = sitemap.Read(r, func(e *sitemap.Entry) error {
		all = append(all, describe(e))
		return nil
	})
	return format, strings.Join(all, " "), err
}

// errBroken stands for any error but the two that the package names.
var errBroken = errors.New("broken")

func kindOf(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sitemap.ErrTooLarge):
		return sitemap.ErrTooLarge
	case errors.Is(err, sitemap.ErrNotSitemap):
		return sitemap.ErrNotSitemap
	}
	return errBroken
}

type example struct{ name, file, entries string }

func check(t *testing.T, wantFormat sitemap.Format, wantErr error, examples []example) {
	t.Helper()
	for _, e := range examples {
		format, entries, err := read(strings.NewReader(e.file))
		if format != wantFormat || entries != e.entries || !errors.Is(kindOf(err), wantErr) {
			t.Errorf("%s:\n got %q, %.200q, %v\nwant %q, %.200q, %v", e.name, format, entries, err, wantFormat, e.entries, wantErr)
		}
	}
}

func urls(locs ...string) string {
	return "<url><loc>" + strings.Join(locs, "</loc></url><url><loc>") + "</loc></url>"
}

func urlset(content string) string {
	return `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">` + content + "</urlset>"
}

func declaration(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` }

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func encoded(enc encoding.Encoding, text string) string {
	text, _ = enc.NewEncoder().String(text)
	return text
}

var (
	twoPages = urlset(urls("/tea", "/cups"))
	long     = strings.Repeat("x", 3<<20)
	spaces   = strings.Repeat(" ", 3<<20)
)

var sloppyURLSets = []example{
	{"empty", "<urlset/>", ""},
	{"all fields, in any order", urlset("<url><priority>.50</priority><changefreq> Daily </changefreq><loc>/tea</loc><lastmod>soon</lastmod></url>" + urls("/cups")), "/tea|soon|Daily|.50 /cups"},
	{"an entry without an address", urlset("<url><lastmod>2026</lastmod></url><url/><url><loc/></url>" + urls("/tea")), "/tea"},
	{"stylesheet and DOCTYPE", declaration("utf-8") + `<?xml-stylesheet href="a.xsl"?><!DOCTYPE urlset [<!ENTITY a "<b>">]>` + twoPages, "/tea /cups"},
	{"a warning in HTML first", "<br />\n<b>Notice</b>: it's < 3 in <b>/srv/map.php</b><br />\n" + declaration("utf-8") + twoPages, "/tea /cups"},
	{"warnings in text first", strings.Repeat("Deprecated: f() in /srv/map.php on line 3\n", 2000) + "ok" + twoPages, "/tea /cups"},
	{"a warning between entries", urlset(urls("/tea") + "<br /><b>Notice</b>: oops" + urls("/cups")), "/tea /cups"},
	{"junk after the end", twoPages + "0<!-- cached --><html><script>if (a<b) {", "/tea /cups"},
	{"two documents", twoPages + "\n\uFEFF" + declaration("utf-8") + urlset(urls("/pots")), "/tea /cups /pots"},
	{"a root in a root", urlset(twoPages + urls("/pots")), "/tea /cups /pots"},
	{"entries after an early end", twoPages + urls("/pots") + "</urlset>", "/tea /cups /pots"},
	{"prefixes", "<s:urlset><s:url><i:loc>/a.png</i:loc><s:loc>/tea</s:loc><s:lastmod>1</s:lastmod></s:url></s:urlset>", "/tea|1"},
	{"a prefix below the root", "<urlset><s:url><s:loc>/tea</s:loc></s:url></urlset>", "/tea"},
	{"letter case", "<UrlSet><URL><Loc>/Tea</LOC ><lastMod>1</lastMod></url></urlset>", "/Tea|1"},
	{"unclosed url", urlset("<url><loc>/tea</loc><url><loc>/cups</loc><lastmod>1</lastmod>"), "/tea /cups|1"},
	{"unclosed loc", urlset("<url><loc>/tea<lastmod>1</url><url><loc>/cups<loc></url>"), "/tea|1 /cups"},
	{"unclosed extension", urlset("<url><br><loc>/tea</loc></url><url><loc>/cups<i:image></url>"), "/tea /cups"},
	{"two addresses after an unclosed extension", urlset("<url><br><loc>/tea</loc><loc>/cups</loc></url>"), "/tea /cups"},
	{"a wrong end tag", urlset("<url><loc>/tea</lco></url></url>" + urls("/cups")), "/tea /cups"},
	{"two addresses in an entry", urlset("<url><loc>/tea</loc><lastmod>1</lastmod><loc>/cups</loc></url>"), "/tea|1 /cups"},
	{"no url", urlset("<loc>/tea</loc><lastmod>1</lastmod><loc>/cups</loc>"), "/tea|1 /cups"},
	{"another name for url", urlset("<page><loc>/tea</loc></page><page><loc>/cups</loc></page>"), "/tea /cups"},
	{"no loc", urlset("<url> https://a.test/tea </url><url>to do</url>"), "https://a.test/tea"},
	{"a sitemap among pages", urlset(urls("/tea") + "<sitemap><loc>/more</loc></sitemap>"), "/tea sitemap:/more"},
	{"control characters", urlset("\x01<url>\x00<loc>\x0b/tea\x1f\u00a0</loc><n:title>\x08</n:title></url>") + "\x00\x1a", "/tea"},
	{"a stray angle bracket", urlset("<url><n:title>1 < 2 <3</n:title><loc>/a<1</loc></url>"), "/a<1"},
	{"references", urlset(urls("/?a&amp;amp;b", "/&#xE9;&#233;&eacute;&sol;&lt;&apos;", "/?a&reg=1&copyright;&#;&")), "/?a&amp;b /ééé/<' /?a&reg=1&copyright;&#;&"},
	{"CDATA and comments", urlset(urls("/a&amp;<![CDATA[&amp;]]><!-- </loc> -->b") + "<!--" + urls("/old") + "-->"), "/a&&amp;b"},
	{"images and videos", urlset("<url><image:image><image:loc>/a.png</image:loc></image:image><image><loc>/b.png</loc></image><loc>/tea</loc>" +
		"<v:video><loc>/c.mp4</loc><lastmod>1</lastmod><v:content_loc>/d.mp4</v:content_loc></v:video><image><url>/e.png</url></image></url>"), "/tea"},
	{"alternates", urlset(`<url><x:link href='/de?a&amp;b' HREFLANG=de rel="Alternate"></x:link><loc>/tea</loc><lastmod>1</lastmod>` +
		`<x:link rel="alternate" media="print" href="/p"/><x:link rel="amphtml" hreflang="en" href="/amp"/></url>`), "/tea|1 alternate:/de?a&b"},
}

func TestURLSets(t *testing.T) {
	check(t, sitemap.URLSet, nil, sloppyURLSets)
	check(t, sitemap.URLSet, nil, []example{
		{"long padding", spaces + urlset(spaces+urls(spaces+"/tea"+spaces)) + spaces, "/tea"},
		{"a long comment", "<!--" + long + "-->" + twoPages, "/tea /cups"},
		{"long captions", urlset("<url><c>" + long + "<![CDATA[" + long + "]]></c><loc>/tea</loc></url>"), "/tea"},
	})
}

var brokenURLSets = []example{
	{"cut in an address", "<urlset>" + urls("/tea") + "<url><loc>/cu", "/tea"},
	{"cut in a date", "<urlset><url><loc>/tea</loc><lastmod>20", "/tea"},
	{"cut between entries", "<urlset>" + urls("/tea"), "/tea"},
	{"cut by an error message", "<urlset>" + urls("/tea") + "<url><loc>/cu<br /><b>Fatal error</b>: out of memory", "/tea"},
	{"the second document is cut", twoPages + declaration("utf-8"), "/tea /cups"},
	{"written over by another", "<urlset><url><loc>/po" + declaration("utf-8") + twoPages, "/tea /cups"},
	{"no root", urls("/tea", "/cups"), "/tea /cups"},
	{"an unclosed comment", urlset(urls("/tea") + "<!-- " + urls("/cups")), "/tea"},
	{"unclosed CDATA", urlset(urls("<![CDATA[/tea", "<![CDATA[/cups]]>", "/pots")), "/pots"},
	{"an unclosed quote", urlset(`<url><loc>/tea</loc><x a="/></url>` + urls("/cups") + `<url><x a=""/></url>`), "/tea"},
	{"a warning in an address", urlset(urls("/te<br /><b>Notice</b>: oops a", "/cups")), "/cups"},
	{"a loc without its bracket", urlset("<url<loc>/tea</loc></url>" + urls("/cups")), "/cups"},
	{"entities of its own", `<!DOCTYPE urlset [<!ENTITY site "https://a.test">]>` + urlset(urls("&site;/tea", "/cups")), "/cups"},
	{"gzip without its checksum", strings.TrimSuffix(gzipped(twoPages), "\x00"), "/tea /cups"},
}

func TestBrokenFilesKeepTheirEntries(t *testing.T) {
	check(t, sitemap.URLSet, errBroken, brokenURLSets)
	check(t, sitemap.Index, errBroken, []example{{"index", "<sitemapindex><sitemap><loc>/a</loc></sitemap><sitemap><loc>/b", "sitemap:/a"}})
	check(t, sitemap.RSS, errBroken, []example{
		{"cut", "<rss><channel><item><link>/a</link></item><item><link>/b", "/a"},
		{"unclosed CDATA", "<rss><item><link>/a</link><t><![CDATA[</t></item><item><link>/b</link><t><![CDATA[]]></t></item></rss>", "/a"},
	})
	check(t, sitemap.Text, errBroken, []example{{"no scheme", "https://a.test/\nwww.a.test/tea\nhttps://a.test/cups", "https://a.test/ https://a.test/cups"}})
	check(t, "", errBroken, []example{
		{"only a declaration", declaration("utf-8") + "\n", ""},
		{"cut in the root", `<urlset xmlns="http://www.si`, ""},
		{"bad gzip", "\x1f\x8bnonsense and more", ""},
		{"gzip without end", gzipped(gzipped(gzipped(gzipped(gzipped(twoPages))))), ""},
	})
}

var indexes = []example{
	{"plain", "<sitemapindex><sitemap><loc> /a?b=1&c=2&amp;d </loc><lastmod>1</lastmod></sitemap><sitemap/></sitemapindex>", "sitemap:/a?b=1&c=2&d|1"},
	{"sloppy", "oops<s:SitemapIndex><s:sitemap><s:LOC>/m&auml;p\x01<s:sitemap><s:loc><![CDATA[/b]]></s:loc></s:sitemapindex>", "sitemap:/mäp sitemap:/b"},
	{"no loc", "<sitemapindex><sitemap>https://a.test/a</sitemap></sitemapindex>", "sitemap:https://a.test/a"},
	{"no sitemap", "<sitemapindex><loc>/a</loc><loc>/b</loc></sitemapindex>", "sitemap:/a sitemap:/b"},
	{"url for sitemap", "<sitemapindex>" + urls("/a.xml", "/b.xml.gz?p=2", "/sitemap.php?p=2", "/tea") + "</sitemapindex>", "sitemap:/a.xml sitemap:/b.xml.gz?p=2 sitemap:/sitemap.php?p=2 /tea"},
	{"then a urlset", "<sitemapindex><sitemap><loc>/a</loc></sitemap></sitemapindex>" + twoPages, "sitemap:/a /tea /cups"},
}

func TestIndexes(t *testing.T) { check(t, sitemap.Index, nil, indexes) }

var rssFeeds = []example{
	{"2.0", `<rss><channel><link>/blog</link><image><url>/logo</url><link>/</link></image><item><guid>/?p=1</guid><link>/tea</link>` +
		`<enclosure url="/a.mp3"/><comments>/c</comments><pubDate>Mon</pubDate></item></channel></rss>`, "/tea|Mon"},
	{"1.0", `<rdf:RDF><channel><link>/</link><items><rdf:Seq><rdf:li resource="/x"/></rdf:Seq></items></channel><item><link>/tea</link><dc:date>1</dc:date></item></rdf:RDF>`, "/tea|1"},
	{"guids", `<rss><item><link/><guid isPermaLink="TRUE">/tea</guid></item><item><guid>tag:a,1</guid></item><item><guid>17</guid></item>` +
		`<item><guid isPermaLink="False">/17</guid></item><item><guid isPermaLink="false">https://a.test/cups</guid></item></rss>`, "/tea https://a.test/cups"},
	{"links of Atom", `<rss><item><atom:link rel="self" href="/feed"/><link>/tea</link></item><item><atom:link href="/cups"/></item></rss>`, "/tea /cups"},
	{"HTML in an item", `<rss><item><title>R&D &nbsp;< 3</title><description><p>a<br><link href="/a.css"></description><link>/?a&b</link><item><link>/tea</link></rss>`, "/?a&b /tea"},
	{"a post about sitemaps", "<rss><item><description><![CDATA[" + twoPages + "]]></description><link>/tea</link></item></rss>", "/tea"},
}

var atomFeeds = []example{
	{"one page an entry", `<feed><link href="/"/><entry><id>/id</id><source><link href="/other"/></source><link rel="edit" href="/edit"/><link type="application/pdf" href="/a.pdf"/>` +
		`<link rel="alternate" href="/tea"/><link href="/tee" hreflang="de"/><published>1</published><updated>2</updated></entry></feed>`, "/tea|2 alternate:/tee"},
	{"prefixes", `<a:feed><a:entry><a:link href="/tea"/></a:entry><a:entry><a:link rel="enclosure" href="/a.mp3"/></a:entry></a:feed>`, "/tea"},
	{"a relative xml:base", `<feed xml:base=" r&amp;d/ "><entry><link href="tea"/></entry></feed>`, "r&d/tea"},
	{"xml:base", `<feed xml:base="https://a.test/blog/"><entry xml:base="2026/"><link href="tea"/></entry><entry><link href="/cups"/></entry></feed>`, "https://a.test/blog/2026/tea https://a.test/cups"},
}

func TestFeeds(t *testing.T) {
	check(t, sitemap.RSS, nil, rssFeeds)
	check(t, sitemap.Atom, nil, atomFeeds)
}

var lists = []example{
	{"line ends", "http://a/1\rhttp://a/2\r\n\r\n  HTTPS://a/3 \nhttp://a/4", "http://a/1 http://a/2 HTTPS://a/3 http://a/4"},
	{"titles and comments", "[Pages] of a <test> site\n# by <rss@a.test>\n// x\nURL\nhttp://a/1 # home\n#http://a/old\nftp://a/f\n<!-- cached -->", "http://a/1"},
	{"a warning in HTML first", "<!-- made today -->\n<br />\n<b>Notice</b>: oops in <b>/srv/map.php</b><br />\nhttp://a/1", "http://a/1"},
	{"nothing is decoded", "http://a/?b&amp;c,d;e#f", "http://a/?b&amp;c,d;e#f"},
	{"columns", "\"http://a/1,2\",x\nhttp://a/3\t2026", "http://a/1,2 http://a/3"},
	{"spaces", "http://a/green tea http://a/2", "http://a/green tea http://a/2"},
	{"paths", "/tea\n/cups\n", "/tea /cups"},
	{"two lists joined", "\uFEFFhttp://a/1\n\uFEFFhttp://a/2", "http://a/1 http://a/2"},
}

func TestLists(t *testing.T) { check(t, sitemap.Text, nil, lists) }

var others = []example{
	{"empty", "", ""},
	{"blank", " \r\n", ""},
	{"a message", "Not found\n/sitemap.xml is not here. See https://a.test/", ""},
	{"HTML", "<!DOCTYPE html>\n<html><body>\nhttps://a.test/\n<script>'" + twoPages + "'</script>", ""},
	{"HTML without its frame", "<!doctype html><title>Oops</title>\nhttps://a.test/\n<p><url>https://a.test/</url>", ""},
	{"XHTML", declaration("utf-8") + "<html/>", ""},
	{"other XML", declaration("utf-8") + "<Error><Code>NoSuchKey</Code><Url>https://a.test/</Url></Error>", ""},
	{"JSON", "{\n\"urls\": [\n\"https://a.test/\"\n]}", ""},
	{"a JSON array", "[\n\"https://a.test/\"\n]", ""},
	{"robots.txt", "User-agent: *\nSitemap: https://a.test/s.xml", ""},
	{"an image", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\n/\xff\x01\n", ""},
	{"gzipped HTML", gzipped("<html>"), ""},
}

func TestWhatIsNoSitemap(t *testing.T) { check(t, "", sitemap.ErrNotSitemap, others) }

func TestPackingAndEncodings(t *testing.T) {
	file := urlset(urls("/thé"))
	check(t, sitemap.URLSet, nil, []example{
		{"gzip", gzipped(file), "/thé"},
		{"gzip twice", gzipped(gzipped(file)), "/thé"},
		{"gzip members", gzipped(file[:70]) + gzipped("") + gzipped(file[70:]), "/thé"},
		{"junk around gzip", "\r\n" + gzipped(file) + "<!-- cached -->", "/thé"},
		{"UTF-16", gzipped(encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), file)), "/thé"},
		{"UTF-16 without a mark", encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), declaration("UTF-16")+file), "/thé"},
		{"the mark beats the declaration", "\uFEFF" + declaration("latin1") + file, "/thé"},
		{"a false claim of UTF-16", declaration("utf-16") + file, "/thé"},
		{"an unknown encoding", declaration("runes") + file, "/thé"},
		{"a late declaration", "\nNotice: oops\n<?xml version='1.0' encoding = 'Windows-1252'?>" + encoded(charmap.Windows1252, file), "/thé"},
		{"Shift JIS", encoded(japanese.ShiftJIS, declaration("Shift_JIS")+urlset(urls("/茶"))), "/茶"},
		{"invalid UTF-8", urlset(urls("/th\xe9", "/cups")), "/th\uFFFD /cups"},
	})
	check(t, sitemap.Text, nil, []example{
		{"UTF-16", encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "http://a/thé\r\n"), "http://a/thé"},
	})
}

func TestCutAnywhereIsAnError(t *testing.T) {
	for _, file := range []string{
		urlset(`<url><loc><![CDATA[/tea]]></loc><!-- a --></url>` + urls("/a&amp;b")),
		"<sitemapindex><sitemap><loc>/tea</loc></sitemap></sitemapindex>",
		`<feed><entry><link href="/tea"/></entry></feed>`,
		gzipped("http://a/tea\nhttp://a/cups\n"),
	} {
		_, whole, _ := read(strings.NewReader(file))
		for size := range len(file) {
			_, entries, err := read(strings.NewReader(file[:size]))
			if err == nil || entries != "" && !strings.HasPrefix(whole+" ", entries+" ") {
				t.Errorf("%q gave %q, %v", file[:size], entries, err)
			}
		}
	}
}

func TestErrorsOfTheReaderAreReturned(t *testing.T) {
	lost := errors.New("connection lost")
	for _, e := range []example{
		{"at once", "", ""},
		{"in a list", "http://a/tea\nhttp://a/cu", "http://a/tea"},
		{"after the root", twoPages, "/tea /cups"},
		{"after a gzip member", gzipped(twoPages), "/tea /cups"},
	} {
		_, entries, err := read(io.MultiReader(iotest.OneByteReader(strings.NewReader(e.file)), iotest.ErrReader(lost)))
		if entries != e.entries || !errors.Is(err, lost) {
			t.Errorf("%s: got %q, %v", e.name, entries, err)
		}
	}
}

func TestAnErrorOfTheCallerEndsReading(t *testing.T) {
	enough := errors.New("enough")
	for _, b := range []bomb{{start: "<urlset>", unit: urls("/a")}, {unit: "/a\n"}, {start: "<rss>", unit: "<item><link>/a</link></item>"}} {
		calls, r := 0, b.open()
		_, err := sitemap.Read(r, func(*sitemap.Entry) error {
			calls++
			return enough
		})
		if !errors.Is(err, enough) || calls != 1 || r.given > 1<<20 {
			t.Errorf("%q: %d calls, %d bytes read, %v", b.unit, calls, r.given, err)
		}
	}
}

// xmlquery shares its compiled queries between all readers.
func TestReadersRunSideBySide(t *testing.T) {
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for range 50 {
				TestIndexes(t)
				TestFeeds(t)
			}
		})
	}
	readers.Wait()
}
