package planner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner/internal/document"
	"github.com/mapstage/mapstage/planner/internal/jsonout"
)

// Unproven is the coverage of a report whose map may lack pages of the site.
const Unproven discovery.Coverage = "unproven"

// Report keeps a request, a policy and the decision on each row together.
type Report struct {
	Version int `json:"version"`
	// Coverage is discovery.Exhaustive if the map was exhaustive and unfiltered, and else Unproven.
	Coverage discovery.Coverage `json:"coverage"`
	// InputCount is the number of rows.
	InputCount int `json:"inputCount"`
	// ReportedTotal and Truncated are what the map said, or nil if it did not.
	ReportedTotal *int  `json:"reportedTotal"`
	Truncated     *bool `json:"truncated"`
	// Counts holds the number of rows for every disposition, 0 included.
	Counts map[Disposition]int `json:"counts"`
	// Request is the map's request as saved, or nil.
	Request json.RawMessage `json:"request"`
	// Policy is the policy as applied, with its defaults filled in.
	Policy Policy `json:"policy"`
	// Map is what a diff of two reports needs to know of their maps.
	Map MapFacts `json:"map"`
	// Selected holds the selected URLs, in the order of the rows.
	Selected  []string   `json:"selected,omitzero"`
	Decisions []Decision `json:"decisions,omitzero"`
}

// MapFacts are the facts of a map that a report carries along.
type MapFacts struct {
	Format      Format             `json:"format"`
	Origin      string             `json:"origin,omitempty"`
	Coverage    discovery.Coverage `json:"coverage,omitempty"`
	Unconfirmed []string           `json:"unconfirmed,omitempty"`
}

// Decision is what became of one row.
type Decision struct {
	// Index counts the rows from 0.
	Index int   `json:"index"`
	Input Input `json:"input"`
	// URL is normalised. It is empty, and null in JSON, if the row is Malformed.
	URL         string      `json:"url"`
	Disposition Disposition `json:"disposition"`
	// DuplicateOf is the index of the first row with this URL, for a Duplicate.
	DuplicateOf *int `json:"duplicateOf,omitempty"`
}

// Plan gives every row of a map a disposition. It fails only if the policy is
// invalid, or if neither it nor the map names an origin.
func Plan(saved *Map, policy Policy) (*Report, error) {
	judge, err := newJudge(policy, &saved.Summary, saved.Len())
	if err != nil {
		return nil, err
	}
	report := &Report{
		Version: discovery.Version, Coverage: Unproven,
		InputCount: saved.Len(), ReportedTotal: saved.Total, Truncated: saved.Truncated,
		Counts: judge.counts, Request: saved.Request, Policy: judge.policy,
		Map:      MapFacts{saved.Format, saved.Origin(), saved.Summary.Coverage, saved.Summary.Unconfirmed},
		Selected: make([]string, 0, saved.Len()), Decisions: make([]Decision, saved.Len()),
	}
	if saved.Whole() {
		report.Coverage = discovery.Exhaustive
	}
	var row discovery.Row
	for index := range report.Decisions {
		saved.Input(index).Decode(&row)
		decision := judge.decide(&row)
		decision.Input = saved.Input(index)
		report.Decisions[index] = decision
		if decision.Disposition == Selected {
			report.Selected = append(report.Selected, decision.URL)
		}
	}
	return report, nil
}

// SavedMap returns the map that the report was made from, as far as the report keeps it.
func (r *Report) SavedMap() *Map {
	saved := &Map{
		Format: r.Map.Format, Request: r.Request, Total: r.ReportedTotal, Truncated: r.Truncated,
		Summary: discovery.Summary{Origin: r.Map.Origin, Coverage: r.Map.Coverage, Unconfirmed: r.Map.Unconfirmed},
		inputs:  make([]string, len(r.Decisions)),
	}
	if json.Unmarshal(r.Request, &saved.Summary.Request) != nil {
		saved.Summary.Coverage = "" // its filters are unknown
	}
	for index, decision := range r.Decisions {
		saved.inputs[index] = string(decision.Input)
	}
	return saved
}

// WriteJSON writes the report with a URL or a decision on each line.
func (r *Report) WriteJSON(w io.Writer) error {
	head := *r
	head.Selected, head.Decisions = nil, nil
	out := jsonout.NewObject(w, head)
	jsonout.List(out, "selected", r.Selected, jsonout.AppendString)
	jsonout.List(out, "decisions", r.Decisions, appendDecision)
	return out.Close()
}

func appendDecision(out []byte, decision Decision) []byte {
	out = strconv.AppendInt(append(out, `{"index":`...), int64(decision.Index), 10)
	out = append(append(out, `,"input":`...), cmp.Or(decision.Input, "null")...)
	if out = append(out, `,"url":`...); decision.URL == "" {
		out = append(out, "null"...)
	} else {
		out = jsonout.AppendString(out, decision.URL)
	}
	out = jsonout.AppendString(append(out, `,"disposition":`...), string(decision.Disposition))
	if decision.DuplicateOf != nil {
		out = strconv.AppendInt(append(out, `,"duplicateOf":`...), int64(*decision.DuplicateOf), 10)
	}
	return append(out, '}')
}

func reportFrom(file *document.Object) (*Report, error) {
	if err := checkVersion(file); err != nil {
		return nil, err
	}
	report := &Report{Selected: file.Lists["selected"], Decisions: make([]Decision, len(file.Lists["decisions"]))}
	if err := file.Unmarshal(report); err != nil {
		return nil, fmt.Errorf("the file is not a report as mapstage plan writes it: %w", err)
	}
	for index, input := range report.Selected {
		report.Selected[index] = document.Value(input).Text()
	}
	for index, saved := range file.Lists["decisions"] {
		report.Decisions[index] = decisionFrom(index, saved)
	}
	return report, nil
}

func decisionFrom(index int, saved string) Decision {
	decision := Decision{Index: index}
	for name, value := range document.Value(saved).Members() {
		switch name {
		case "input":
			decision.Input = Input(value)
		case "url":
			decision.URL = value.Text()
		case "disposition":
			decision.Disposition = Disposition(value.Text())
		case "duplicateOf":
			if first, ok := value.Int(); ok {
				decision.DuplicateOf = &first
			}
		}
	}
	return decision
}
