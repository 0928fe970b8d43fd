package discovery

import (
	stdjson "encoding/json"
	"io"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/segmentio/encoding/json"
)

// Summary returns the result without its rows. Like URLs, Rows, Result and
// WriteJSON, it needs a map that has ended.
func (s *State) Summary() Summary { return *s.summary }

// URLs yields the listed URLs in bytewise order.
func (s *State) URLs() iter.Seq[string] { return s.urls.Each(s.sorted()) }

// Rows yields the rows in bytewise order. The Row, and what it points to, is
// reused from step to step.
func (s *State) Rows() iter.Seq[*Row] {
	return func(yield func(*Row) bool) { s.view().rows(s.sorted())(yield) }
}

// Result returns the whole result. For a large map, Rows needs far less memory.
func (s *State) Result() *Result {
	result := &Result{Summary: s.Summary(), URLs: make([]Row, 0, s.summary.Total)}
	for row := range s.Rows() {
		kept := *row
		kept.Sources = slices.Clone(row.Sources)
		if row.Clicks != nil {
			kept.Clicks = new(*row.Clicks)
		}
		result.URLs = append(result.URLs, kept)
	}
	return result
}

// WriteJSON writes the result, with a row on each line.
func (s *State) WriteJSON(w io.Writer) error {
	head, err := stdjson.Marshal(s.summary) // the faster package knows no omitzero
	if err != nil {
		return err
	}
	if _, err := w.Write(append(head[:len(head)-1], `,"urls":[`...)); err != nil {
		return err
	}
	// Each processor encodes a run of rows, and the runs are written in order.
	const runLength = 2048
	view, order := s.view(), s.sorted()
	parts, comma := make([][]byte, runtime.GOMAXPROCS(0)), 1
	for round := range slices.Chunk(order, runLength*len(parts)) {
		var encoders sync.WaitGroup
		runs := slices.Collect(slices.Chunk(round, runLength))
		for i, run := range runs {
			encoders.Go(func() {
				part := parts[i][:0]
				for row := range view.rows(run) {
					part, _ = json.Append(append(part, ",\n"...), row, 0) // strings, numbers and flags cannot fail
				}
				parts[i] = part
			})
		}
		encoders.Wait()
		for _, part := range parts[:len(runs)] {
			if _, err := w.Write(part[comma:]); err != nil {
				return err
			}
			comma = 0 // only the first row goes without
		}
	}
	_, err = io.WriteString(w, "]}\n")
	return err
}

// AppendJSON appends the record as a JSON object.
func (r *Record) AppendJSON(dst []byte) []byte {
	dst, _ = json.Append(dst, r, 0) // strings, numbers and flags cannot fail
	return dst
}

func (s *State) sorted() []id {
	order := make([]id, s.summary.Total)
	for i := range order {
		order[i] = s.listings.At(i).node
	}
	s.urls.Sort(order)
	return order
}

// record returns what was known of the URL that was listed i-th.
func (s *State) record(i int) Record {
	l := s.listings.At(i)
	record := Record{
		URL: s.url(l.node), Source: Sources[l.source], Depth: int(l.depth),
		Parent: s.url(l.parent), Disallowed: s.node(l.node).disallowed,
	}
	if l.source == fromSitemap {
		record.Lastmod, _, _ = splitDetails(s.word(l.word))
	} else {
		record.Text = clip(s.word(l.word), maxTextSize)
	}
	return record
}

// A sitemap entry's lastmod, changefreq and priority are kept as one word.
const detailSeparator = "\x00"

func splitDetails(details string) (lastmod, changefreq, priority string) {
	lastmod, details, _ = strings.Cut(details, detailSeparator)
	changefreq, priority, _ = strings.Cut(details, detailSeparator)
	return lastmod, changefreq, priority
}
