package main

import (
	"context"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/mapstage/mapstage/cmd/internal/settings"
	"github.com/mapstage/mapstage/planner/printable"
	"github.com/mapstage/mapstage/stage"
)

type jobsCmd struct {
	Status []stage.Status `enum:"queued,running,completed,failed,rejected,cancelled" placeholder:"STATUS" help:"List only jobs with one of these: ${enum}."`
	Format string         `enum:"text,json,jsonl" default:"text" help:"text: a table. json: an array. jsonl: a job a line."`
	NATS   settings.NATS  `embed:""`
}

func (*jobsCmd) Help() string {
	return `The oldest request comes first.

Examples:

  mapstage jobs
  mapstage jobs --status queued,running`
}

func (c *jobsCmd) Run(ctx context.Context, con *console) error {
	return withStage(con, &c.NATS, func(client *stage.Client) error {
		all, err := client.Jobs(ctx)
		if err != nil {
			return err
		}
		jobs := []stage.Job{}
		for _, job := range all {
			if len(c.Status) == 0 || slices.Contains(c.Status, job.Status) {
				jobs = append(jobs, job)
			}
		}
		return c.print(con, jobs)
	})
}

func (c *jobsCmd) print(con *console, jobs []stage.Job) error {
	out := resultFormat{c.Format}.output(con)
	switch c.Format {
	case "json":
		return out.value(jobs)
	case "jsonl":
		for _, job := range jobs {
			if err := out.value(job); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(out.w, 0, 0, 2, ' ', 0)
	if con.stdoutShown {
		_, _ = fmt.Fprintln(table, "ID\tSTATUS\tURLS\tUPDATED\tSITE")
	}
	for _, job := range jobs {
		listed := 0
		if job.Progress != nil {
			listed = job.Progress.Listed
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", job.ID, job.Status, listed, job.UpdatedAt.UTC().Format(time.RFC3339), printable.Text(job.URL))
	}
	_ = table.Flush()
	return out.flush()
}
