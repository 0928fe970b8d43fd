package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/diff"
)

type diffCmd struct {
	Old    string `arg:"" placeholder:"FILE" help:"The earlier map or plan report. - is stdin."`
	New    string `arg:"" placeholder:"FILE" help:"The later one."`
	Format string `enum:"text,json" default:"text" help:"text: a line for each difference. json: the four lists."`
}

func (*diffCmd) Help() string {
	return `A URL that the later map lacks is removed only if that map is exhaustive, and is else unconfirmed.

Example:

  mapstage diff monday.json tuesday.json`
}

// mapOrReport holds one of the two.
type mapOrReport struct {
	saved  *planner.Map
	report *planner.Report
}

func readMapOrReport(r io.Reader) (mapOrReport, error) {
	saved, report, err := planner.Read(r)
	if report != nil && len(report.Decisions) != report.InputCount {
		err = fmt.Errorf("the report has %d decisions for %d rows: make it again with mapstage plan", len(report.Decisions), report.InputCount)
	}
	return mapOrReport{saved, report}, err
}

func (c *diffCmd) Run(con *console) error {
	report, err := c.compare(con)
	if err != nil {
		return err
	}
	write := report.WriteText
	if c.Format == "json" {
		write = report.WriteJSON
	}
	if err := write(con.stdout); err != nil {
		return err
	}
	con.notef("%d added, %d removed, %d unconfirmed, %d changed.", len(report.Added), len(report.Removed), len(report.Unconfirmed), len(report.Changed))
	for _, note := range report.Notes {
		con.notef("Unconfirmed, as %s.", note)
	}
	return nil
}

func (c *diffCmd) compare(con *console) (*diff.Report, error) {
	if c.Old == "-" && c.New == "-" {
		return nil, usagef("only one of the two files can come from stdin")
	}
	var earlier, later mapOrReport
	var earlierErr, laterErr error
	var reading sync.WaitGroup
	reading.Go(func() { earlier, earlierErr = readFile(con, c.Old, readMapOrReport) })
	later, laterErr = readFile(con, c.New, readMapOrReport)
	reading.Wait()
	switch err := cmp.Or(earlierErr, laterErr); {
	case err != nil:
		return nil, err
	case earlier.saved != nil && later.saved != nil:
		noteIfEmpty(con, c.Old, earlier.saved)
		noteIfEmpty(con, c.New, later.saved)
		return diff.Maps(earlier.saved, later.saved), nil
	case earlier.report != nil && later.report != nil:
		return diff.Plans(earlier.report, later.report), nil
	}
	return nil, errors.New("one file is a map and the other a plan report: give two of a kind")
}
