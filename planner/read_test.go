package planner_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
)

const (
	recordA    = `{"url":"https://a.test/a","source":"start","depth":0}` + "\n"
	recordB    = `{"url":"https://a.test/b","source":"link","depth":1}` + "\n"
	completion = `{"version":1,"ok":true,"request":{"url":"https://a.test/a"},"total":2,"truncated":false,"coverage":"exhaustive"}` + "\n"
	twoRows    = `["https://a.test/a", {"url": "https://a.test/b", "priority": 0.5, "depth": null}]`
)

func urlsOf(saved *planner.Map) (urls []string) {
	for _, row := range saved.Rows() {
		urls = append(urls, row.URL)
	}
	return urls
}

func TestReadMapTakesEveryFormatHoweverItWasSaved(t *testing.T) {
	for file, format := range map[string]planner.Format{
		`{"version": 1, "coverage": "partial", "urls": ` + twoRows + `}`:                    planner.FormatJSON,
		`{"url": "https://a.test/", "urls": ` + twoRows + `}`:                               planner.FormatOther,
		`{"Success": true, "version": 7, "Links": ` + twoRows + `}`:                         planner.FormatOther,
		`{"data": {"total": 9, "truncated": true, "links": ` + twoRows + `}}`:               planner.FormatOther,
		`{"request": {"limit": 2}, "response": {"urls": ` + twoRows + `}}`:                  planner.FormatOther,
		`{"total": 3, "urls": ` + twoRows + `}`:                                             planner.FormatOther,
		twoRows:                                                                             planner.FormatOther,
		recordA + "\n" + recordB + completion:                                               planner.FormatJSONL,
		strings.ReplaceAll(recordA+recordB+completion, "\n", "\r"):                          planner.FormatJSONL,
		`{"coverage": "partial", "startedAt": "2027-01-04 10:00", "urls": ` + twoRows + `}`: planner.FormatJSON,
		"Crawl\n\nTitle;Address;\n\"A;\nB\";https://a.test/a;\n;;\nC;https://a.test/b;":     planner.FormatText,
		"link\tURL\nx\thttps://a.test/a\ny\thttps://a.test/b":                               planner.FormatText,
		"https://a.test/a\nhttps://a.test/b":                                                planner.FormatText,
		"https://a.test/a\rhttps://a.test/b\r":                                              planner.FormatText,
		"My site\n\nURL\n\"https://a.test/a\"\n# later\n  https://a.test/b \n":              planner.FormatText,
	} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, variant := range []string{file, "\ufeff" + file, "\n \n" + file + "\n\n", strings.ReplaceAll(file, "\n", "\r\n"), utf16} {
			saved := readMap(t, variant)
			if got := urlsOf(saved); saved.Format != format || saved.Len() != 2 || !slices.Equal(got, []string{"https://a.test/a", "https://a.test/b"}) {
				t.Errorf("%q: %s with %d rows: %v", variant, saved.Format, saved.Len(), got)
			}
		}
	}
}

func TestReadMapTakesAnEmptyMap(t *testing.T) {
	for _, file := range []string{"", " \n", "\ufeff", "[]", "url,status\r\n", `{"urls": []}`, strings.Replace(completion, `"total":2`, `"total":0`, 1)} {
		if saved := readMap(t, file); saved.Len() != 0 {
			t.Errorf("%s has %d rows", file, saved.Len())
		}
	}
}

func TestAListOfURLsWithCredentialsIsAMapOfMalformedRows(t *testing.T) {
	if counts := plan(t, "https://user:pw@a.test/", `{"origin": "https://a.test"}`).Counts; counts[planner.Malformed] != 1 {
		t.Errorf("got %v", counts)
	}
}

func TestATableGivesItsCellsTheirTypes(t *testing.T) {
	var got discovery.Row
	readMap(t, "url,sources,clicks,status,noindex\nhttps://a.test/,start sitemap,0,200,TRUE").Input(0).Decode(&got)
	want := discovery.Row{URL: "https://a.test/", Sources: discovery.Sources[:2], Clicks: new(0), Status: 200, Noindex: true}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestReadMapNamesTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"url,status\nhttps://a.test/a,b,200":            "row 1 has more cells",
		"url,status\n\"https://a.test/,200":             "not valid CSV",
		"https://a.test/\t200":                          "several columns",
		"2 URLs\n{\"urls\": [\n\"https://a.test/\"\n]}": "before the JSON",
		"<html>502 Bad Gateway</html>":                  "HTML",
		"Too many requests":                             `starts with "Too many requests"`,
		`{"ok": false, "urls": [], "error": {"code": "blocked", "message": "status 403"}}`: "blocked: status 403",
		`{"response": {"success": false, "error": "out of credits"}}`:                      "out of credits",
		`{"message": "Unauthorized"}`:                                                      "Unauthorized",
		`{"ok": "false", "urls": []}`:                                                      "true or false",
		`{"urls": {}}`:                                                                     "no list of rows",
		`{"urls": [], "URLs": []}`:                                                         `"urls" twice`,
		`{"total": 1, "urls": ` + twoRows + `}`:                                            "total is 1, but it has 2 rows",
		`{"total": 3, "truncated": false, "urls": ` + twoRows + `}`:                        "total is 3 and truncated is false",
		`{"total": 2.5, "urls": ` + twoRows + `}`:                                          "whole number",
		`{"truncated": "no", "urls": []}`:                                                  "truncated",
		`{"request": {"limit": 1}, "response": {"urls": ` + twoRows + `}}`:                 "request.limit is 1",
		`{"version": 2, "rows": []}`:                                                       "version 2",
		`{"coverage": "partial", "gaps": 3, "urls": []}`:                                   "gaps",
		`{"selected": [], "decisions": []}`:                                                "plan report",
		`{"urls": [1,]}`:                                                                   "not valid JSON at byte 11",
		`{"urls": []} 2 URLs`:                                                              "more follows",
		recordA + recordB:                                                                  "no completion record follows its 2",
		recordA + completion:                                                               "total is 2",
		recordA + recordB + completion + recordA:                                           "record 3",
		recordA + "]":                                                                      "more follows",
		recordA + `{"ok": false, "error": {"message": "lost"}}`:                            "lost",
		completion:                                       "no list of rows",
		`{"urls": ` + strings.Repeat("[", 1e6):           "10000 levels",
		strings.Repeat(`{"data":`, 1e5):                  "10000 levels",
		"https://a.test/" + strings.Repeat("a", 1<<20+1): "1 MiB",
	} {
		if _, err := planner.ReadMap(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %.200v, want an error with %q", file, err, want)
		}
	}
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	for _, file := range []string{`{"ok": true, "data": {"links": ` + twoRows + `}}`, recordA + recordB + strings.TrimSpace(completion)} {
		for end := 1; end < len(file); end++ {
			if _, err := planner.ReadMap(strings.NewReader(file[:end])); err == nil || !strings.Contains(err.Error(), "cut off") {
				t.Errorf("%s: got %v", file[:end], err)
			}
		}
	}
}

func TestAFilePastTheSizeLimitIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(4<<30 + 1); err != nil {
		t.Skipf("cannot make a sparse file: %v", err)
	}
	if _, err := planner.ReadMap(file); err == nil || !strings.Contains(err.Error(), "4 GiB") {
		t.Errorf("got %v", err)
	}
}

// Decode names the fields itself, so this holds it to discovery.Row.
func TestDecodeReadsEveryFieldOfARow(t *testing.T) {
	want := discovery.Row{Sources: discovery.Sources, Clicks: new(0)}
	for field, value := range reflect.ValueOf(&want).Elem().Fields() {
		switch value.Kind() {
		case reflect.String:
			value.SetString("<é\n" + field.Name)
		case reflect.Int:
			value.SetInt(int64(field.Offset))
		case reflect.Bool:
			value.SetBool(true)
		}
	}
	input, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got discovery.Row
	if planner.Input(input).Decode(&got); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if planner.Input(`"x"`).Decode(&got); !reflect.DeepEqual(got, discovery.Row{URL: "x", Sources: []discovery.Source{}}) {
		t.Errorf("the next row keeps something of the last: %+v", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{twoRows, recordA + recordB + completion, "URL\nhttps://a.test/", `{"selected":[],"decisions":[{"input":1}]}`,
		`{"request":{"url":"a.test"},"response":{"coverage":"partial","data":{"links":` + twoRows + `}}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		saved, _, _ := planner.Read(strings.NewReader(file))
		if saved == nil {
			return
		}
		report, err := planner.Plan(saved, planner.Policy{Origin: "https://a.test"})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := report.WriteJSON(&out); err != nil || !json.Valid([]byte(out.String())) {
			t.Fatalf("the report is not JSON (%v): %s", err, &out)
		}
	})
}
