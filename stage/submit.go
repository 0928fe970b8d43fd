package stage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// Receipt says that the stage has stored a request.
type Receipt struct {
	ID string
	// Duplicate is true if the job existed already. It does not run again.
	Duplicate bool
}

// Check fills in a request's defaults and checks it as a worker would, its policy included.
func Check(request discovery.Request) (discovery.Request, error) { return joblog.Check(request) }

// Submit queues a request, under a new id if it has none.
func (c *Client) Submit(ctx context.Context, request discovery.Request) (Receipt, error) {
	request.ID = cmp.Or(request.ID, newID())
	request, err := Check(request)
	if err != nil {
		return Receipt{}, err
	}
	log, err := c.store.Open(ctx, request.ID)
	if err != nil {
		return Receipt{}, err
	}
	body, err := log.EncodeRequest(&request)
	if err != nil {
		return Receipt{}, err
	}
	queued := &joblog.Request{Request: request, Hash: joblog.Hash(request)}
	if !log.Empty() && log.Tail.Hash != queued.Hash {
		return Receipt{}, jobError(request.ID, ErrIDInUse)
	}
	// A duplicate is published too: workers count it, and it revives a job whose request was deleted.
	ack, err := c.js.Publish(ctx, c.names.RequestSubject(), body, jetstream.WithExpectStream(c.store.Requests))
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		err = fmt.Errorf("nothing stores %s: %w", c.names.RequestSubject(), ErrNoStream)
	}
	if err != nil {
		return Receipt{}, joblog.Explain(c.store.Requests, err)
	}
	queued.Sequence = ack.Sequence
	existed := !log.Empty()
	if !existed {
		// The request is safe by now. This only makes the job quicker to find, so it may fail.
		_ = log.Append(ctx, queued.Stamp(log.Next(joblog.Queued)), body)
	}
	if !log.Empty() && log.Tail.Hash != queued.Hash {
		return Receipt{}, jobError(request.ID, ErrIDInUse)
	}
	return Receipt{ID: request.ID, Duplicate: existed || !log.Empty() && log.Tail.Request != ack.Sequence}, nil
}

// Plan is a reviewed selection of URLs for a crawl stage.
type Plan struct {
	URLs []string
	// Request, if set, is that of the map which was reviewed. Its Meta is echoed.
	Request discovery.Request
	// Counts, if set, goes into the completion record.
	Counts map[planner.Disposition]int
	// BatchSize is the most URLs in a message. Default: 1000.
	BatchSize int
}

// SubmitPlan publishes a plan's URLs on the plan subject under a new id,
// followed by a completion record. No worker takes part.
func (c *Client) SubmitPlan(ctx context.Context, plan Plan) (*Completion, error) {
	urls, err := distinctURLs(plan.URLs)
	if err != nil {
		return nil, err
	}
	request := &joblog.Request{Request: plan.Request}
	request.ID = newID()
	if request.Meta != nil { // a saved report may be indented
		if request.Meta, err = joblog.Encode(&request.Meta); err != nil {
			return nil, joblog.AsInvalid(fmt.Errorf("meta: %w", err))
		}
	}
	request.Hash = joblog.Hash(request.Request)
	log, err := c.store.Open(ctx, request.ID)
	if err != nil {
		return nil, err
	}
	body, err := log.EncodeRequest(&request.Request)
	if err != nil {
		return nil, err
	}
	if err := log.Append(ctx, request.Stamp(log.Next(joblog.Claim)), body); err != nil {
		return nil, err
	}
	batcher := joblog.Batcher{Log: log, Kind: joblog.Plan, Size: cmp.Or(max(plan.BatchSize, 0), joblog.DefaultBatchSize), Meta: request.Meta, Planned: true}
	record := NewCompletion(unmapped(request.Request))
	record.Total, record.Counts = len(urls), plan.Counts
	if err = batcher.AppendURLs(ctx, urls); err == nil {
		err = end(ctx, log, record)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan was cut short after %d URLs; end it with `mapstage cancel %s`: %w", log.Tail.Plan.Records, log.ID, err)
	}
	return record, nil
}

// distinctURLs checks a list that a person may have edited, and drops its repeats.
func distinctURLs(list []string) ([]string, error) {
	urls, seen := make([]string, 0, len(list)), make(map[string]bool, len(list))
	for i, raw := range list {
		url, err := weburl.Parse(raw)
		if err != nil || weburl.HasCredentials(raw) || len(url) > weburl.MaxLength {
			return nil, &discovery.Error{
				Code:    discovery.CodeInvalidRequest,
				Message: fmt.Sprintf("selected URL %d is not an http or https URL of at most 8 KiB without credentials", i+1),
			}
		}
		if !seen[url] {
			seen[url], urls = true, append(urls, url)
		}
	}
	return urls, nil
}

// unmapped is the summary of a job that ended well without mapping anything.
func unmapped(request discovery.Request) discovery.Summary {
	summary := discovery.Failure(request, nil)
	summary.OK = true
	return summary
}

func newID() string { return strings.ToLower(rand.Text()[:20]) }
