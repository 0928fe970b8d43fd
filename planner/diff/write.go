package diff

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/mapstage/mapstage/planner/internal/jsonout"
	"github.com/mapstage/mapstage/planner/printable"
)

type list struct {
	name string
	urls []string
}

func (r *Report) lists() []list {
	return []list{{"added", r.Added}, {"removed", r.Removed}, {"unconfirmed", r.Unconfirmed}, {"changed", r.Changed}}
}

// WriteJSON writes the report with a URL or a difference on each line.
func (r *Report) WriteJSON(w io.Writer) error {
	out := jsonout.NewObject(w, Report{Version: r.Version, Notes: r.Notes})
	for _, list := range r.lists() {
		jsonout.List(out, list.name, list.urls, jsonout.AppendString)
	}
	if r.Differences != nil {
		jsonout.List(out, "differences", r.Differences, jsonout.AppendValue)
	}
	return out.Close()
}

// WriteText writes a line for each difference, and nothing if there is none.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, d := range r.Differences {
		fmt.Fprintln(out, printable.Text(fmt.Sprintf("%-11s %s  %s: %s -> %s",
			d.Change, d.URL, d.Cause, cmp.Or(d.Before, "not listed"), cmp.Or(d.After, "not listed"))))
	}
	if r.Differences == nil {
		for _, list := range r.lists() {
			for _, url := range list.urls {
				fmt.Fprintf(out, "%-11s %s\n", list.name, printable.Text(url))
			}
		}
	}
	return out.Flush()
}
