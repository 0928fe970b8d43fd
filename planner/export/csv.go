// Package export turns a saved map into a spreadsheet, a sitemap or a tree.
package export

import (
	"bufio"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/printable"
)

var csvHeader = []string{
	"url", "status", "title", "sources", "depth", "clicks", "inlinks", "parent", "text",
	"disallowed", "redirect", "canonical", "noindex", "error",
	"sitemap", "lastmod", "changefreq", "priority", "foundAs", "etag", "lastModified", "change",
}

// CSV writes a header, and a line for each row with a well-formed URL. It
// starts with a byte order mark, without which Excel misreads UTF-8, and puts
// an apostrophe before any text that a spreadsheet would run as a formula.
func CSV(w io.Writer, saved *planner.Map) error {
	out := bufio.NewWriterSize(w, 256<<10)
	_, _ = out.WriteString("\ufeff") // out keeps an error until it is flushed
	table := csv.NewWriter(out)
	table.UseCRLF = true
	if err := table.Write(csvHeader); err != nil {
		return err
	}
	var cells []string
	for _, row := range saved.Rows() {
		cells = appendCells(cells[:0], row)
		if err := table.Write(cells); err != nil {
			return err
		}
	}
	table.Flush()
	return out.Flush()
}

func appendCells(cells []string, row *discovery.Row) []string {
	var sources, depth, clicks string
	for _, source := range row.Sources {
		sources += " " + string(source)
	}
	if sources != "" || row.Depth > 0 { // a bare URL has no depth, which is not depth 0
		depth = strconv.Itoa(row.Depth)
	}
	if row.Clicks != nil {
		clicks = strconv.Itoa(*row.Clicks)
	}
	return append(cells,
		row.URL, number(row.Status), text(row.Title), text(strings.TrimSpace(sources)), depth, clicks, number(row.Inlinks), text(row.Parent), text(row.Text),
		flag(row.Disallowed), text(row.Redirect), text(row.Canonical), flag(row.Noindex), text(row.Error),
		text(row.Sitemap), text(row.Lastmod), text(row.Changefreq), text(row.Priority), text(row.FoundAs), text(row.ETag), text(row.LastModified), text(string(row.Change)),
	)
}

func text(cell string) string {
	if start := strings.TrimSpace(cell); start != "" && strings.IndexByte("=+-@", start[0]) >= 0 {
		cell = "'" + cell
	}
	return printable.Text(cell)
}

func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func flag(set bool) string {
	if set {
		return "true"
	}
	return ""
}
