package discovery

import (
	"cmp"
	"slices"
)

const maxExamples = 5

// Cancel ends the map as cancelled, in memory only. It keeps the first keep
// URLs that were listed, or all if keep is negative. A map that has ended and
// loses no URL by this stays as it is.
func (s *State) Cancel(keep int) {
	if keep < 0 || keep > s.listings.Len() {
		keep = s.listings.Len()
	}
	if s.Ended() && keep == s.summary.Total {
		return
	}
	gaps := s.gaps(GapCancelled, nil)
	for i := keep; i < s.listings.Len(); i++ {
		gaps.add(GapCancelled, s.url(s.listings.At(i).node))
	}
	if gaps[GapCancelled] == nil {
		gaps.add(GapCancelled, s.request.URL)
	}
	s.summary = s.summarize(gaps)
	s.summary.Total = keep
}

func (s *State) summarize(gaps gapSet) *Summary {
	summary := &Summary{
		Version: Version, OK: true, Request: s.request, Origin: s.origin, Notes: s.notes,
		StartedAt: s.startedAt, FinishedAt: timestamp(),
		Total: s.listings.Len(), Truncated: gaps[GapLimit] != nil,
		Coverage: Exhaustive, Gaps: []Gap{}, Skipped: s.skipped(), Sitemaps: []Sitemap{},
	}
	for _, reason := range GapReasons {
		if gap := gaps[reason]; gap != nil {
			summary.Coverage, summary.Gaps = Partial, append(summary.Gaps, *gap)
		}
	}
	for _, file := range s.sortedFiles() {
		a := file.answer
		if problem, gap := s.sitemapFault(file); a != nil && (gap != "" || a.format != "" || file.declared) {
			summary.Sitemaps = append(summary.Sitemaps, Sitemap{
				URL: file.url, Status: a.status, Format: a.format, Entries: a.count, Redirect: a.redirect, Error: problem,
			})
		}
	}
	return summary
}

// gaps finds all that was left unread. The reason is the one in passed, or
// else stop, which ended the run.
func (s *State) gaps(stop GapReason, passed map[id]GapReason) gapSet {
	gaps := gapSet{}
	for noted := range s.noted {
		gaps.add(noted.reason, noted.example)
	}
	for n := range id(s.nodes.Len()) {
		switch node := s.node(n); {
		case node.kind == kindTooLong:
			gaps.add(GapTooLarge, clip(s.url(n), maxTextSize))
		case !s.unread(n):
		case s.tooDeep(node.depth):
			gaps.add(GapMaxDepth, s.url(n))
		default:
			gaps.add(cmp.Or(passed[n], stop), s.url(n))
		}
	}
	looping := s.redirectLoops()
	for _, v := range s.visits {
		if looping[v.node] {
			gaps.add(GapFetchFailed, s.url(v.node))
		} else if v.gap != "" {
			gaps.add(v.gap, s.url(v.node))
		}
	}
	for _, file := range s.files {
		if file.answer == nil {
			gaps.add(stop, file.url)
		} else if _, gap := s.sitemapFault(file); gap != "" {
			gaps.add(gap, file.url)
		}
	}
	s.addStartGaps(gaps)
	return gaps
}

func (s *State) addStartGaps(gaps gapSet) {
	if !*s.request.UseSitemap {
		gaps.addReason(GapSitemapsOff)
	}
	if !*s.request.UseLinks {
		gaps.addReason(GapLinksOff)
	}
	if len(s.roots) == 0 {
		return
	}
	start := s.startPage()
	if s.node(start).disallowed {
		gaps.add(GapRobots, s.url(start))
	}
	if v := s.visitOf(start); v != nil && v.scripts && !v.partial && *s.request.UseLinks {
		leadsOn := func(l link) bool {
			to := s.resolve(l.to)
			return to != start && s.node(to).kind != kindOtherOrigin
		}
		if !slices.ContainsFunc(v.links, leadsOn) {
			gaps.add(GapNeedsJavaScript, s.url(start))
		}
	}
}

// startPage is where the start URL's redirects ended.
func (s *State) startPage() id {
	for _, root := range s.roots {
		if v := s.visitOf(root); v == nil || v.location == "" {
			return root
		}
	}
	return s.roots[0]
}

// sitemapFault says what is wrong with a sitemap that was read. A guess that
// is simply not there has nothing wrong.
func (s *State) sitemapFault(file *sitemapFile) (problem string, gap GapReason) {
	a := file.answer
	switch {
	case a == nil:
		return "", ""
	case a.gap != "":
		return a.problem, a.gap
	case a.redirect != "" && s.afterRedirects(file) == nil:
		return "redirect loop", GapSitemapFailed
	case a.problem != "" && file.declared:
		return a.problem, GapSitemapFailed
	}
	return "", ""
}

// afterRedirects returns the file at which a sitemap's redirects end so far,
// or nil if they do not.
func (s *State) afterRedirects(file *sitemapFile) *sitemapFile {
	for range maxRedirects {
		if file.answer == nil || s.fileIndex[file.answer.redirect] == nil {
			return file
		}
		file = s.fileIndex[file.answer.redirect]
	}
	return nil
}

var skipReasons = [kindCount]SkipReason{
	kindListedByText: SkipFiltered, kindUnlisted: SkipFiltered,
	kindOtherOrigin: SkipOtherOrigin, kindOutsidePrefix: SkipOutsidePrefix, kindExcluded: SkipExcluded,
}

func (s *State) skipped() map[SkipReason]int {
	counts := map[SkipReason]int{}
	for n := range id(s.nodes.Len()) {
		if node := s.node(n); !node.listed && skipReasons[node.kind] != "" {
			counts[skipReasons[node.kind]]++
		}
	}
	return counts
}

type gapSet map[GapReason]*Gap

func (g gapSet) addReason(reason GapReason) *Gap {
	gap := g[reason]
	if gap == nil {
		gap = &Gap{Reason: reason, Message: advice[reason]}
		g[reason] = gap
	}
	gap.Count++
	return gap
}

// add keeps the examples that sort first, which do not depend on timing.
func (g gapSet) add(reason GapReason, example string) {
	gap := g.addReason(reason)
	if len(gap.Examples) == maxExamples && example >= gap.Examples[maxExamples-1] {
		return
	}
	if at, known := slices.BinarySearch(gap.Examples, example); !known {
		gap.Examples = slices.Insert(gap.Examples, at, example)
		gap.Examples = gap.Examples[:min(len(gap.Examples), maxExamples)]
	}
}
