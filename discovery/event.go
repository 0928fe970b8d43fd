package discovery

import (
	"time"

	"github.com/mapstage/mapstage/discovery/internal/bulk"
)

// The events. Each is a method that changes the State and, during a run,
// writes itself to the log; Apply (decode.go) calls the same methods. The
// codes and the fields are a stored format: change them only under a new
// logVersion that still reads this one.
const (
	logVersion = 1

	eventBegan = iota
	eventClock
	eventRobots
	eventStarted
	eventFound
	eventWord
	eventVisited
	eventDisallowed
	eventListed
	eventWanted
	eventOpened
	eventEntry
	eventRead
	eventGap
	eventCompared
	eventEnded
	eventAllowed
)

type beginning struct {
	Request   Request   `json:"request"`
	StartedAt time.Time `json:"startedAt"`
	Notes     []string  `json:"notes,omitempty"`
}

// began starts a map, and forgets an earlier try.
func (s *State) began(b beginning) {
	s.log.event(eventBegan).int(logVersion).json(b)
	*s = State{
		request: b.Request, startedAt: b.StartedAt, notes: b.Notes, log: s.log,
		robots: map[string][]byte{}, fileIndex: map[string]*sitemapFile{}, noted: map[notedGap]bool{},
	}
}

// clocked keeps the running time, so that a timeout holds across resumes.
func (s *State) clocked(elapsed time.Duration) {
	s.log.event(eventClock).int(int(elapsed.Milliseconds()))
	s.elapsed = elapsed
}

func (s *State) gotRobots(origin string, body []byte) {
	s.log.event(eventRobots).string(origin).bytes(body)
	s.robots[origin] = body
}

// started fixes the scope, where the start URL's redirects ended.
func (s *State) started(origin string, roots []id, startError *Error) {
	s.log.event(eventStarted).string(origin).json(startError).int(len(roots))
	s.origin, s.roots, s.startError = origin, roots, startError
	for i, root := range roots {
		s.log.int(int(root))
		s.node(root).depth = 0
		s.node(root).sources |= 1 << rootSource(i)
	}
}

func rootSource(i int) source {
	if i == 0 {
		return fromStart
	}
	return fromRedirect
}

// found gives a URL the next id. Of n it takes the kind, the flags and an alias's target.
func (s *State) found(url []byte, n node) id {
	s.log.event(eventFound).bytes(url).int(int(n.kind)).flags(n.disallowed, n.binary).int(int(n.ref))
	s.urls.Add(url)
	if n.kind.walked() {
		s.walked++
	}
	n.depth = unreached
	return id(s.nodes.Add(n))
}

func (s *State) worded(text []byte) wordID {
	s.log.event(eventWord).bytes(text)
	return wordID(s.words.Add(text))
}

// visited keeps a page's answer, in place of any earlier one. It returns the
// nodes whose depth fell.
func (s *State) visited(v *visit) []id {
	if s.log != nil {
		s.log.event(eventVisited).int(int(v.node)).int(v.status).string(v.etag).string(v.lastModified).
			string(v.title).string(v.canonical).flags(v.noindex, v.scripts, v.partial, v.setsCookie).
			string(v.location).int(int(v.redirect)).strings(v.sitemaps).string(v.problem).string(string(v.gap)).
			int(len(v.links))
		for _, l := range v.links {
			s.log.int(int(l.to)).int(int(l.text))
		}
	}
	if page := s.node(v.node); page.ref == none {
		page.ref, s.visits = int32(len(s.visits)), append(s.visits, v)
	} else {
		s.visits[page.ref] = v
	}
	s.lowered = append(s.lowered, v.node)
	return s.spreadDepth()
}

// spreadDepth passes lower depths on along the stored links, so that depths
// are those of the shortest routes in whatever order pages answer. It returns
// the nodes whose depth fell, good until the next event.
func (s *State) spreadDepth() []id {
	for next := 0; next < len(s.lowered); next++ {
		from := s.lowered[next]
		v := s.visitOf(from)
		if v == nil {
			continue
		}
		for l, how := range s.edges(v) {
			to := s.node(l.to)
			to.sources |= 1 << how
			if depth := s.node(from).depth + how.cost(); depth < to.depth {
				to.depth, s.lowered = depth, append(s.lowered, l.to)
			}
		}
	}
	lowered := s.lowered
	s.lowered = s.lowered[:0]
	return lowered
}

// ruled marks a URL that robots.txt treats otherwise than when it was found.
func (s *State) ruled(n id, disallowed bool) {
	if disallowed {
		s.log.event(eventDisallowed).int(int(n))
	} else {
		s.log.event(eventAllowed).int(int(n))
	}
	s.node(n).disallowed = disallowed
}

func (s *State) listed(l listing) {
	s.log.event(eventListed).int(int(l.node)).int(int(l.parent)).int(int(l.word)).int(int(l.source))
	s.node(l.node).listed = true
	l.depth = s.node(l.node).depth
	s.listings.Add(l)
}

// wanted adds a sitemap to be read, or declares one that was only guessed.
func (s *State) wanted(url string, declared bool, nesting int) *sitemapFile {
	s.log.event(eventWanted).string(url).flags(declared).int(nesting)
	file := s.fileIndex[url]
	if file == nil {
		file = &sitemapFile{index: len(s.files), url: url, nesting: nesting}
		s.fileIndex[url], s.files = file, append(s.files, file)
	}
	if file.declared = declared; declared && file.passedOver() {
		file.answer = nil
	}
	return file
}

// opened starts a sitemap's entries, over again if an earlier try broke off.
func (s *State) opened(file *sitemapFile) {
	s.log.event(eventOpened).int(file.index)
	file.entries = bulk.List[link]{}
}

// entered adds an entry to a sitemap. The depths below it wait for
// spreadDepth: one walk for each entry would be quadratic on a long list.
func (s *State) entered(file *sitemapFile, entry link) {
	s.log.event(eventEntry).int(file.index).int(int(entry.to)).int(int(entry.text))
	file.entries.Add(entry)
	page := s.resolve(entry.to)
	n := s.node(page)
	n.sources |= 1 << fromSitemap
	if n.kind.walked() && n.depth > 1 {
		if n.depth = 1; n.ref != none {
			s.lowered = append(s.lowered, page)
		}
	}
}

func (s *State) read(file *sitemapFile, a *sitemapAnswer) {
	s.log.event(eventRead).int(file.index).int(a.status).string(a.etag).string(a.lastModified).
		string(a.format).int(a.count).string(a.redirect).strings(a.children).string(a.problem).string(string(a.gap))
	file.answer = a
}

func (s *State) noteGap(reason GapReason, example string) {
	gap := notedGap{reason, clip(example, maxTextSize)}
	if !s.noted[gap] {
		s.log.event(eventGap).string(string(gap.reason)).string(gap.example)
		s.noted[gap] = true
	}
}

var changeCodes = []Change{"", Added, Changed, Same}

func (s *State) compared(changes []byte) {
	s.log.event(eventCompared).bytes(changes)
	s.changes = changes
}

func (s *State) ended(summary *Summary) {
	s.log.event(eventEnded).json(summary)
	s.summary = summary
}
