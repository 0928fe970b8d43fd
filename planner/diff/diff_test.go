package diff_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/diff"
)

const (
	origin     = "https://a.test"
	exhaustive = `"coverage": "exhaustive", "origin": "https://a.test"`
	partial    = `"coverage": "partial", "origin": "https://a.test"`
)

// result makes a saved result. A row is a path, and then any more members after a space.
func result(members string, rows ...string) string {
	for i, row := range rows {
		path, more, _ := strings.Cut(row, " ")
		rows[i] = fmt.Sprintf(`{"url": "%s%s", "depth": %d%s}`, origin, path, min(len(path)-1, 1), strings.TrimSuffix(", "+more, ", "))
	}
	return `{"version": 1, ` + members + `, "urls": [` + strings.Join(rows, ",") + `]}`
}

func read(t *testing.T, file string) *planner.Map {
	t.Helper()
	saved, err := planner.ReadMap(strings.NewReader(file))
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return saved
}

// brief returns the text output on one line, without the origin.
func brief(t *testing.T, report *diff.Report) string {
	t.Helper()
	var out strings.Builder
	if err := report.WriteText(&out); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(out.String(), origin, "")), " ")
}

func TestMaps(t *testing.T) {
	three := result(exhaustive, "/", "/a", "/b")
	for _, test := range []struct{ name, earlier, later, want, note string }{
		{"same", three, three, "", ""},
		{"exhaustive", three, result(exhaustive, "/", "/a", "/c"), "added /c removed /b", ""},
		{"from a partial map", result(partial, "/", "/b"), result(exhaustive, "/", "/a"), "added /a removed /b", ""},
		{"to a partial map", three, result(partial, "/", "/a"), "unconfirmed /b", "partial"},
		{"maintenance page", three, result(exhaustive, "/"), "unconfirmed /a unconfirmed /b", "start page"},
		{"rows without depths", three, `{` + exhaustive + `, "urls": ["https://a.test/", {"url": "https://a.test/a"}]}`, "removed /b", ""},
		{"a start page without a depth", three, `{` + exhaustive + `, "urls": ["https://a.test/"]}`, "unconfirmed /a unconfirmed /b", "start page"},
		{"to an empty list", result(exhaustive, "/a"), "", "unconfirmed /a", "does not say"},
		{
			"the first of a URL's rows counts", result(partial+`, "unconfirmed": ["https://a.test/b"]`, `/b "status": 200`, `/a "status": 200`, `/a "status": 404`),
			result(partial, `/a "status": 200`, `/b "status": 404`, `/b "status": 200`), "changed /b", "",
		},
		{"other filters", three, result(exhaustive+`, "request": {"exclude": ["/b"]}`, "/", "/a"), "unconfirmed /b", "filters"},
		{"other ignored parameters", three, result(exhaustive+`, "request": {"ignoreParams": ["*"]}`, "/", "/a"), "unconfirmed /b", "filters"},
		{
			"same filters", result(exhaustive+`, "request": {"search": "a"}`, "/a", "/ab"),
			result(exhaustive+`, "request": {"search": "a"}`, "/a"), "removed /ab", "",
		},
		{"other origin", three, result(`"coverage": "exhaustive", "origin": "https://b.test"`, "/", "/a"), "unconfirmed /b", "origins"},
		{
			"carried and removed", result(partial+`, "unconfirmed": ["https://a.test/u", "https://a.test/a"]`, "/"),
			result(exhaustive, "/", "/a"), "removed /u", "",
		},
		{"carried on", result(partial+`, "unconfirmed": ["https://a.test/u"]`, "/"), result(partial, "/"), "unconfirmed /u", "partial"},
		{"to a list", three, "https://a.test/\nhttps://a.test/a#x\nhttps://a.test/c\nhttps://a.test/c", "added /c unconfirmed /b", "does not say"},
		{
			"from a list", "https://a.test/a\nhttps://a.test/b\nhttps://b.test/\nnonsense",
			result(exhaustive, `/a "disallowed": true`), "removed /b unconfirmed https://b.test/", "other origins",
		},
		{
			"changes",
			result(exhaustive, `/etag "status": 200, "etag": "1"`, `/gone "status": 200`, `/lastmod "lastmod": "2026-01-01"`,
				`/modified "status": 200, "lastModified": "Mon"`, `/same "status": 200, "etag": "1", "inlinks": 1`, `/unknown "status": 200`),
			result(exhaustive, `/etag "status": 200, "etag": "2"`, `/gone "status": 404`, `/lastmod "lastmod": "2026-01-02"`,
				`/modified "status": 200, "lastModified": "Tue"`, `/same "status": 200, "etag": "1", "inlinks": 2`, `/unknown "depth": 2`),
			"changed /etag changed /gone changed /lastmod changed /modified", "",
		},
	} {
		report := diff.Maps(read(t, test.earlier), read(t, test.later))
		notes := strings.Join(report.Notes, " ")
		if got := brief(t, report); got != test.want || !strings.Contains(notes, test.note) || (notes == "") != (test.note == "") {
			t.Errorf("%s: got %q and the notes %q, want %q and %q", test.name, got, notes, test.want, test.note)
		}
	}
}

// planned returns a report that has been through a file.
func planned(t *testing.T, file, policyText string) *planner.Report {
	t.Helper()
	policy, err := planner.ParsePolicy([]byte(policyText))
	if err != nil {
		t.Fatal(err)
	}
	report, err := planner.Plan(read(t, file), policy)
	if err != nil {
		t.Fatal(err)
	}
	var saved bytes.Buffer
	if err := report.WriteJSON(&saved); err != nil {
		t.Fatal(err)
	}
	if report, err = planner.ReadReport(&saved); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestPlansGiveTheCause(t *testing.T) {
	working := result(exhaustive, `/b "status": 200, "etag": "1"`, `/c "status": 200`)
	for _, test := range []struct{ earlier, earlierPolicy, later, laterPolicy, want string }{
		{working, `{}`, working, `{}`, ""},
		{working, `{}`, result(exhaustive, "/c", "/d"), `{}`, "added /d discovery: not listed -> selected removed /b discovery: selected -> not listed"},
		{working, `{}`, result(partial, "/c"), `{}`, "unconfirmed /b discovery: selected -> not listed"},
		{working, `{}`, working, `{"exclude": ["/b"]}`, "changed /b policy: selected -> excluded"},
		{working, `{}`, working, `{"maxUrls": 1}`, "changed /c policy: selected -> deferred"},
		{result(partial, "/?q"), `{}`, result(partial, "/?q"), `{"query": "allow"}`, "changed /?q policy: reviewQuery -> selected"},
		{working, `{}`, result(exhaustive, `/b "status": 404`, "/c"), `{"query": "allow"}`, "changed /b page: selected -> broken"},
		{working, `{}`, result(exhaustive, `/b "disallowed": true`, "/c"), `{}`, "changed /b page: selected -> disallowed"},
		{working, `{}`, result(exhaustive, `/b "status": 200, "etag": "2"`, "/c"), `{}`, "changed /b page: selected -> selected"},
		{result(partial, "/b"), `{}`, result(partial, `/b "status": 404`), `{}`, "changed /b discovery: selected -> broken"},
		{
			working, `{"maxUrls": 2}`, result(exhaustive, "/a", "/b", "/c"), `{"maxUrls": 2, "exclude": ["/z"]}`,
			"added /a discovery: not listed -> selected changed /c discovery: selected -> deferred",
		},
		{result(partial, "/b"), `{}`, result(partial, `/b "change": "same"`), `{"onlyChanged": true}`, "changed /b policy: selected -> unchanged"},
		{
			result(partial, `/b "change": "same"`), `{"onlyChanged": true}`, result(partial, `/b "change": "changed"`), `{"onlyChanged": true}`,
			"changed /b page: unchanged -> selected",
		},
	} {
		report := diff.Plans(planned(t, test.earlier, test.earlierPolicy), planned(t, test.later, test.laterPolicy))
		if got := brief(t, report); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
		var saved bytes.Buffer
		var readBack *diff.Report
		if err := report.WriteJSON(&saved); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(saved.Bytes(), &readBack); err != nil || !reflect.DeepEqual(readBack, report) {
			t.Errorf("%s reads back as %+v, %v", &saved, readBack, err)
		}
	}
}
