package robots_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery/robots"
)

// allowsByRegexp tries every rule, for patterns that need no escapes.
func allowsByRegexp(lines []string, path string) bool {
	longest, allowed := -1, true
	for _, line := range lines {
		key, pattern, _ := strings.Cut(line, ":")
		expression := strings.NewReplacer(`\*`, ".*", `\$`, "$").Replace(regexp.QuoteMeta(pattern))
		wins := len(pattern) > longest || len(pattern) == longest && key == "allow"
		if wins && regexp.MustCompile("^"+expression).MatchString(path) {
			longest, allowed = len(pattern), key == "allow"
		}
	}
	return allowed
}

func TestAgreesWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func(parts ...string) string {
		var b strings.Builder
		for range 1 + random.IntN(5) {
			b.WriteString(pick(parts...))
		}
		return "/" + b.String()
	}
	for range 300 {
		lines := make([]string, random.IntN(60))
		for i := range lines {
			lines[i] = pick("allow:", "disallow:") + text("tea", "pots", "/", ".", "a", "*") + pick("", "", "$")
		}
		rules := robots.Parse([]byte(anyone+strings.Join(lines, "\n")), robots.Token(userAgent))
		for range 20 {
			path := text("tea", "pots", "/", ".", "a")
			if got := rules.Allows(path); got != allowsByRegexp(lines, path) {
				t.Fatalf("Allows(%q) is %v under %q", path, got, lines)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, e := range examples {
		path, _, _ := strings.Cut(e.barred, " ")
		f.Add(e.file, path)
	}
	// Enough rules for the index to be used, of which none matches.
	padding := "\nUser-agent: *\n"
	for _, letter := range "abcdefghij" {
		padding += "Disallow: /%23pad" + string(letter) + "\n"
	}
	f.Fuzz(func(t *testing.T, file, path string) {
		rules := robots.Parse([]byte(file), robots.Token(userAgent))
		allowed := rules.Allows(path)
		if rules.CrawlDelay < 0 {
			t.Errorf("a delay of %v", rules.CrawlDelay)
		}
		if strings.HasPrefix(path, "/%23") || strings.HasPrefix(file, "\xff\xfe") || strings.HasPrefix(file, "\xfe\xff") {
			return
		}
		if robots.Parse([]byte(file+padding), robots.Token(userAgent)).Allows(path) != allowed {
			t.Error("rules that do not match changed the answer")
		}
		if robots.Parse([]byte(strings.ReplaceAll(file, "\n", "\r\n")), robots.Token(userAgent)).Allows(path) != allowed {
			t.Error("other line ends changed the answer")
		}
	})
}
