package stage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// Job is where a job stands.
type Job struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// URL is the start page, cut to 200 bytes. A request that could not be read has none.
	URL       string    `json:"url,omitempty"`
	UpdatedAt time.Time `json:"updatedAt"`
	// Progress is nil until a worker has taken the job.
	Progress *Progress `json:"progress,omitempty"`
	// RetryAt is when a job that is queued again after a failure is due.
	RetryAt time.Time `json:"retryAt,omitzero"`
	// Completion is set by Client.Job once the job has ended.
	Completion *Completion `json:"-"`
}

// Progress counts a job's URLs as of its last stored message.
type Progress struct {
	Listed  int `json:"listed"`
	Fetched int `json:"fetched"`
	// Frontier is the URLs waiting to be fetched.
	Frontier int `json:"frontier"`
}

func loggedJob(id string, tail *joblog.Entry) Job {
	job := Job{ID: id, Status: StatusRunning, URL: tail.URL, UpdatedAt: tail.Time.UTC()}
	job.Progress = &Progress{Listed: tail.Listed, Fetched: tail.Fetched, Frontier: tail.Frontier}
	switch tail.Kind {
	case joblog.Done:
		job.Status = Status(tail.Status)
	case joblog.Queued:
		job.Status, job.Progress = StatusQueued, nil
	case joblog.Handover:
		job.Status = StatusQueued
	case joblog.Retry:
		job.Status, job.RetryAt = StatusQueued, tail.Due
	default:
	}
	return job
}

// queuedEntry is what Submit would have stored for a request that has no log.
func queuedEntry(request *joblog.Request) *joblog.Entry {
	return &joblog.Entry{Head: request.Stamp(joblog.Head{Kind: joblog.Queued}), Time: request.Time}
}

// Job says where one job stands.
func (c *Client) Job(ctx context.Context, id string) (*Job, error) {
	log, waiting, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	if waiting != nil {
		return new(loggedJob(id, queuedEntry(waiting))), nil
	}
	job := loggedJob(id, &log.Tail)
	if job.Status.Ended() {
		job.Completion, err = decodeCompletion(id, log.Tail.Body)
	}
	return &job, err
}

// Jobs lists the jobs that are waiting, running or have ended within the retention, in the order of their requests.
func (c *Client) Jobs(ctx context.Context) ([]Job, error) {
	tails := map[string]*joblog.Entry{}
	last, err := c.readTails(ctx, tails, jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverLastPerSubjectPolicy})
	if err != nil {
		return nil, err
	}
	known := map[uint64]bool{}
	for _, tail := range tails {
		if tail.Kind != joblog.Done {
			known[tail.Request] = true
		}
	}
	waiting, err := c.store.Queue(ctx, known, func(r *joblog.Request) bool { return tails[r.ID] == nil })
	if err != nil {
		return nil, err
	}
	for _, request := range slices.Backward(waiting) { // of two with one id, the first is the job
		tails[request.ID] = queuedEntry(request)
	}
	// A request may have been taken, and have left the queue, since the first reading.
	since := jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: last + 1}
	if _, err := c.readTails(ctx, tails, since); err != nil {
		return nil, err
	}

	ids := slices.SortedFunc(maps.Keys(tails), func(a, b string) int { return cmp.Compare(tails[a].Request, tails[b].Request) })
	jobs := make([]Job, len(ids))
	for i, id := range ids {
		jobs[i] = loggedJob(id, tails[id])
	}
	return jobs, nil
}

// readTails notes each job's last private message or completion record, and returns the last sequence that it read.
func (c *Client) readTails(ctx context.Context, tails map[string]*joblog.Entry, config jetstream.OrderedConsumerConfig) (last uint64, err error) {
	config.FilterSubjects, config.HeadersOnly = []string{c.names.State("*"), c.names.Done("*")}, true
	reader, err := c.newReader(ctx, config, 4096)
	if err != nil {
		return 0, err
	}
	defer reader.close()
	var received uint64
	for pending := reader.stored; pending > 0; {
		waitCtx, cancel := context.WithTimeout(ctx, time.Second)
		msg, err := reader.messages.Next(jetstream.NextContext(waitCtx))
		cancel()
		if errors.Is(err, context.DeadlineExceeded) { // what was pending may have expired
			info, err := reader.consumer.Info(ctx)
			if err != nil {
				return 0, err
			}
			pending = info.NumPending + info.Delivered.Consumer - min(received, info.Delivered.Consumer)
			continue
		}
		if err != nil {
			return 0, err
		}
		meta, err := msg.Metadata()
		if err != nil {
			return 0, err
		}
		last, received, pending = meta.Sequence.Stream, meta.Sequence.Consumer, meta.NumPending
		// The fields that a list needs are the same in newer formats.
		if head, _ := joblog.ParseHead(msg.Headers()); head.Kind != "" {
			id := msg.Subject()[strings.LastIndexByte(msg.Subject(), '.')+1:]
			tails[id] = &joblog.Entry{Head: head, Time: meta.Timestamp}
		}
	}
	return last, nil
}
