package planner_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/planner"
)

func parsePolicy(t testing.TB, text string) planner.Policy {
	t.Helper()
	policy, err := planner.ParsePolicy([]byte(text))
	if err != nil {
		t.Fatalf("ParsePolicy(%s): %v", text, err)
	}
	return policy
}

func TestParsePolicyNormalisesAndSurvivesJSON(t *testing.T) {
	got := parsePolicy(t, "\ufeff"+`{"Origin": "HTTPS://Example.com:443/", "pathPrefix": "/café/", "maxUrls": 3, "query": "Allow"}`+"\r\n")
	want := planner.Policy{Origin: "https://example.com", PathPrefix: "/caf%C3%A9/", MaxURLs: new(3), Query: planner.Allow, Encoded: planner.Review}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	data, err := json.Marshal(got)
	if err != nil {
		t.Fatal(err)
	}
	if again := parsePolicy(t, string(data)); !reflect.DeepEqual(again, want) {
		t.Errorf("%s reads back as %+v", data, again)
	}
}

func TestParsePolicyNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		``:                                      "empty",
		`{"origin": `:                           "cut off",
		`origin: x`:                             "not valid JSON at byte 1",
		`[]`:                                    "a JSON object",
		`{} {}`:                                 "more follows",
		`{"maxUrl": 2}`:                         `unknown field "maxUrl"`,
		`{"maxUrls": "2"}`:                      "maxUrls must be a whole number",
		`{"maxUrls": 1.5}`:                      "maxUrls must be a whole number",
		`{"maxUrls": 0}`:                        "maxUrls is 0",
		`{"maxUrls": 2, "onlyChanged": true}`:   "onlyChanged cannot go with maxUrls",
		`{"origin": "example.com"}`:             "origin must be",
		`{"origin": "https://example.com/a"}`:   "origin must be",
		`{"origin": "https://a:secret@b.test"}`: "origin has credentials",
		`{"pathPrefix": "/docs"}`:               "pathPrefix",
		`{"pathPrefix": "docs/"}`:               "pathPrefix",
		`{"pathPrefix": "/a?b/"}`:               "pathPrefix",
		`{"query": "drop"}`:                     `query is "drop"`,
		`{"encoded": "drop"}`:                   `encoded is "drop"`,
		`{"include": "/a/*"}`:                   "include must be a list",
		`{"exclude": [""]}`:                     "exclude holds an empty glob",
		strings.Repeat(" ", 1<<20) + `{}`:       "limit of 1 MiB",
	} {
		_, err := planner.ParsePolicy([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.50s: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestSameButOnlyChanged(t *testing.T) {
	base := planner.Policy{Exclude: []string{"/a", "/b"}}
	for text, want := range map[string]bool{
		`{"exclude": ["/b", "/a"], "onlyChanged": true}`:              true,
		`{"exclude": ["/a", "/b"], "include": [], "pathPrefix": "/"}`: true,
		`{"exclude": ["/a"]}`:                                            false,
		`{"exclude": ["/a", "/b"], "query": "allow"}`:                    false,
		`{"exclude": ["/a", "/b"], "maxUrls": 1}`:                        false,
		`{"exclude": ["/a", "/b"], "origin": "https://www.example.com"}`: false,
	} {
		if got := base.SameButOnlyChanged(parsePolicy(t, text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
