package stage

import (
	"context"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// Result is an ended job's map, with its final rows.
type Result struct {
	Completion *Completion

	// state is nil for a job that mapped nothing. If it is a submitted plan, rows holds its URLs.
	state *discovery.State
	rows  []discovery.Row
}

// Result reads an ended job's map from its log.
func (c *Client) Result(ctx context.Context, id string) (*Result, error) {
	log, _, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	if log.Tail.Kind != joblog.Done {
		return nil, jobError(id, ErrNotEnded)
	}
	result := &Result{rows: []discovery.Row{}}
	if result.Completion, err = decodeCompletion(id, log.Tail.Body); err != nil {
		return nil, err
	}
	switch {
	case !result.Completion.OK:
	case log.Tail.Chunks == 0:
		err = result.readPlan(ctx, log)
	default:
		err = result.readMap(ctx, log)
	}
	if err != nil {
		return nil, jobError(id, err)
	}
	return result, nil
}

func (r *Result) readMap(ctx context.Context, log *joblog.Log) error {
	folded, err := log.Fold(ctx)
	if err != nil || !folded.State.Begun() {
		return err
	}
	r.state = folded.State
	if r.Completion.Status == StatusCancelled {
		r.state.Cancel(log.Tail.URLs.Records)
	}
	return nil
}

func (r *Result) readPlan(ctx context.Context, log *joblog.Log) error {
	records, err := readBatches(ctx, log, joblog.Plan, &position{}, math.MaxInt)
	for _, record := range records {
		r.rows = append(r.rows, discovery.Row{URL: record.URL, Sources: []discovery.Source{}})
	}
	slices.SortFunc(r.rows, func(a, b discovery.Row) int { return strings.Compare(a.URL, b.URL) })
	return err
}

// Summary is the result without its rows. Unlike in the completion record, its lists are whole.
func (r *Result) Summary() discovery.Summary {
	if r.state != nil {
		return r.state.Summary()
	}
	return r.Completion.Summary
}

// URLs gives the rows' addresses, sorted.
func (r *Result) URLs() iter.Seq[string] {
	if r.state != nil {
		return r.state.URLs()
	}
	return func(yield func(string) bool) {
		for i := range r.rows {
			if !yield(r.rows[i].URL) {
				return
			}
		}
	}
}

// WriteJSON writes the whole result as a discovery.Result.
func (r *Result) WriteJSON(w io.Writer) error {
	if r.state != nil {
		return r.state.WriteJSON(w)
	}
	data, err := joblog.Encode(&discovery.Result{Summary: r.Completion.Summary, URLs: r.rows})
	if err == nil {
		_, err = w.Write(append(data, '\n'))
	}
	return err
}
