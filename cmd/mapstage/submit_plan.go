package main

import (
	"bytes"
	"context"
	"fmt"
	"reflect"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/printable"
	"github.com/mapstage/mapstage/stage"
)

// sendPlan is `submit --plan`.
func (c *submitCmd) sendPlan(ctx context.Context, con *console) error {
	if len(c.URLs) > 0 || c.File != "" || c.Wait || !reflect.DeepEqual(c.Request, requestFlags{Meta: c.Request.Meta}) {
		return usagef("--plan maps nothing, so it takes no URL, --file or --wait, and no request flag but --meta")
	}
	override, err := c.Request.overrides(con)
	if err != nil {
		return usageError{err}
	}
	report, err := readFile(con, c.Plan, planner.ReadReport)
	if err != nil {
		return usageError{err}
	}
	request := requestOf(report)
	override(&request)
	// This request need not have a URL, but its meta has the usual limit.
	if _, err := (discovery.Request{URL: "example.com", Meta: request.Meta}).Normalize(); err != nil {
		return usageError{err}
	}

	return withStage(con, &c.NATS, func(client *stage.Client) error {
		done, err := client.SubmitPlan(ctx, stage.Plan{URLs: report.Selected, Request: request, Counts: report.Counts})
		if err != nil {
			return err
		}
		con.notef("Sent %s to %s.", printable.Count(done.Total, "URL"), c.NATS.Names().Plan(done.ID))
		_, err = fmt.Fprintln(con.stdout, done.ID)
		return err
	})
}

// requestOf returns the reviewed map's request, to be passed along. A map may
// have none, or another mapper's, even with a password: of those only meta is kept.
func requestOf(report *planner.Report) discovery.Request {
	if !bytes.HasPrefix(report.Request, []byte("{")) {
		return discovery.Request{}
	}
	request, _ := discovery.ParseRequest(report.Request)
	request, _ = request.Normalize()
	return request
}
