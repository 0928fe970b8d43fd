// Package stage is the client side of mapstage's NATS JetStream stage: the
// names of its subjects and streams, the messages on them, and a Client that
// submits jobs, follows them, cancels them and reads their results.
//
// The workers that run the jobs are in package worker. This package does not
// import them, nor the NATS server.
package stage

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// A Client's errors wrap these, or are a *discovery.Error for an invalid request.
var (
	// ErrNotFound is for an id that was never used, or whose job has wholly expired.
	ErrNotFound = errors.New("no such job: it was never submitted, or has expired")
	// ErrExpired is for a job that has lost its earliest messages to the stream's retention.
	ErrExpired = joblog.ErrExpired
	// ErrNotEnded is for the result of a job that is queued or running.
	ErrNotEnded = errors.New("the job has not ended")
	// ErrIDInUse is for a request with the id of a different one.
	ErrIDInUse = errors.New("the id is in use by a different request: choose another id, or give none")
	// ErrBadCursor is for a cursor that URLs did not give for that job.
	ErrBadCursor = errors.New("cursor: not one that this job gave")
	// ErrFull is for a write that a stream has no room for. Nothing was stored.
	ErrFull = joblog.ErrFull
	// ErrNoStream is for a broker on which no worker has made the streams yet.
	ErrNoStream = joblog.ErrNoStream
)

// Client talks to a stage through its streams. It is safe for concurrent use.
type Client struct {
	js    jetstream.JetStream
	names Names
	store *joblog.Store
}

// NewClient does not contact the broker.
func NewClient(js jetstream.JetStream, names Names) *Client {
	store := joblog.NewStore(js, names.RequestSubject(), names.RequestStream(), names.ResultStream())
	return &Client{js: js, names: names, store: store}
}

// find opens a job's log. A request that a plain NATS client published has no
// log until a worker takes it, so for an empty log find returns the waiting request too.
func (c *Client) find(ctx context.Context, id string) (*joblog.Log, *joblog.Request, error) {
	if !discovery.ValidID(id) {
		return nil, nil, fmt.Errorf("job %.64q: %w", id, ErrNotFound)
	}
	log, err := c.store.Open(ctx, id)
	if err != nil || !log.Empty() {
		return log, nil, err
	}
	waiting, err := c.store.Queue(ctx, nil, func(r *joblog.Request) bool { return r.ID == id })
	if err != nil {
		return nil, nil, err
	}
	// A worker may have taken it meanwhile.
	if log, err = c.store.Open(ctx, id); err != nil || !log.Empty() {
		return log, nil, err
	}
	if len(waiting) == 0 {
		return nil, nil, jobError(id, ErrNotFound)
	}
	return log, waiting[0], nil
}

func jobError(id string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("job %s: %w", id, err)
}
