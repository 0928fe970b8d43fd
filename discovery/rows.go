package discovery

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"
)

// Summary returns the result without its rows. Like URLs, Rows, Result and
// WriteJSON, it needs a map that has ended.
func (s *State) Summary() Summary { return *s.summary }

// URLs yields the listed URLs in bytewise order.
func (s *State) URLs() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, n := range s.sorted() {
			if !yield(s.url(n)) {
				return
			}
		}
	}
}

// Rows yields the rows in bytewise order. The Row, and what it points to, is
// reused from step to step.
func (s *State) Rows() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		view := s.view()
		for _, n := range s.sorted() {
			if !yield(view.row(n)) {
				return
			}
		}
	}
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
	head, err := json.Append(nil, s.summary, json.SortMapKeys)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	line := append(head[:len(head)-1], `,"urls":[`...)
	separator := "\n"
	for row := range s.Rows() {
		if line, err = json.Append(append(line, separator...), row, 0); err != nil {
			return err
		}
		if _, err := out.Write(line); err != nil {
			return err
		}
		line, separator = line[:0], ",\n"
	}
	if _, err := out.Write(append(line, "]}\n"...)); err != nil {
		return err
	}
	return out.Flush()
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

// A view adds to each node what only a walk over the whole map can tell. No
// part of it depends on the order in which pages answered.
type view struct {
	*State
	facts   []facts
	looping map[id]bool

	current Row
	clicks  int
}

type facts struct {
	clicks  int32
	inlinks int32
	counted int32 // how many pages inlinks has taken in
	via     link  // the parent, and its text
	entry   link  // in the file below
	file    int32
	change  uint8
}

func (s *State) view() *view {
	v := &view{State: s, facts: make([]facts, s.nodes.Len()), looping: s.redirectLoops()}
	for i := range v.facts {
		v.facts[i] = facts{clicks: unreached, via: link{none, none}, entry: link{none, none}, file: none}
	}
	for i, code := range s.changes[:min(len(s.changes), s.listings.Len())] {
		v.facts[s.listings.At(i).node].change = code % uint8(len(changeCodes))
	}
	v.countClicks()
	v.chooseParents()
	v.chooseEntries()
	return v
}

func (v *view) countClicks() {
	queue := slices.Clone(v.roots)
	for _, root := range queue {
		v.facts[root].clicks = 0
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if from := v.visitOf(queue[0]); from != nil {
			for l, how := range v.edges(from) {
				if clicks := v.facts[from.node].clicks + how.cost(); clicks < v.facts[l.to].clicks {
					v.facts[l.to].clicks = clicks
					queue = append(queue, l.to)
				}
			}
		}
	}
}

func (v *view) chooseParents() {
	// A page has links or a redirect, never both.
	reach := func(from *visit) int32 {
		return v.node(from.node).depth + int32(min(len(from.links), 1))
	}
	visits := slices.SortedFunc(slices.Values(v.visits), func(a, b *visit) int {
		return cmp.Or(cmp.Compare(reach(a), reach(b)),
			cmp.Compare(v.node(a.node).depth, v.node(b.node).depth),
			cmp.Compare(v.facts[a.node].clicks, v.facts[b.node].clicks),
			cmp.Compare(v.url(a.node), v.url(b.node)))
	})
	for i, from := range visits {
		for l, how := range v.edges(from) {
			to := &v.facts[l.to]
			if to.counted <= int32(i) { // a page may link here under a twin's address too
				to.inlinks, to.counted = to.inlinks+how.cost(), int32(i)+1
			}
			if to.via.to == none && !v.node(l.to).has(fromStart) {
				to.via = link{from.node, l.text}
			}
		}
	}
}

// chooseEntries gives each URL its first entry, by the files' addresses, but
// prefers one with details to one without.
func (v *view) chooseEntries() {
	for _, file := range v.sortedFiles() {
		for _, entry := range file.entries {
			if to := &v.facts[v.resolve(entry.to)]; to.file == none || to.entry.text == none && entry.text != none {
				to.file, to.entry = int32(file.index), entry
			}
		}
	}
}

func (s *State) sortedFiles() []*sitemapFile {
	return slices.SortedFunc(slices.Values(s.files), func(a, b *sitemapFile) int { return cmp.Compare(a.url, b.url) })
}

// row returns a node's row, which is good until the next call.
func (v *view) row(n id) *Row {
	node, facts, row := v.node(n), &v.facts[n], &v.current
	*row = Row{
		URL: v.url(n), Sources: row.Sources[:0], Depth: int(node.depth), Disallowed: node.disallowed,
		Inlinks: int(facts.inlinks), Parent: v.url(facts.via.to), Text: clip(v.word(facts.via.text), maxTextSize),
		Change: changeCodes[facts.change],
	}
	for i, name := range Sources {
		if node.has(source(i)) {
			row.Sources = append(row.Sources, name)
		}
	}
	if facts.clicks != unreached {
		v.clicks, row.Clicks = int(facts.clicks), &v.clicks
	}
	if facts.file != none {
		row.Sitemap = v.files[facts.file].url
		row.Lastmod, row.Changefreq, row.Priority = splitDetails(v.word(facts.entry.text))
		if facts.entry.to != n {
			row.FoundAs = v.url(facts.entry.to)
		}
	}
	if page := v.visitOf(n); page != nil {
		row.Status, row.Title, row.Redirect, row.Error = page.status, page.title, page.location, page.problem
		row.Canonical, row.Noindex = page.canonical, page.noindex
		row.ETag, row.LastModified = clip(page.etag, maxTextSize), clip(page.lastModified, maxTextSize)
		if v.looping[n] {
			row.Error = "redirect loop"
		}
	}
	return row
}

// redirectLoops returns the pages whose redirects lead back to themselves.
func (s *State) redirectLoops() map[id]bool {
	looping := map[id]bool{}
	walk := map[id]int{} // which walk first passed a page
	for i, v := range s.visits {
		for v != nil && v.redirect != none && walk[v.node] == 0 {
			walk[v.node] = i + 1
			v = s.visitOf(s.resolve(v.redirect))
		}
		for v != nil && walk[v.node] == i+1 && !looping[v.node] {
			looping[v.node] = true
			v = s.visitOf(s.resolve(v.redirect))
		}
	}
	return looping
}
