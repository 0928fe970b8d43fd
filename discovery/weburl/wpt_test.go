package weburl_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// A wptCase is an entry of urltestdata.json, from web-platform-tests.
type wptCase struct {
	Input, Base, Href string
	Protocol, Host    string
}

// normalised is the case's answer as this package spells it, or "" for none.
func (c wptCase) normalised() string {
	if c.Protocol != "http:" && c.Protocol != "https:" {
		return ""
	}
	url, _, _ := strings.Cut(c.Href, "#")
	_, rest := weburl.Split(url)
	return escape.ReplaceAllStringFunc(c.Protocol+"//"+c.Host+rest, strings.ToUpper)
}

// isNewerRule reports whether an answer differs by a rule that came after the
// May 2023 standard, which whatwg-url follows: "^" is now escaped in paths, and
// a host may have an "xn--" label that is not valid.
func isNewerRule(got, want string) bool {
	return got == "" && strings.Contains(want, "xn--") ||
		strings.ReplaceAll(got, "^", "%5E") == strings.ReplaceAll(want, "^", "%5E")
}

func TestWebPlatformTests(t *testing.T) {
	directory := os.Getenv("MAPSTAGE_PUBLIC_DATA")
	if directory == "" {
		t.Skip("MAPSTAGE_PUBLIC_DATA does not name a directory with urltestdata.json")
	}
	data, err := os.ReadFile(filepath.Join(directory, "urltestdata.json"))
	if err != nil {
		t.Fatal(err)
	}
	var entries []json.RawMessage
	if err := json.Unmarshal(data, &entries); err != nil {
		t.Fatal(err)
	}
	var same, newer int
	for _, entry := range entries {
		if entry[0] == '"' {
			continue // a comment
		}
		var c wptCase
		if err := json.Unmarshal(entry, &c); err != nil {
			t.Fatal(err)
		}
		got, _ := weburl.Parse(c.Input)
		if c.Base != "" {
			got = resolve(new(weburl.Base).WithHref([]byte(c.Base)), c.Input)
		}
		switch want := c.normalised(); {
		case got == want:
			same++
		case isNewerRule(got, want) && got == byLibrary(c.Base, c.Input):
			newer++
		default:
			t.Errorf("%q at %q: got %q, want %q", c.Input, c.Base, got, want)
		}
	}
	t.Logf("%d cases agree, and %d differ by a newer rule", same, newer)
	if same == 0 {
		t.Error("no case was read")
	}
}
