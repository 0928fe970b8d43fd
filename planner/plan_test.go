package planner_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
)

func readMap(t testing.TB, text string) *planner.Map {
	t.Helper()
	saved, err := planner.ReadMap(strings.NewReader(text))
	if err != nil {
		t.Fatalf("ReadMap(%.200s): %v", text, err)
	}
	return saved
}

func plan(t testing.TB, file, policy string) *planner.Report {
	t.Helper()
	report, err := planner.Plan(readMap(t, file), parsePolicy(t, policy))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestEachRowGetsTheFirstDispositionThatFits(t *testing.T) {
	rows := []struct {
		input string
		want  planner.Disposition
	}{
		{`"/d/relative"`, planner.Malformed},
		{`"ftp://a.test/d/"`, planner.Malformed},
		{`"https://user:pw@a.test/d/"`, planner.Malformed},
		{`null`, planner.Malformed},
		{`7`, planner.Malformed},
		{`["https://a.test/d/"]`, planner.Malformed},
		{`{"href": "https://a.test/d/"}`, planner.Malformed},
		{`{"url": 7}`, planner.Malformed},
		{`"https://a.test:8443/d/"`, planner.OtherOrigin},
		{`"https://a.test.evil.test/d/"`, planner.OtherOrigin},
		{`"https://a.test/d"`, planner.OutsidePrefix},
		{`"https://a.test/d/../e/"`, planner.OutsidePrefix},
		{`"https://a.test/d/%2e%2e/e/"`, planner.OutsidePrefix},
		{`"https://a.test/d/x.pdf"`, planner.Excluded},
		{`"https://a.test/d/x.pdf"`, planner.Excluded},
		{`{"url": "https://a.test/d/a", "status": 200, "error": null, "redirect": false}`, planner.Selected},
		{`{"url": "HTTPS://A.test:443/d/./a#top", "status": 404}`, planner.Duplicate},
		{`"https://a.test/d/a/"`, planner.Selected},
		{`{"url": "https://a.test/d/b?q", "disallowed": true, "error": "x"}`, planner.Disallowed},
		{`{"url": "https://a.test/d/c?q", "status": 400}`, planner.Broken},
		{`{"url": "https://a.test/d/d", "status": "503"}`, planner.Broken},
		{`{"url": "https://a.test/d/e", "error": {"code": 1}, "redirect": "https://a.test/"}`, planner.Broken},
		{`{"url": "https://a.test/d/f?q", "redirect": "https://a.test/"}`, planner.Redirect},
		{`{"url": "https://a.test/d/g", "status": 301}`, planner.Redirect},
		{`"https://a.test/d/%41?q"`, planner.ReviewQuery},
		{`"https://a.test/d/caf%c3%a9"`, planner.ReviewEncoded},
		{`"https://a.test/d/café"`, planner.Duplicate},
		{`"https://a.test/d/h"`, planner.Deferred},
	}
	var inputs []string
	for _, row := range rows {
		inputs = append(inputs, row.input)
	}
	report := plan(t, `{"urls": [`+strings.Join(inputs, ",")+`]}`,
		`{"origin": "https://a.test", "pathPrefix": "/d/", "exclude": ["*.pdf"], "maxUrls": 2}`)
	for index, row := range rows {
		if got := report.Decisions[index]; got.Disposition != row.want || got.Index != index || string(got.Input) != row.input {
			t.Errorf("%s: got %+v, want %s", row.input, got, row.want)
		}
	}
	if first := report.Decisions[16].DuplicateOf; first == nil || *first != 15 {
		t.Errorf("row 16 is a duplicate of %v, want 15", first)
	}
}

func TestPolicySwitches(t *testing.T) {
	const file = `{"origin": "https://a.test", "urls": ["https://a.test/?q=%20", "https://a.test/%20",
		{"url": "https://a.test/same", "change": "same"}, {"url": "https://a.test/new", "change": "added"}, "https://a.test/unknown"]}`
	for policy, want := range map[string]string{
		`{}`:                      "/same /new /unknown",
		`{"query": "allow"}`:      "/?q=%20 /same /new /unknown",
		`{"encoded": "allow"}`:    "/%20 /same /new /unknown",
		`{"onlyChanged": true}`:   "/new /unknown",
		`{"include": ["/*n*"]}`:   "/new /unknown",
		`{"pathPrefix": "/non/"}`: "",
	} {
		if got := strings.ReplaceAll(strings.Join(plan(t, file, policy).Selected, " "), "https://a.test", ""); got != want {
			t.Errorf("%s selects %q, want %q", policy, got, want)
		}
	}
}

func TestOriginIsNeverGuessedFromTheRows(t *testing.T) {
	for file, want := range map[string]string{
		`{"origin": "https://www.a.test", "request": {"url": "a.test"}, "urls": []}`: "https://www.a.test",
		`{"request": {"url": "a.test/docs"}, "response": {"links": []}}`:             "https://a.test",
	} {
		if got := plan(t, file, `{}`).Policy.Origin; got != want {
			t.Errorf("%s: origin %q, want %q", file, got, want)
		}
	}
	if _, err := planner.Plan(readMap(t, "https://a.test/\n"), planner.Policy{}); err == nil || !strings.Contains(err.Error(), "--origin") {
		t.Errorf("a list with no origin gives %v", err)
	}
}

func TestCoverageIsUnprovenUnlessTheMapIsWhole(t *testing.T) {
	for members, want := range map[string]discovery.Coverage{
		`"coverage": "exhaustive", "request": {"pathPrefix": "/"}`:   discovery.Exhaustive,
		`"coverage": "exhaustive", "request": {"pathPrefix": "/d/"}`: planner.Unproven,
		`"coverage": "exhaustive", "request": {"search": "x"}`:       planner.Unproven,
		`"coverage": "exhaustive", "truncated": true`:                planner.Unproven,
		`"coverage": "exhaustive", "gaps": [{"reason": "trap"}]`:     planner.Unproven,
		`"coverage": "partial"`:                                      planner.Unproven,
		`"total": 0, "truncated": false`:                             planner.Unproven,
	} {
		if got := plan(t, `{"origin": "https://a.test", "urls": [], `+members+`}`, `{}`).Coverage; got != want {
			t.Errorf("%s: got %s", members, got)
		}
	}
}

func TestSelectAgreesWithPlan(t *testing.T) {
	result := discovery.Result{Summary: discovery.Summary{OK: true, Origin: "https://a.test", Total: 5}, URLs: []discovery.Row{
		{URL: "https://a.test/"}, {URL: "https://a.test/a", Status: 404}, {URL: "https://a.test/b"}, {URL: "https://a.test/c"}, {URL: "https://b.a.test/"},
	}}
	rows := func(yield func(*discovery.Row) bool) {
		for _, row := range result.URLs {
			if !yield(&row) {
				return
			}
		}
	}
	file, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	want := plan(t, string(file), `{"maxUrls": 2}`)
	var selected []string
	counts, err := planner.Select(want.Policy, result.Summary, rows, func(row *discovery.Row) error {
		selected = append(selected, row.URL)
		return nil
	})
	if err != nil || len(selected) != 2 || !slices.Equal(selected, want.Selected) || !reflect.DeepEqual(counts, want.Counts) {
		t.Errorf("got %v, %v, %v; want %v, %v", selected, counts, err, want.Selected, want.Counts)
	}
	full := errors.New("full")
	if _, err := planner.Select(want.Policy, result.Summary, rows, func(*discovery.Row) error { return full }); !errors.Is(err, full) {
		t.Errorf("the callback's error came back as %v", err)
	}
}

func TestReportReadsBackAsWritten(t *testing.T) {
	want := plan(t, `{"version":1,"coverage":"partial","origin":"https://a.test","total":3,"truncated":true,"unconfirmed":["https://a.test/u"],
		"urls":[{"url": "https://a.test/", "n": 1.50}, "https:\/\/a.test\/#", null]}`, `{"exclude": ["/x"]}`)
	var file bytes.Buffer
	if err := want.WriteJSON(&file); err != nil {
		t.Fatal(err)
	}
	var standard planner.Report
	if err := json.Unmarshal(file.Bytes(), &standard); err != nil || !reflect.DeepEqual(standard.Decisions, want.Decisions) {
		t.Errorf("encoding/json reads %+v, %v", standard.Decisions, err)
	}
	got, err := planner.ReadReport(&file)
	want.Request = json.RawMessage("null")
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestReadReportRefuses(t *testing.T) {
	for file, want := range map[string]string{
		`{"urls": []}`:                             "not a plan report",
		`{"version": 2, "selected": []}`:           "version 2",
		`{"selected": ["https://a.test/", "/b"]}`:  "selected[1]",
		`{"selected": ["https://u:p@a.test/"]}`:    "selected[0]",
		`{"selected": [], "inputCount": "many"}`:   "inputCount",
		`{"selected": ["https://a.test/"], "decis`: "cut off",
	} {
		if _, err := planner.ReadReport(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", file, err, want)
		}
	}
}

func TestADeeplyNestedRequestDoesNotSwellTheReport(t *testing.T) {
	file := `{"request": {"url": "a.test", "meta": ` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `}, "urls": []}`
	var out bytes.Buffer
	if err := plan(t, file, `{}`).WriteJSON(&out); err != nil || out.Len() > 2*len(file) {
		t.Errorf("%d bytes became %d, %v", len(file), out.Len(), err)
	}
}
