package sitemap_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery/sitemap"
)

var allBombs = flag.Bool("all-bombs", false, "read every kind of endless file, not only the quick ones")

// bomb is a file that repeats its unit without end.
type bomb struct {
	name, start, unit string
	isQuick           bool
}

var bombs = []bomb{
	{"spaces", "", " ", true},
	{"comment", "<urlset><!--", "x", true},
	{"loc", "<urlset><url><loc>", "x", true},
	{"attribute", "<feed a='", "x", true},
	{"HTML", "<html>", "<p>", true},
	{"urls", "<urlset>", urls("https://a.test/tea"), true},
	{"gzip header", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00", "\x00\x00\x00\xff\xff", false},
	{"gzip members", "", gzipped(""), false},
	{"zeros", "", "\x00", false},
	{"letters", "", "x", false},
	{"line ends", "", "\n", false},
	{"titles", "", "a <b\n", false},
	{"long titles", "", "a<" + strings.Repeat("<x", 2000) + "\n", false},
	{"lines", "", "https://a.test/\n", false},
	{"junk lines", "https://a.test/\n", "a.b\n", false},
	{"CDATA", "<rss><item><link><![CDATA[", "x", false},
	{"nesting", "<urlset><url>", "<a>", false},
	{"nesting in a feed", "<feed><entry>", "<a>", false},
	{"end tags", "<urlset><url>" + strings.Repeat("<a>", 100), "</b>", false},
	{"roots", "", "<rss>", false},
	{"brackets", "<urlset>", "<", false},
	{"empty urls", "<urlset>", "<url/>", false},
	{"references", "<urlset>", urls(strings.Repeat("&a;", 100)), false},
	{"alternates", "<urlset><url>", `<link hreflang="de" href="/a"/>`, false},
	{"sitemaps", "<sitemapindex>", "<sitemap><loc>/a</loc></sitemap>", false},
	{"items", "<rss>", "<item><guid>/a</guid></item>", false},
	{"links", "<feed>", "<entry>" + strings.Repeat(`<link rel="x" href="/a"/>`, 7) + "</entry>", false},
}

type bombReader struct {
	units, rest string
	given       int
	atLimit     func() // called once, shortly before MaxSize
}

func (b bomb) open() *bombReader {
	return &bombReader{rest: b.start, units: strings.Repeat(b.unit, 1+4096/len(b.unit))}
}

func (r *bombReader) Read(p []byte) (int, error) {
	if r.rest == "" {
		r.rest = r.units
	}
	n := copy(p, r.rest)
	r.rest, r.given = r.rest[n:], r.given+n
	if r.atLimit != nil && r.given > sitemap.MaxSize-1<<20 {
		r.atLimit()
		r.atLimit = nil
	}
	return n, nil
}

func ignore(*sitemap.Entry) error { return nil }

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestEndlessFilesAreRefusedInLittleMemory(t *testing.T) {
	for _, b := range bombs {
		if !b.isQuick && !*allBombs {
			continue
		}
		r, before, held := b.open(), liveHeap(), 0
		r.atLimit = func() { held = liveHeap() - before }
		if _, err := sitemap.Read(r, ignore); !errors.Is(err, sitemap.ErrTooLarge) || held > 8<<20 {
			t.Errorf("%s: held %d bytes, %v", b.name, held, err)
		}
	}
}

func TestMaxSizeCountsUnpackedBytes(t *testing.T) {
	const mebibyte = 1 << 20
	file := gzipped(twoPages+spaces[:mebibyte-len(twoPages)]) + strings.Repeat(gzipped(spaces[:mebibyte]), sitemap.MaxSize/mebibyte-1)
	check(t, sitemap.URLSet, nil, []example{{"at the limit", file, "/tea /cups"}})
	check(t, sitemap.URLSet, sitemap.ErrTooLarge, []example{{"a byte more", gzipped(file + gzipped(" ")), "/tea /cups"}})
}

func TestAnIndexHasALimitOfEntries(t *testing.T) {
	count := 0
	_, err := sitemap.Read(strings.NewReader("<sitemapindex>"+strings.Repeat("<loc>/a</loc>", 250_001)+"</sitemapindex>"), func(*sitemap.Entry) error {
		count++
		return nil
	})
	if count != 250_000 || !errors.Is(err, sitemap.ErrTooLarge) {
		t.Errorf("%d entries, %v", count, err)
	}
}

func TestALargeEntryIsLeftOut(t *testing.T) {
	check(t, sitemap.URLSet, sitemap.ErrTooLarge, []example{
		{"address", urlset(urls("/tea", long[:70_000], long, "<![CDATA["+long+"]]>", "/cups")), "/tea /cups"},
		{"fields", urlset("<url><loc>/tea</loc>" + strings.Repeat("<link/>", 5000) + "</url>" + urls("/cups")), "/tea /cups"},
	})
	check(t, sitemap.Text, sitemap.ErrTooLarge, []example{{"line", "/tea\nhttp://a/" + long + "\n/cups", "/tea /cups"}})
}

// realistic returns a file of n entries, written as generators write them.
func realistic(format string, n int) []byte {
	const loc = "https://shop.example.com/catalogue/kitchen/a-product-with-a-name-%07d"
	parts := map[string][3]string{
		"urlset": {"<urlset>", "\n  <url>\n    <loc>" + loc + "</loc>\n    <lastmod>2026-05-01T10:00:00+00:00</lastmod>\n    <changefreq>weekly</changefreq>\n    <priority>0.5</priority>\n  </url>", "</urlset>"},
		"images": {"<urlset>", "\n<url><loc>" + loc + `?a&amp;b</loc><xhtml:link rel="alternate" hreflang="de" href="https://shop.example.com/de/"/><image:image><image:loc>https://shop.example.com/a.png</image:loc></image:image></url>`, "</urlset>"},
		"text":   {"", loc + "\n", ""},
		"index":  {"<sitemapindex>", "\n<sitemap><loc>" + loc + "</loc><lastmod>2026-05-01</lastmod></sitemap>", "</sitemapindex>"},
		"rss":    {"<rss>", "\n<item><title>A product</title><link>" + loc + "</link></item>", "</rss>"},
	}[format]
	file := []byte(parts[0])
	for i := range n {
		file = fmt.Appendf(file, parts[1], i)
	}
	return append(file, parts[2]...)
}

func TestAnEntryCostsNoAllocation(t *testing.T) {
	const entries = 10_000
	for _, format := range []string{"urlset", "images", "text"} {
		file := realistic(format, entries)
		allocations := testing.AllocsPerRun(1, func() {
			if _, err := sitemap.Read(bytes.NewReader(file), ignore); err != nil {
				t.Error(err)
			}
		})
		if allocations > entries/20 {
			t.Errorf("%s: %v allocations", format, allocations)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, format := range []string{"urlset", "images", "text", "index", "rss"} {
		b.Run(format, func(b *testing.B) {
			file := realistic(format, 50_000)
			b.SetBytes(int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := sitemap.Read(bytes.NewReader(file), ignore); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkBomb(b *testing.B) {
	for _, bomb := range bombs {
		b.Run(bomb.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := sitemap.Read(io.LimitReader(bomb.open(), 1<<30), ignore); !errors.Is(err, sitemap.ErrTooLarge) {
					b.Fatal(err)
				}
			}
		})
	}
}
