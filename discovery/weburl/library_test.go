package weburl_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"pgregory.net/rapid"

	"github.com/mapstage/mapstage/discovery/weburl"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var escape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)

// byLibrary normalises a reference with whatwg-url alone. It returns "" for one
// that is invalid or not http(s).
func byLibrary(base, ref string) string {
	url, err := whatwg.ParseRef(base, ref)
	if err != nil || url.Scheme() != "http" && url.Scheme() != "https" {
		return ""
	}
	url.SetUsername("")
	url.SetPassword("")
	return escape.ReplaceAllStringFunc(url.Href(true), strings.ToUpper)
}

// holdToLibrary checks all that the package can say of a reference.
func holdToLibrary(t rapid.TB, base, ref string) {
	const prefix = "kept/"
	want := byLibrary(base, ref)
	got, ok := weburl.NewBase(base, nil).Append([]byte(prefix), []byte(ref))
	if string(got) != prefix+want || ok != (want != "") {
		t.Fatalf("%q at %s: got %q, %v; want %q", ref, base, got, ok, want)
	}
	if again, err := weburl.Parse(want); ok && again != want {
		t.Fatalf("%q is not stable: got %q, %v", want, again, err)
	}

	want = byLibrary("", ref)
	if got, err := weburl.Parse(ref); got != want || (err == nil) != (want != "") {
		t.Fatalf("Parse(%q) = %q, %v; want %q", ref, got, err, want)
	}
	if url, _ := whatwg.Parse(ref); want != "" {
		if want := url.Username()+url.Password() != ""; weburl.HasCredentials(ref) != want {
			t.Fatalf("HasCredentials(%q) is not %v", ref, want)
		}
	}
}

var bases = []string{
	"http://a/", "https://example.com/docs/guide/intro.html?v=1", "http://127.0.0.1:8080/a//b/",
	"https://xn--bcher-kva.example:80/x?", "http://[::1]/%C3%A9/a;b?c/d",
}

func references() *rapid.Generator[string] {
	start := rapid.SampledFrom([]string{
		"", "", "", "/", "//", "http://", "https://", "https://", "HTTP://", "http:", "https:/", `\\`, " ", "ftp://", "mailto:",
		"https://example.com", "http://127.0.0.1", "http://1.2.3.", "//[::1]", "https://xn--bcher-kva.example",
	})
	piece := rapid.SampledFrom([]string{
		"/", "/", "/", ".", "..", "../", "./", "a", "b.html", "Z", "example.com", "?", "#", "&", "=", ";", ":", "@", `\`,
		"%", "%2e", "%2E", "%c3", "%2f", "f", "0", "1", "255", "256", "0x", ":80", ":443", ":8080", ":65536", "xn--", "-", "_",
		" ", "\t", "\n", "\x00", "\x7f", "\xff", "é", "日", "😀", "'", `"`, "<", "`", "{", "^", "|", "[", "]", "+", "~",
	})
	return rapid.Custom(func(t *rapid.T) string {
		return start.Draw(t, "start") + strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), "")
	})
}

func TestAgreesWithLibrary(t *testing.T) {
	base, ref := rapid.SampledFrom(bases), references()
	rapid.Check(t, func(t *rapid.T) {
		holdToLibrary(t, base.Draw(t, "base"), ref.Draw(t, "ref"))
	})
}

func FuzzAppend(f *testing.F) {
	for i, ref := range []string{
		"../a/./b.html?q=%c3%a9#top", "https://user:pass@Example.com:443/é", `\\host\%2e%2E\x`, "http:a",
		" /lo\nng ", "//0x7f.1:080", "http://[::ffff:1.2.3.4]/", "https://bücher.example/?'", "javascript:go()",
	} {
		f.Add(uint8(i), ref)
	}
	f.Fuzz(func(t *testing.T, base uint8, ref string) {
		if len(ref) > 1000 {
			t.Skip("the library is slow on long input")
		}
		holdToLibrary(t, bases[int(base)%len(bases)], ref)
	})
}
