package planner

import (
	"encoding/json"
	"iter"

	"github.com/mapstage/mapstage/discovery"
)

// Format names a way in which a map was saved.
type Format string

// The formats. Only FormatJSON has final rows, with their statuses and clicks.
const (
	FormatJSON  Format = "json"
	FormatJSONL Format = "jsonl"
	FormatText  Format = "text"
	// FormatOther is the JSON response of another mapper.
	FormatOther Format = "other"
)

// Map is a saved map. Its rows stay as they were saved, and are decoded when
// they are visited, so it takes little more memory than its file.
type Map struct {
	Format Format
	// Summary holds what the file says of itself. A plain list says nothing, and
	// another mapper's response little. Their Coverage is empty.
	Summary discovery.Summary
	// Request is the request as saved, or nil.
	Request json.RawMessage
	// Policy is the envelope's policy, else the request's, or nil. It has not been checked.
	Policy json.RawMessage
	// Total and Truncated are nil if the file does not give them.
	Total     *int
	Truncated *bool

	inputs []string
}

// Len returns the number of rows.
func (m *Map) Len() int { return len(m.inputs) }

// Input returns a row as it was saved.
func (m *Map) Input(index int) Input { return Input(m.inputs[index]) }

// Rows gives each row with a well-formed URL, which it normalises, and the
// row's index. The Row is reused from step to step.
func (m *Map) Rows() iter.Seq2[int, *discovery.Row] {
	return func(yield func(int, *discovery.Row) bool) {
		var row discovery.Row
		for index := range m.inputs {
			m.Input(index).Decode(&row)
			if row.URL = normalURL(row.URL); row.URL != "" && !yield(index, &row) {
				return
			}
		}
	}
}

// URLs gives the URL of each row that Rows would give, and is much quicker.
func (m *Map) URLs() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for index := range m.inputs {
			if url := normalURL(m.Input(index).url()); url != "" && !yield(index, url) {
				return
			}
		}
	}
}

// Origin returns the map's own origin, or its request's, or "". It is never
// guessed from the rows.
func (m *Map) Origin() string { return originOf(&m.Summary) }

// Whole reports whether the map is exhaustive and unfiltered, and so lists the whole site.
func (m *Map) Whole() bool {
	return m.Summary.Coverage == discovery.Exhaustive && !m.Summary.Request.Filtered()
}
