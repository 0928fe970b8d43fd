package diff

import (
	"bufio"
	"cmp"
	"io"

	"github.com/mapstage/mapstage/planner/internal/jsonout"
	"github.com/mapstage/mapstage/planner/printable"
)

type list struct {
	name string
	urls []string
}

func (r *Report) lists() []list {
	return []list{{added, r.Added}, {removed, r.Removed}, {unconfirmed, r.Unconfirmed}, {changed, r.Changed}}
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
	out := bufio.NewWriterSize(w, 256<<10)
	writeLine := func(change string, rest ...string) {
		const column = "unconfirmed "
		line := append(out.AvailableBuffer(), change...)
		for len(line) < len(column) {
			line = append(line, ' ')
		}
		for _, part := range rest {
			line = append(line, printable.Text(part)...)
		}
		_, _ = out.Write(append(line, '\n')) // out keeps an error until it is flushed
	}
	for _, d := range r.Differences {
		writeLine(d.Change, d.URL, "  ", string(d.Cause), ": ", cmp.Or(string(d.Before), "not listed"), " -> ", cmp.Or(string(d.After), "not listed"))
	}
	if r.Differences == nil {
		for _, list := range r.lists() {
			for _, url := range list.urls {
				writeLine(list.name, url)
			}
		}
	}
	return out.Flush()
}
