package main

import (
	"context"

	"github.com/mapstage/mapstage/cmd/internal/settings"
	"github.com/mapstage/mapstage/planner/printable"
	"github.com/mapstage/mapstage/stage"
)

type cancelCmd struct {
	ID   jobID         `arg:"" help:"The job's id."`
	NATS settings.NATS `embed:""`
}

func (*cancelCmd) Help() string {
	return `The job keeps the URLs that it has published. One that has ended already stays as it is.

Example:

  mapstage cancel nightly-example`
}

func (c *cancelCmd) Run(ctx context.Context, con *console) error {
	return withStage(con, &c.NATS, func(client *stage.Client) error {
		done, err := client.Cancel(ctx, string(c.ID))
		if err != nil {
			return err
		}
		if done.Status == stage.StatusCancelled {
			con.notef("Job %s is cancelled, with %s published.", c.ID, printable.Count(done.Total, "URL"))
		} else {
			con.notef("Job %s had already ended: %s.", c.ID, done.Status)
		}
		return nil
	})
}
