package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mapstage/mapstage/cmd/internal/settings"
	"github.com/mapstage/mapstage/discovery/wait"
	"github.com/mapstage/mapstage/stage"
)

const (
	pollInterval = 500 * time.Millisecond
	// patience is how long a job may be queued before its user is told.
	patience = 3 * time.Second
)

type resultCmd struct {
	ID     jobID         `arg:"" help:"The job's id."`
	Output resultFormat  `embed:""`
	Wait   bool          `help:"Wait for a job that has not ended."`
	NATS   settings.NATS `embed:""`
}

func (*resultCmd) Help() string {
	return `Examples:

  mapstage result nightly-example
  mapstage result nightly-example --wait --format json > example.json`
}

func (c *resultCmd) Run(ctx context.Context, con *console) error {
	return withStage(con, &c.NATS, func(client *stage.Client) error {
		job, err := client.Job(ctx, string(c.ID))
		if err != nil {
			return err
		}
		if !job.Status.Ended() && !c.Wait {
			return fmt.Errorf("job %s is still %s; add --wait to wait for its result", c.ID, job.Status)
		}
		done, err := printJob(ctx, con, client, job.ID, c.Output)
		if err != nil {
			return err
		}
		return summarize(con, done)
	})
}

// printJob waits for a job to end, and prints its result.
func printJob(ctx context.Context, con *console, client *stage.Client, id string, format resultFormat) (*stage.Completion, error) {
	out := format.output(con)
	done, err := await(ctx, con, client, id, out)
	if errors.Is(err, context.Canceled) {
		return nil, fmt.Errorf("job %s goes on; see `mapstage result %[1]s` and `mapstage cancel %[1]s`", id)
	} else if err != nil {
		return nil, err
	}
	if out.streams() {
		return done, out.end(done, nil)
	}
	result, err := client.Result(ctx, id)
	if err != nil {
		return nil, err
	}
	return done, out.end(done, result)
}

func await(ctx context.Context, con *console, client *stage.Client, id string, out *output) (*stage.Completion, error) {
	ctx, stop := untilSignal(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { watch(ctx, con, client, id, newProgress(con, out.resultFormat)) })
	defer watcher.Wait()
	defer stop()
	if out.streams() {
		return client.Follow(ctx, id, func(batch *stage.Batch) error { return out.records(batch.URLs) })
	}
	return client.Wait(ctx, id)
}

// watch shows how a job is doing, and says why if it is doing nothing, until ctx ends.
func watch(ctx context.Context, con *console, client *stage.Client, id string, bar progress) {
	defer bar.clear()
	start, said := time.Now(), ""
	for wait.For(ctx, pollInterval) == nil {
		job, err := client.Job(ctx, id)
		note := said
		switch {
		case err != nil: // if it lasts, the wait itself reports it
		case job.RetryAt.After(time.Now()):
			note = fmt.Sprintf("Job %s failed, and will be tried again at %s.", id, job.RetryAt.Local().Format(time.TimeOnly))
		case job.Status == stage.StatusQueued && time.Since(start) > patience:
			note = fmt.Sprintf("No worker has taken job %s yet: all are busy, or none is running (`mapstage worker`). Still waiting.", id)
		case job.Progress != nil:
			bar.show(job.Progress.Listed, job.Progress.Fetched, job.Progress.Frontier)
		}
		if note != said {
			bar.clear()
			con.notef("%s", note)
			said = note
		}
	}
}
