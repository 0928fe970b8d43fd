package planner_test

import (
	"errors"
	"flag"
	"log"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mapstage/mapstage/discovery/glob"
	"github.com/mapstage/mapstage/planner"
)

// TestMain seeds the property test. Flags on the command line still override this.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func TestCrawlRequest(t *testing.T) {
	const file = `{"origin": "https://a.test", "urls": ["https://a.test/x", "https://a.test/d/a?q=%20",
		{"url": "https://a.test/d/b", "depth": 1, "clicks": 4}, {"url": "https://a.test/e", "depth": 9}]}`
	for policy, want := range map[string]*planner.CrawlRequest{
		`{"pathPrefix": "/d/", "exclude": ["*.pdf"]}`: {
			URL: "https://a.test/d/b", Limit: 1, MaxDepth: 4, Include: []string{"/d/*"}, Exclude: []string{"*.pdf", "*?*", "*%*"},
		},
		`{"pathPrefix": "/d/", "query": "allow", "maxUrls": 1}`: {
			URL: "https://a.test/d/a?q=%20", Limit: 1, MaxDepth: 2, Include: []string{"/d/*"}, Exclude: []string{},
		},
		`{"pathPrefix": "/none/"}`: nil,
	} {
		if got := plan(t, file, policy).CrawlRequest(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", policy, got, want)
		}
	}
}

func TestCrawlGlobsAdmitWhatThePolicySelectsAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		paths := rapid.SliceOfN(rapid.StringMatching(`https://a\.test/[ab/]{0,5}`), 30, 30).Draw(t, "urls")
		saved, err := planner.ReadMap(strings.NewReader(strings.Join(paths, "\n")))
		if err != nil {
			t.Fatal(err)
		}
		report, err := planner.Plan(saved, planner.Policy{
			Origin:     "https://a.test",
			PathPrefix: rapid.StringMatching(`/([ab]/)?`).Draw(t, "prefix"),
			Include:    rapid.SliceOfN(rapid.StringMatching(`(/|\*|https://a\.test/)[ab/*]{0,4}`), 0, 2).Draw(t, "include"),
		})
		if err != nil {
			t.Fatal(err)
		}
		request := report.CrawlRequest()
		for _, decision := range report.Decisions {
			if request == nil || decision.Disposition == planner.Duplicate {
				continue
			}
			if glob.MatchURL(request.Include, decision.URL) != (decision.Disposition == planner.Selected) {
				t.Fatalf("%s is %s, but the globs are %q", decision.URL, decision.Disposition, request.Include)
			}
		}
	})
}
