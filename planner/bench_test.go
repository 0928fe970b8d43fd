package planner_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"testing"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/audit"
	"github.com/mapstage/mapstage/planner/diff"
	"github.com/mapstage/mapstage/planner/export"
)

var benchRows = flag.Int("rows", 100_000, "the number of rows in each benchmark's map")

// largeResult makes rows of about 250 bytes. Those of two days all differ.
func largeResult(rows, day int) []byte {
	file := []byte(`{"version":1,"ok":true,"origin":"https://example.com","coverage":"exhaustive","urls":["https://example.com/"`)
	for i := range rows {
		file = fmt.Appendf(file, `,{"url":"https://example.com/section-%04d/item-%08d","sources":["sitemap","link"],"depth":1,"clicks":%d,`+
			`"parent":"https://example.com/","text":"Item","status":%d,"title":"Item %[2]d","etag":"\"%[5]d\"",`+
			`"sitemap":"https://example.com/sitemap.xml","lastmod":"2026-12-01"}`, i/1000, i, i%7, 404-204*min(i%10, 1), day)
	}
	return append(file, "]}"...)
}

// BenchmarkCommands does the work of each command, from the bytes of a file to the bytes of the output.
func BenchmarkCommands(b *testing.B) {
	monday, tuesday := largeResult(*benchRows, 1), largeResult(*benchRows, 2)
	audited := func(write func(*audit.Report, io.Writer) error) func(*planner.Map) error {
		return func(saved *planner.Map) error {
			report, err := audit.New(saved)
			if err != nil {
				return err
			}
			return write(report, io.Discard)
		}
	}
	for _, command := range []struct {
		name string
		run  func(*planner.Map) error
	}{
		{"plan", func(saved *planner.Map) error {
			report, err := planner.Plan(saved, planner.Policy{})
			if err != nil {
				return err
			}
			return report.WriteJSON(io.Discard)
		}},
		{"diff", func(saved *planner.Map) error {
			later, err := planner.ReadMap(bytes.NewReader(tuesday))
			if err != nil {
				return err
			}
			return diff.Maps(saved, later).WriteText(io.Discard)
		}},
		{"audit-text", audited((*audit.Report).WriteText)},
		{"audit-json", audited((*audit.Report).WriteJSON)},
		{"audit-html", audited((*audit.Report).WriteHTML)},
		{"export-csv", func(saved *planner.Map) error { return export.CSV(io.Discard, saved) }},
		{"export-tree", func(saved *planner.Map) error { return export.Tree(io.Discard, saved) }},
		{"export-sitemap", func(saved *planner.Map) error {
			_, err := export.NewSitemap(saved, "")
			return err
		}},
	} {
		b.Run(command.name, func(b *testing.B) {
			b.SetBytes(int64(len(monday)))
			b.ReportAllocs()
			for b.Loop() {
				saved, err := planner.ReadMap(bytes.NewReader(monday))
				if err == nil {
					err = command.run(saved)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
