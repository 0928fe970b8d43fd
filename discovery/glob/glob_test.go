package glob_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mapstage/mapstage/discovery/glob"
)

func TestMatchAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab?*]{0,6}`).Draw(t, "pattern")
		text := rapid.StringMatching(`[ab?]{0,6}`).Draw(t, "text")
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
		if got := glob.Match(pattern, text); got != want {
			t.Fatalf("Match(%q, %q) = %v", pattern, text, got)
		}
	})
}

func TestMatchURL(t *testing.T) {
	for pattern, want := range map[string]bool{
		"/docs/*":                   true,
		"/docs/a":                   false,
		"/example.com/*":            false,
		"*?*":                       true,
		"https://example.com/docs*": true,
		"docs/*":                    false,
	} {
		if got := glob.MatchURL([]string{pattern}, "https://example.com/docs/a?x=1"); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}

func TestEscape(t *testing.T) {
	if got, want := glob.Escape("/café au/t%c3%a9/20%-*?"), "/caf%C3%A9%20au/t%C3%A9/20%-*?"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
