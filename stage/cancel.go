package stage

import (
	"context"
	"errors"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// Cancel ends a job, keeping the URLs that it has published, and returns its
// completion record. A job that has ended already keeps the record it has.
func (c *Client) Cancel(ctx context.Context, id string) (*Completion, error) {
	log, waiting, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	var record *Completion
	for record == nil {
		switch {
		case log.Tail.Kind == joblog.Done:
			record, err = decodeCompletion(id, log.Tail.Body)
		case log.Tail.Kind == joblog.Cancel:
			record, err = c.endCancelled(ctx, log)
		case !log.Empty():
			// A busy worker would overtake a record that takes time to work out, so shut it out first.
			err = log.Append(ctx, log.Next(joblog.Cancel), nil)
		case waiting != nil:
			body, _ := log.EncodeRequest(&waiting.Request) // one that does not fit is cancelled without it
			err = log.Append(ctx, waiting.Stamp(log.Next(joblog.Cancel)), body)
		default:
			err = ErrNotFound
		}
		if err != nil && !errors.Is(err, joblog.ErrOvertaken) {
			return nil, jobError(id, err)
		}
	}
	// If this fails, the worker that gets the request finds the record and drops it.
	_ = log.Dequeue(ctx)
	return record, nil
}

// endCancelled appends the record of a job whose log ends with Cancel.
func (c *Client) endCancelled(ctx context.Context, log *joblog.Log) (*Completion, error) {
	var summary discovery.Summary
	folded, err := log.Fold(ctx)
	switch cause := joblog.Damage(err); {
	case cause != nil:
		summary = discovery.Failure(discovery.Request{}, cause)
	case err != nil:
		return nil, err
	case folded.State.Begun():
		folded.State.Cancel(log.Tail.URLs.Records)
		summary = folded.State.Summary()
	default:
		summary = unmapped(folded.Request)
		summary.Total = log.Tail.Plan.Records
		summary.Gaps = []discovery.Gap{{Reason: discovery.GapCancelled, Count: 1, Message: "The job was cancelled before it listed a URL."}}
	}
	record := NewCompletion(summary)
	record.Status = StatusCancelled
	if err := end(ctx, log, record); err != nil {
		return nil, err
	}
	if data, err := record.Encode(log.MaxBody()); err == nil {
		_ = c.js.Conn().Publish(c.store.CancelledSubject(), data) // if it is lost, so is only a count
	}
	return record, nil
}
