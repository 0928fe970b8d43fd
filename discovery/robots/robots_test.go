package robots_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/mapstage/mapstage/discovery/robots"
)

const (
	userAgent = "mapstage/1.0 (+https://example.com/bot)"
	anyone    = "User-agent: *\n"
)

func utf16(text string) string {
	text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return text
}

var examples = []struct{ name, file, allowed, barred string }{
	{"empty", "", "/ /a", ""},
	{"HTML", "<html><p style='a: b'>Disallow: /</p>", "/ /a", ""},
	{"prefixes, by case", anyone + "Disallow: /tea", "/ /te /Tea /a/tea", "/tea /teapot /tea/a /tea?a"},
	{"robots.txt itself", anyone + "Disallow: /", "/robots.txt", "/ /robots.txt.bak"},
	{"an empty rule", anyone + "Disallow:\nAllow:", "/", ""},
	{"no leading slash", anyone + "Disallow: tea\nDisallow: *.pdf", "/tea", "/a.pdf"},
	{"wildcards", anyone + "Disallow: /a*b*c\nDisallow: /*.php$", "/acb /x/abc /i.php?a /iphp", "/abc /a/b/c/d /a.php.php"},
	{"the longest wins", anyone + "Allow: /a\nDisallow: /a/b\nAllow: /a/b/c\nDisallow: /\nAllow: /$", "/ /a /a/b/c", "/a/b /b /?a"},
	{"Allow wins a tie", anyone + "Disallow: /ab\nAllow: /a*\nAllow: /c\nDisallow: /c", "/ab /c", ""},
	{"length counts escapes alike", anyone + "Disallow: /%61%62\nAllow: /abc", "/abc", "/ab"},
	{"non-ASCII", anyone + "Disallow: /thé\nDisallow: /%e8%8c%b6\nDisallow: /caf\xe9", "/the", "/th%C3%A9 /%E8%8C%B6 /caf%E9"},
	{"unreserved escapes", anyone + "Disallow: /~a\nDisallow: /%7Eb", "/%257Ea", "/%7Ea /~b /%7e%62"},
	{"reserved escapes", anyone + "Disallow: /a%2Fb\nDisallow: /c/d", "/a/b /c%2Fd", "/a%2Fb"},
	{"what browsers escape", anyone + "Disallow: /a b\nDisallow: /*?q='\nDisallow: /c%7Cd", "/a", "/a%20b /?q=%27 /c|d"},
	{"a literal star or dollar", anyone + "Disallow: /a%2A\nDisallow: /b%24\nDisallow: /c$d", "/ab /b /c", "/a* /b$ /c$d"},
	{"a lone percent sign", anyone + "Disallow: /5%-", "/5", "/5%-off"},
	{"an address in a query", anyone + "Disallow: /a?u=http://b\nDisallow: /c?u=http%3a%2f%2fd", "/a", "/a?u=http%3A%2F%2Fb /c?u=http://d"},
	{"line ends", "User-agent: *\rDisallow: /a\r\nDisallow: /b\n\n\nDisallow: /c", "/", "/a /b /c"},
	{"spacing, case and comments", " \tUSER-AGENT\t: * # all\n#Disallow: /a\n disallow :/b#c\nnonsense\nDisallow:\u00a0/d", "/a", "/b /d"},
	{"a byte order mark", "\uFEFF" + anyone + "Disallow: /a", "/", "/a"},
	{"UTF-16", utf16(anyone + "Disallow: /é"), "/", "/%C3%A9"},
	{"a rule before any group", "Disallow: /a\n" + anyone + "Disallow: /b", "/a", "/b"},
	{"our groups merge", "User-agent: MAPSTAGE/2\nDisallow: /a\n" + anyone + "Disallow: /\nUser-agent: b\n\nUser-agent: mapstage\nUser-agent: c\nDisallow: /b", "/", "/a /b"},
	{"our group is empty", anyone + "Disallow: /\nUser-agent: mapstage", "/", ""},
	{"similar names", "User-agent: map\nUser-agent: mapstage-news\nUser-agent:\nDisallow: /", "/", ""},
	{"other lines end no group", anyone + "Sitemap: /s\nCrawl-delay: 1\nUser-agent: b\nDisallow: /a", "/", "/a"},
	{"an empty rule ends one", anyone + "Disallow:\nUser-agent: b\nDisallow: /", "/", ""},
}

func TestAllows(t *testing.T) {
	for _, e := range examples {
		rules := robots.Parse([]byte(e.file), robots.Token(userAgent))
		for want, paths := range map[bool]string{true: e.allowed, false: e.barred} {
			for path := range strings.FieldsSeq(paths) {
				if rules.Allows(path) != want {
					t.Errorf("%s: Allows(%q) is %v", e.name, path, !want)
				}
			}
		}
	}
	if !(*robots.Rules)(nil).Allows("/a") {
		t.Error("nil rules bar /a")
	}
}

func TestCrawlDelay(t *testing.T) {
	for file, want := range map[string]time.Duration{
		anyone + "crawl-delay: 0.25 # please":                          250 * time.Millisecond,
		anyone + "Crawl-delay: 1,5":                                    1500 * time.Millisecond,
		anyone + "Crawl-delay: 3 seconds\nCrawl-delay: 2s":             3 * time.Second,
		anyone + "Crawl-delay: -1\nCrawl-delay: NaN\nCrawl-delay: ..":  0,
		anyone + "Crawl-delay: " + strings.Repeat("9", 400):            365 * 24 * time.Hour,
		anyone + "Crawl-delay: 1\nUser-agent: b\nCrawl-delay: 90":      time.Second,
		anyone + "Crawl-delay: 9\nUser-agent: mapstage\nDisallow: /a":  0,
		"User-agent: b\nCrawl-delay: 90\n" + anyone + "Disallow: /a":   0,
		"User-agent: mapstage\nUser-agent: b\nAllow: /\nCrawl-delay:2": 2 * time.Second,
	} {
		if got := robots.Parse([]byte(file), robots.Token(userAgent)).CrawlDelay; got != want {
			t.Errorf("%.80q: got %v, want %v", file, got, want)
		}
	}
}

func TestSitemapsBelongToNoGroup(t *testing.T) {
	got := robots.Parse([]byte("sitemap:https://a.test/Thé.xml # main\nUser-agent: b\nSitemap:\n SITEMAP : /b.xml?c=1\r\n"), robots.Token(userAgent)).Sitemaps
	if want := []string{"https://a.test/Thé.xml", "/b.xml?c=1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func manyRules(n int) []byte {
	file := []byte(anyone)
	for i := range n {
		pattern := []string{"/catalogue/kitchen/old-%d", "/*?filter%d=", "/catalogue/*/draft-%d.html$"}[i%3]
		file = fmt.Appendf(file, "Disallow: "+pattern+"\n", i)
	}
	return file
}

const typicalPath = "/catalogue/kitchen/th%C3%A9-pot-with-a-lid-1234567?colour=red"

func TestAllowsDoesNotAllocate(t *testing.T) {
	rules := robots.Parse(manyRules(100), robots.Token(userAgent))
	if n := testing.AllocsPerRun(10, func() { rules.Allows(typicalPath) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkAllows(b *testing.B) {
	for _, n := range []int{5, 100, 10_000} {
		b.Run(fmt.Sprint(n, " rules"), func(b *testing.B) {
			rules := robots.Parse(manyRules(n), robots.Token(userAgent))
			for b.Loop() {
				rules.Allows(typicalPath)
			}
		})
	}
}

func BenchmarkParse(b *testing.B) {
	file := manyRules(10_000)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		robots.Parse(file, robots.Token(userAgent))
	}
}
