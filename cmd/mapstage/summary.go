package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner/printable"
	"github.com/mapstage/mapstage/stage"
)

const examplesShown = 2

// summarize tells a person how a map went, or returns why it failed.
func summarize(con *console, done *stage.Completion) error {
	if done.Error != nil {
		return fmt.Errorf("%s: %w", done.Error.Code, done.Error)
	}
	verdict := string(done.Coverage)
	if done.Coverage == discovery.Exhaustive && done.Request.Filtered() {
		verdict += " within the request's filters"
	}
	place := ""
	if done.Origin != "" {
		place = " on " + done.Origin
	}
	con.notef("%s%s in %s: %s", printable.Count(done.Total, "URL"), place, done.FinishedAt.Sub(done.StartedAt).Round(time.Millisecond), verdict)
	for _, gap := range done.Gaps {
		con.notef("  %s (%s): %s", gap.Reason, humanize.Comma(int64(gap.Count)), gap.Message)
		for _, example := range gap.Examples[:min(len(gap.Examples), examplesShown)] {
			con.notef("    %s", example)
		}
	}
	if skipped := tally(done.Skipped); skipped != "" {
		con.notef("Not listed: %s", skipped)
	}
	if planned := tally(done.Counts); planned != "" {
		con.notef("By the policy: %s", planned)
	}
	if done.Removed != nil || done.Unconfirmed != nil {
		con.notef("Since the earlier map: %d removed, %d unconfirmed",
			len(done.Removed)+done.Omitted["removed"], len(done.Unconfirmed)+done.Omitted["unconfirmed"])
	}
	for _, note := range done.Notes {
		con.notef("Note: %s", note)
	}
	return nil
}

// tally gives "3 excluded, 1 otherOrigin".
func tally[Name ~string](counts map[Name]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			parts = append(parts, humanize.Comma(int64(counts[name]))+" "+string(name))
		}
	}
	return strings.Join(parts, ", ")
}
