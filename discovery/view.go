package discovery

import (
	"cmp"
	"iter"
	"slices"
)

// A view adds to each node what only a walk over the whole map can tell. No
// part of it depends on the order in which pages answered.
type view struct {
	*State
	facts   []facts
	looping map[id]bool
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
		for entry := range file.entries.All() {
			if to := &v.facts[v.resolve(entry.to)]; to.file == none || to.entry.text == none && entry.text != none {
				to.file, to.entry = int32(file.index), entry
			}
		}
	}
}

func (s *State) sortedFiles() []*sitemapFile {
	return slices.SortedFunc(slices.Values(s.files), func(a, b *sitemapFile) int { return cmp.Compare(a.url, b.url) })
}

// rows yields the rows of the given nodes, each good until the next.
func (v *view) rows(nodes []id) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		var buffer rowBuffer
		for batch := range slices.Chunk(nodes, 64) {
			buffer.touched = v.touch(batch)
			for _, n := range batch {
				if !yield(v.row(n, &buffer)) {
					return
				}
			}
		}
	}
}

// touch reads a little of all that the nodes' rows are made of. In sorted
// order they lie all over memory, and these short loops let the processor
// wait for many at once.
func (v *view) touch(nodes []id) (sum int) {
	for _, n := range nodes {
		sum += int(v.node(n).depth) + int(v.facts[n].file) + len(v.url(n))
	}
	for _, n := range nodes {
		url := v.url(n)
		sum += int(url[0]) + int(url[len(url)-1]) + len(v.word(v.facts[n].entry.text))
	}
	for _, n := range nodes {
		if details := v.word(v.facts[n].entry.text); details != "" {
			sum += int(details[0])
		}
	}
	return sum
}

type rowBuffer struct {
	row     Row
	clicks  int
	touched int // keeps the compiler from dropping touch
}

func (v *view) row(n id, buffer *rowBuffer) *Row {
	node, facts, row := v.node(n), &v.facts[n], &buffer.row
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
		buffer.clicks, row.Clicks = int(facts.clicks), &buffer.clicks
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
