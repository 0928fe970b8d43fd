package weburl_test

import (
	"strings"
	"testing"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"github.com/mapstage/mapstage/discovery/weburl"
)

func resolve(base *weburl.Base, ref string) string {
	url, _ := base.Append(nil, []byte(ref))
	return string(url)
}

func TestParseNamesTheCauseAndNoSecret(t *testing.T) {
	for raw, cause := range map[string]string{
		"me:secret@example.com":                    "scheme must be",
		"/secret":                                  "must start with",
		"https://me:secret@/":                      "no host",
		"https://me:secret@:81/":                   "no host",
		"https://me:secret@exa mple.com/":          "host is not",
		"https://me:secret@example.com:x/":         "port is not",
		"https://me:secret/word@example.com/":      "port is not",
		"https://" + strings.Repeat("é", 2000):     "host is not",
		"https://me:secret@example.com:65536/path": "port is not",
	} {
		_, err := weburl.Parse(raw)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.50q: got %v, want %q", raw, err, cause)
		}
	}
}

func TestHasCredentials(t *testing.T) {
	for raw, want := range map[string]bool{
		"https://me@example.com/": true, "ftp://me:secret@bad host/": true,
		"https://example.com/@me": false, "https://example.com?to=me@example.com": false, "https://example.com#me@": false,
	} {
		if weburl.HasCredentials(raw) != want {
			t.Errorf("%s: want %v", raw, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for url, want := range map[string][5]string{
		"http://a/":                    {"http://a", "/", "http", "a", ""},
		"https://example.com:81/a?b/c": {"https://example.com:81", "/a?b/c", "https", "example.com", "81"},
		"http://[::1]//":               {"http://[::1]", "//", "http", "[::1]", ""},
		"http://[::1]:8080":            {"http://[::1]:8080", "", "http", "[::1]", "8080"},
	} {
		var got [5]string
		got[0], got[1] = weburl.Split(url)
		got[2], got[3], got[4] = weburl.SplitOrigin(got[0])
		if got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}

func TestWithHref(t *testing.T) {
	page := weburl.NewBase("https://example.com/docs/page?v=1", nil)
	for _, c := range []struct{ href, ref, want string }{
		{"../lib/", "a", "https://example.com/lib/a"},
		{"//cdn.example/x?q", "#top", "https://cdn.example/x?q"},
		{"", "", "https://example.com/docs/page?v=1"},
		{"http://[bad/", "a", "https://example.com/docs/a"},
		{"JavaScript:go()", "a", "https://example.com/docs/a"},
		{"data:text/html,", "a", "https://example.com/docs/a"},
		{"file:///C:/site/", "/a", ""},
		{"ftp://example.com/", "//example.com/", ""},
		{"ftp://example.com/", "https://example.com/a", "https://example.com/a"},
	} {
		if got := resolve(page.WithHref([]byte(c.href)), c.ref); got != c.want {
			t.Errorf("%q under <base href=%q>: got %q, want %q", c.ref, c.href, got, c.want)
		}
	}
}

func TestHugeBaseGivesURLsThatAreTooLongButBounded(t *testing.T) {
	huge := strings.Repeat("x", 1<<20)
	for _, c := range [][2]string{{"/" + huge + "/", "a"}, {"/" + huge, "?a"}, {"/?" + huge, "#a"}} {
		base := weburl.NewBase("https://example.com/", nil).WithHref([]byte(c[0]))
		if n := len(resolve(base, c[1])); n <= weburl.MaxLength || n > 2*weburl.MaxLength {
			t.Errorf("%q gives %d bytes", c[1], n)
		}
		if got := resolve(base, "/a"); got != "https://example.com/a" {
			t.Errorf("/a gives %.50q", got)
		}
	}
}

func TestQueriesAreInThePagesEncoding(t *testing.T) {
	for _, c := range []struct{ label, ref, want string }{
		{"windows-1252", "/é?é=€&b=%e9 '", "/%C3%A9?%E9=%80&b=%E9%20%27"},
		{"windows-1252", "?q=日&r#é", "/?q=%26%2326085%3B&r"},
		{"shift_jis", "/表?表", "/%E8%A1%A8?%95\\"},
		{"euc-kr", "?한", "/?%C7%D1"},
		{"iso-2022-jp", "?日", "/?%1B$BF|%1B(B"},
	} {
		enc, _ := charset.Lookup(c.label)
		if got := resolve(weburl.NewBase("http://a/", enc), c.ref); got != "http://a"+c.want {
			t.Errorf("%q in %s: got %q, want %q", c.ref, c.label, got, c.want)
		}
	}
	base := weburl.NewBase("http://a/", charmap.Windows1252).WithHref([]byte("/b?é"))
	if got := resolve(base, "") + " " + resolve(base, "?日"); got != "http://a/b?%E9 http://a/b?%26%2326085%3B" {
		t.Errorf("under a <base>: got %q", got)
	}
}

func TestDrop(t *testing.T) {
	for _, c := range []struct{ globs, path, want string }{
		{"sid", "/a?SID=1", "/a"},
		{"sid", "/a?x=1&sid&y=sid&sids=2", "/a?x=1&y=sid&sids=2"},
		{"sid", "/a?&&x=&", "/a?&&x=&"},
		{"sid", "/a?", "/a?"},
		{"sid", "/sid=1/a;v=2;sid=1/b;Sid=3?p=1", "/sid=1/a;v=2/b?p=1"},
		{"sid", "/a?p=1;sid=2&q=x;y", "/a?p=1&q=x;y"},
		{"sid", "/a/b/..;sid=1/c/.;sid=2?p", "/a/c/?p"},
		{"q", "/a?q=x;y&p=1", "/a?p=1"},
		{"UTM_* ref", "/?utm_source=x&id=1&ref=y", "/?id=1"},
		{"filter[* größe a%5Bb", "/?filter%5Bx%5D=1&GR%C3%96%C3%9FE=2&a%5Bb&%zz", "/?%zz"},
		{"*", "/a;v=1?x=1&y", "/a"},
		{"", "/a;v=1?x=1", "/a;v=1?x=1"},
	} {
		const origin = "http://a;sid=1"
		got := weburl.NewParams(strings.Fields(c.globs)).Drop([]byte(origin + c.path))
		if string(got) != origin+c.want {
			t.Errorf("%s less %q: got %s, want %s", c.path, c.globs, got, c.want)
		}
	}
}

var everydayRefs = []string{
	"../../java/lang/String.html#valueOf(int)", "intro.html", "/blog/2026/05/a-post/?utm_source=feed&page=2", "#top",
	"https://example.com/docs/setup", "https://github.com/a/b", "http://127.0.0.1:8080/", "/caf%c3%a9/thé", "mailto:me@example.com",
}

func TestEverydayURLsAllocateNothing(t *testing.T) {
	base := weburl.NewBase("https://example.com/docs/api/index.html", charmap.Windows1252)
	params, buffer := weburl.NewParams([]string{"jsessionid", "utm_*"}), make([]byte, 0, 256)
	for _, ref := range everydayRefs {
		written, normal := []byte(ref), resolve(base, ref)
		allocations := testing.AllocsPerRun(10, func() {
			if url, ok := base.Append(buffer, written); ok {
				params.Drop(url)
				if again, _ := weburl.Parse(normal); again != normal {
					t.Errorf("%s became %s", normal, again)
				}
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", ref, allocations)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	base, buffer := weburl.NewBase("https://example.com/docs/api/index.html", nil), make([]byte, 0, 256)
	for _, ref := range everydayRefs {
		b.Run(strings.ReplaceAll(ref, "/", "_"), func(b *testing.B) {
			written := []byte(ref)
			for b.Loop() {
				base.Append(buffer, written)
			}
		})
	}
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := weburl.Parse("https://www.example.com/blog/2026/05/a-post-about-something"); err != nil {
			b.Fatal(err)
		}
	}
}

func TestRedirect(t *testing.T) {
	for location, want := range map[string]string{
		"b#c": "http://example.com/a/b", "/café": "http://example.com/caf%C3%A9",
		"/caf\xe9?\xe9": "http://example.com/caf%E9?%E9", "": "", "mailto:a@example.com": "",
	} {
		if got := weburl.Redirect("http://example.com/a/", location); got != want {
			t.Errorf("%q leads to %q, want %q", location, got, want)
		}
	}
}
