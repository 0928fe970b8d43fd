package worker

import (
	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// publishOutcome publishes the plan and the removed URLs of a map that has ended
// well. Both follow from the log alone, so a later worker skips what is stored and goes on.
func (j *job) publishOutcome(state *discovery.State, record *stage.Completion) error {
	if j.request.Policy != nil {
		if err := j.publishPlan(state, record); err != nil {
			return err
		}
	}
	return j.batcher(joblog.Removed).AppendURLs(j.saving, record.Removed)
}

func (j *job) publishPlan(state *discovery.State, record *stage.Completion) error {
	policy, err := planner.ParsePolicy(j.request.Policy)
	if err != nil {
		return err
	}
	batcher, stored := j.batcher(joblog.Plan), j.log.Tail.Plan.Records
	var batch []discovery.Record
	record.Counts, err = planner.Select(policy, record.Summary, state.Rows(), func(row *discovery.Row) error {
		if stored--; stored >= 0 {
			return nil
		}
		batch = append(batch, discovery.Record{
			URL: row.URL, Source: row.Sources[0], Depth: row.Depth, Parent: row.Parent, Text: row.Text, Lastmod: row.Lastmod,
		})
		if len(batch) < batcher.Size {
			return nil
		}
		full := batch
		batch = batch[:0]
		return batcher.Append(j.saving, full)
	})
	if err != nil {
		return err
	}
	return batcher.Append(j.saving, batch)
}
