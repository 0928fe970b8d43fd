package discovery

import (
	"net/http"
	"slices"
)

// This file holds mapping again: what an earlier map lends to a run, and how the two differ.

// whyUnlike says why an earlier map cannot be compared with this one, if it cannot.
func (s *State) whyUnlike(earlier *State) string {
	switch {
	case !earlier.Ended() || !earlier.summary.OK:
		return "the earlier map did not complete"
	case s.origin != "" && earlier.origin != s.origin:
		return "the earlier map had another origin, " + earlier.origin
	case !s.request.SameFilters(&earlier.request):
		return "the earlier map had other filters"
	}
	return ""
}

func (r *run) keepPreviousIfAlike() {
	if r.previous != nil && r.whyUnlike(r.previous) != "" {
		r.previous = nil
	}
}

// earlierVisit returns a page's earlier answer, if a 304 could stand for it.
func (r *run) earlierVisit(url string) *visit {
	if r.previous == nil || *r.previous.request.UseLinks != *r.request.UseLinks {
		return nil
	}
	n := r.previous.find(url)
	if n == none || !r.previous.node(n).kind.walked() {
		return nil
	}
	v := r.previous.visitOf(n)
	if v == nil || v.partial || v.gap != "" || v.status != http.StatusOK || v.validators == (validators{}) {
		return nil
	}
	if v.setsCookie && r.previous.node(v.node).depth == 0 {
		return nil // a 304 may come without the cookie that the other pages need
	}
	return v
}

// recall fills a page from its earlier answer. The links come back as
// addresses, so that today's robots.txt and twins decide about them.
func (r *run) recall(p *page, earlier *visit) {
	previous := r.previous
	p.visit = *earlier
	p.borrowWorkspace()
	for _, l := range earlier.links {
		p.text = append(p.text[:0], previous.url(l.to)...)
		out := outlink{url: p.add(p.text)}
		r.offerText(p, &out, append(p.text[:0], previous.word(l.text)...))
		p.outlinks = append(p.outlinks, out)
	}
}

func (r *run) earlierSitemap(url string) *sitemapFile {
	if r.previous == nil {
		return nil
	}
	file := r.previous.fileIndex[url]
	if file == nil || file.answer == nil || file.answer.problem != "" || file.answer.validators == (validators{}) {
		return nil
	}
	return file
}

func (s *sitemapReader) recall(earlier *sitemapFile) *sitemapAnswer {
	s.open()
	var url, details []byte
	for entry := range earlier.entries.All() {
		url, details = append(url[:0], s.previous.url(entry.to)...), append(details[:0], s.previous.word(entry.text)...)
		if s.add(url, details) != nil {
			return nil
		}
	}
	return earlier.answer
}

// compareWithPrevious gives each row its change, and the summary the URLs that are missing.
func (r *run) compareWithPrevious(summary *Summary) {
	earlier := r.options.Previous
	if earlier == nil {
		return
	}
	if why := r.whyUnlike(earlier); why != "" {
		summary.Notes = append(slices.Clone(summary.Notes), why+", so this is a fresh one")
		return
	}
	before, now := earlier.view(), r.view()
	var oldRow, newRow rowBuffer
	changes := make([]byte, r.listings.Len())
	for i := range changes {
		row := now.row(r.listings.At(i).node, &newRow)
		change := Added
		if n := earlier.findListed(row.URL); n != none {
			change = Compare(before.row(n, &oldRow), row)
		} else if _, carried := slices.BinarySearch(earlier.summary.Unconfirmed, row.URL); carried {
			change = ""
		}
		changes[i] = byte(slices.Index(changeCodes, change))
	}
	r.compared(changes)

	missing := append([]string{}, earlier.summary.Unconfirmed...)
	for i := range earlier.listings.Len() {
		missing = append(missing, earlier.url(earlier.listings.At(i).node))
	}
	missing = slices.DeleteFunc(missing, func(url string) bool { return r.findListed(url) != none })
	slices.Sort(missing)
	summary.Removed, summary.Unconfirmed = []string{}, missing
	if ProvesAbsence(summary.Coverage, r.deepest()) {
		summary.Removed, summary.Unconfirmed = missing, []string{}
	}
}

func (s *State) findListed(url string) id {
	if n := s.find(url); n != none && s.node(n).listed {
		return n
	}
	return none
}

// deepest returns the greatest depth of a page, also of one that a filter keeps from being listed.
func (s *State) deepest() (depth int) {
	for n := range s.nodes.All() {
		if n.depth != unreached {
			depth = max(depth, int(n.depth))
		}
	}
	return depth
}
