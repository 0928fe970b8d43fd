package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mapstage/mapstage/cmd/internal/settings"
	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner/printable"
	"github.com/mapstage/mapstage/stage"
)

// submitAtOnce is how many requests are on their way at one time, since each waits for the broker.
const submitAtOnce = 64

type submitCmd struct {
	URLs   []string     `arg:"" optional:"" name:"url" help:"Start pages, each the site of one job. - is short for --file -."`
	File   string       `placeholder:"FILE" help:"A URL or a JSON request a line, or a table saved from a spreadsheet; - for stdin."`
	Wait   bool         `help:"Wait for each job, and print its result in place of its id."`
	Output resultFormat `embed:""`
	Plan   string       `placeholder:"FILE" help:"Map nothing, but send the URLs that this plan report selected on to the crawl stage."`

	Request requestFlags  `embed:"" group:"request"`
	NATS    settings.NATS `embed:""`
}

func (*submitCmd) Help() string {
	return `Every request is checked before any is published.

Examples:

  mapstage submit example.com --wait
  mapstage submit example.com --id nightly-example --policy policy.json
  mapstage submit --file sites.csv --max-depth 2
  mapstage submit --plan report.json`
}

func (c *submitCmd) Run(ctx context.Context, con *console) error {
	if !c.Wait && c.Output.Format != "text" {
		return usagef("--format %s needs --wait; without it only the ids are printed", c.Output.Format)
	}
	if c.Plan != "" {
		return c.sendPlan(ctx, con)
	}
	out := c.Output.output(con)
	requests, err := c.requests(con)
	if err != nil {
		return out.refuse(discovery.Request{}, err)
	}
	return withStage(con, &c.NATS, func(client *stage.Client) error {
		ids, err := c.publish(ctx, con, client, requests)
		if err != nil || !c.Wait {
			return err
		}
		return c.printResults(ctx, con, client, ids)
	})
}

// publish submits the requests and returns their ids, which it also prints as
// it goes unless results are to follow. It stops after a group in which one failed.
func (c *submitCmd) publish(ctx context.Context, con *console, client *stage.Client, requests []submission) ([]string, error) {
	out := c.Output.output(con)
	var ids []string
	for group := range slices.Chunk(requests, submitAtOnce) {
		receipts, failures := make([]stage.Receipt, len(group)), make([]error, len(group))
		var sending sync.WaitGroup
		for i := range group {
			sending.Go(func() { receipts[i], failures[i] = client.Submit(ctx, group[i].Request) })
		}
		sending.Wait()

		var failure error
		for i, receipt := range receipts {
			if failures[i] != nil {
				if failure == nil {
					failure = group[i].wrap(failures[i])
				}
				continue
			}
			ids = append(ids, receipt.ID)
			if receipt.Duplicate {
				con.notef("Job %s is a duplicate: the same request was submitted before, and runs once.", receipt.ID)
			}
			if !c.Wait {
				_, _ = fmt.Fprintln(out.w, receipt.ID)
			}
		}
		if err := out.flush(); err != nil {
			return nil, err
		}
		if failure != nil {
			if len(requests) > 1 {
				con.notef("Only %d of %s were published; `mapstage jobs` lists them.", len(ids), printable.Count(len(requests), "request"))
			}
			if _, invalid := errors.AsType[*discovery.Error](failure); invalid || errors.Is(failure, stage.ErrIDInUse) {
				return nil, out.refuse(discovery.Request{}, failure)
			}
			return nil, failure
		}
	}
	return ids, nil
}

// printResults prints each job's result, in the order of the requests.
func (c *submitCmd) printResults(ctx context.Context, con *console, client *stage.Client, ids []string) error {
	failed := 0
	for _, id := range ids {
		done, err := printJob(ctx, con, client, id, c.Output)
		if err != nil {
			return err
		}
		if err = summarize(con, done); err == nil {
			continue
		}
		switch err = fmt.Errorf("job %s: %w", id, err); {
		case len(ids) > 1:
			con.notef("%v", err)
			failed++
		case done.Status == stage.StatusRejected:
			return usageError{err}
		default:
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, printable.Count(len(ids), "job"))
	}
	return nil
}
