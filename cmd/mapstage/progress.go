package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"github.com/mapstage/mapstage/planner/printable"
)

// progress is a line on stderr that a running map keeps up to date. The zero value shows nothing.
type progress struct{ bar *progressbar.ProgressBar }

// newProgress shows progress only on a terminal, and not among URLs that stream to it.
func newProgress(con *console, format resultFormat) progress {
	if !con.stderrShown || format.streams() && con.stdoutShown {
		return progress{}
	}
	return progress{progressbar.NewOptions(-1,
		progressbar.OptionSetWriter(con.stderr),
		progressbar.OptionSpinnerType(14),
		progressbar.OptionUseANSICodes(true),          // so that clearing the line also takes an echoed ^C
		progressbar.OptionSetSpinnerChangeInterval(0), // turn with each update, without a goroutine
	)}
}

func (p progress) show(listed, fetched, frontier int) {
	if p.bar != nil {
		p.bar.Describe(fmt.Sprintf("%s, %s fetched, %s waiting",
			printable.Count(listed, "URL"), humanize.Comma(int64(fetched)), humanize.Comma(int64(frontier))))
	}
}

func (p progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
