package planner

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/planner/internal/document"
)

// ReadMap reads a saved map: an envelope with request, response and policy;
// mapstage's json, jsonl or text; or another mapper's response, with rows under
// urls, links or data.links. It refuses an error body, a file that is cut off
// and one whose totals contradict its rows, and also a file of more than 4 GiB,
// 20,000,000 rows or 10,000 levels of nesting.
func ReadMap(r io.Reader) (*Map, error) {
	saved, report, err := Read(r)
	if report != nil {
		return nil, errors.New("the file is a plan report, not a map")
	}
	return saved, err
}

// ReadReport reads a report that was saved as JSON. A person may have edited
// its Selected, so those are checked and normalised.
func ReadReport(r io.Reader) (*Report, error) {
	saved, report, err := Read(r)
	switch {
	case err != nil:
		return nil, err
	case saved != nil:
		return nil, errors.New("the file is not a plan report: make one from a map with mapstage plan")
	}
	for index, url := range report.Selected {
		if report.Selected[index] = normalURL(url); report.Selected[index] == "" {
			return nil, fmt.Errorf("selected[%d] is not an http or https URL without credentials", index)
		}
	}
	return report, nil
}

// Read reads a file that may be a saved map or a report, and returns the one
// that it is. It leaves a report's Selected as they were saved.
func Read(r io.Reader) (*Map, *Report, error) {
	text, first, err := document.Open(r)
	if err != nil {
		return nil, nil, err
	}
	var saved *Map
	switch {
	case first == '<':
		err = errors.New("the file is HTML or XML, perhaps an error page, and not a saved map")
	case first == '[':
		saved, err = readArray(text)
	case first != '{':
		saved, err = readList(text)
	case startsWithRecord(text):
		saved, err = readRecords(text)
	default:
		return readObject(text)
	}
	return saved, nil, err
}

func readObject(text io.Reader) (*Map, *Report, error) {
	object, err := document.NewDecoder(text).Object()
	if err != nil {
		return nil, nil, err
	}
	if object.Lists["selected"] != nil && object.Lists["urls"] == nil && object.Lists["links"] == nil {
		report, err := reportFrom(object)
		return nil, report, err
	}
	saved, err := mapFrom(object)
	return saved, nil, err
}

func readArray(text io.Reader) (*Map, error) {
	inputs, err := document.NewDecoder(text).Array()
	if err != nil {
		return nil, err
	}
	return bareRows(FormatOther, inputs)
}

func readList(text *bufio.Reader) (*Map, error) {
	inputs, err := document.List(text)
	if err != nil {
		return nil, err
	}
	return bareRows(FormatText, inputs)
}

// bareRows takes rows that come with nothing else. Any text would pass as such
// a list, an error message too, so if there are rows, one at least must be a URL.
func bareRows(format Format, inputs []string) (*Map, error) {
	isURL := func(input string) bool {
		_, err := weburl.Parse(Input(input).url())
		return err == nil
	}
	if len(inputs) == 0 || slices.ContainsFunc(inputs, isURL) {
		return &Map{Format: format, inputs: inputs}, nil
	}
	return nil, fmt.Errorf("the file holds no http or https URL, so it is not a saved map: it starts with %.80s", inputs[0])
}

// startsWithRecord reports whether the first line is a whole URL record.
func startsWithRecord(text *bufio.Reader) bool {
	start, _ := text.Peek(64 << 10) // a shorter file is fine, and the decoder meets any other error again
	line := bytes.TrimSpace(start)
	if end := bytes.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	return json.Valid(line) && isRecord(string(line))
}

func isRecord(value string) bool {
	hasURL := false
	for name := range document.Value(value).Members() {
		switch strings.ToLower(name) {
		case "url":
			hasURL = true
		case "urls", "links", "data", "response", "ok", "success":
			return false
		}
	}
	return hasURL
}

// readRecords reads jsonl: URL records, then a completion record.
func readRecords(text io.Reader) (*Map, error) {
	records, err := document.NewDecoder(text).Values()
	if err != nil {
		return nil, err
	}
	end := slices.IndexFunc(records, func(record string) bool { return !isRecord(record) })
	switch {
	case end < 0:
		return nil, fmt.Errorf("the file is cut off: no completion record follows its %d URL records, so save it again", len(records))
	case end < len(records)-1 || records[end][0] != '{':
		return nil, fmt.Errorf("record %d is neither a URL record nor a completion record that ends the file: save each map in a file of its own", end+1)
	}
	completion, err := document.NewDecoder(strings.NewReader(records[end])).Object()
	if err != nil {
		return nil, err
	}
	completion.Lists["urls"] = records[:end]
	saved, err := mapFrom(completion)
	if err != nil {
		return nil, err
	}
	saved.Format = FormatJSONL
	return saved, nil
}
