package audit

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/mapstage/mapstage/planner/internal/jsonout"
	"github.com/mapstage/mapstage/planner/printable"
)

// WriteJSON writes the report with a finding on each line.
func (r *Report) WriteJSON(w io.Writer) error {
	head := *r
	head.Orphans, head.OrphanCandidates, head.NotInSitemap = nil, nil, nil
	head.Broken, head.Redirects, head.BadSitemapEntries = nil, nil, nil
	out := jsonout.NewObject(w, head)
	for _, section := range r.sections() {
		jsonout.List(out, section.Key, section.Findings, jsonout.AppendValue)
	}
	return out.Close()
}

// WriteText writes the verdict, the coverage and the counts, and then a line for each finding.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriterSize(w, 256<<10)
	fmt.Fprintf(out, "%s: %s.\n", r.Origin, r.verdict())
	if r.Conclusive {
		fmt.Fprintln(out, r.coverage())
	} else {
		fmt.Fprintln(out, "Not conclusive.", r.coverage())
	}
	for _, gap := range r.Gaps {
		fmt.Fprintln(out, printable.Text(strings.TrimRight(fmt.Sprintf("  %s (%d) %s", gap.Reason, gap.Count, gap.Message), " ")))
	}
	fmt.Fprintln(out)
	for _, section := range r.sections() {
		count := comma(len(section.Findings))
		if section.Unchecked {
			count = "unchecked"
		}
		fmt.Fprintf(out, "%9s  %s\n", count, section.Title)
	}
	var line []byte
	for _, section := range r.sections() {
		if len(section.Findings) > 0 {
			fmt.Fprintf(out, "\n%s. %s\n", section.Title, section.Advice)
		}
		for _, finding := range section.Findings {
			line = appendLine(line[:0], section.Columns, finding)
			_, _ = out.Write(line) // out keeps an error until it is flushed
		}
	}
	return out.Flush()
}

func appendLine(line []byte, columns []column, finding *Finding) []byte {
	line = append(append(line, "  "...), finding.URL...)
	for _, column := range columns[1:] {
		if cell := column.cell(finding); cell != "" {
			line = append(append(line, "  "...), column.Title...)
			line = append(append(line, ": "...), printable.Text(cell)...)
		}
	}
	return append(line, '\n')
}
