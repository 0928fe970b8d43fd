package stage

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
)

// Status says how far a job has come.
type Status string

// The statuses. A completion record has one of the last four.
const (
	StatusQueued    Status = "queued"
	StatusRunning   Status = "running"
	StatusCompleted Status = "completed"
	StatusFailed    Status = "failed"
	StatusRejected  Status = "rejected"
	StatusCancelled Status = "cancelled"
)

// Statuses holds every Status.
var Statuses = []Status{StatusQueued, StatusRunning, StatusCompleted, StatusFailed, StatusRejected, StatusCancelled}

// Ended reports whether a job with this status has its completion record.
func (s Status) Ended() bool { return s != StatusQueued && s != StatusRunning }

// Batch is a message on a job's urls, plan or removed subject.
type Batch struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Batch counts from 1 on each subject, with no holes.
	Batch      int             `json:"batch"`
	ObservedAt time.Time       `json:"observedAt"`
	Meta       json.RawMessage `json:"meta,omitempty"`
	// Planned is true if the job has a policy. A crawl stage then takes its
	// URLs from the plan subject, and else from the urls subject.
	Planned bool `json:"planned"`
	// URLs is never empty. A removed URL, or one of a submitted plan, has only its address.
	URLs []discovery.Record `json:"urls"`
}

// Completion is a job's last message: its result without the rows.
type Completion struct {
	discovery.Summary
	ID     string          `json:"id,omitempty"`
	Meta   json.RawMessage `json:"meta,omitempty"`
	Status Status          `json:"status"`
	// Batches, PlanBatches and RemovedBatches count the job's messages on the urls, plan and removed subjects.
	Batches        int `json:"batches"`
	PlanBatches    int `json:"planBatches"`
	RemovedBatches int `json:"removedBatches"`
	// Counts says how many rows the job's policy gave each disposition.
	Counts map[planner.Disposition]int `json:"counts,omitzero"`
	// Omitted says how many entries were cut from sitemaps, removed and
	// unconfirmed so that the record fits a message. The job's result has them all.
	Omitted map[string]int `json:"omitted,omitempty"`
}

// NewCompletion is the record of a map that ended with this summary.
func NewCompletion(summary discovery.Summary) *Completion {
	c := &Completion{Summary: summary, ID: summary.Request.ID, Meta: summary.Request.Meta, Status: StatusCompleted}
	switch {
	case summary.Error != nil && summary.Error.Code == discovery.CodeInvalidRequest:
		c.Status = StatusRejected
	case !summary.OK:
		c.Status = StatusFailed
	case slices.ContainsFunc(summary.Gaps, func(gap discovery.Gap) bool { return gap.Reason == discovery.GapCancelled }):
		c.Status = StatusCancelled
	}
	return c
}
