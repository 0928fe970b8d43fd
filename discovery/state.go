package discovery

import (
	"math"
	"time"

	"github.com/mapstage/mapstage/discovery/internal/bulk"
)

// State is what a log of events says of a map. A run changes it by events
// alone (event.go), so folding the stored events with Apply gives the same
// State again. The zero value is empty. It is not for concurrent use.
type State struct {
	request   Request
	startedAt time.Time
	elapsed   time.Duration // running time, over all who worked on the map
	notes     []string
	robots    map[string][]byte // each origin's robots.txt

	origin     string
	roots      []id   // the start URL and its redirects, where in scope
	startError *Error // fails the map, unless a sitemap gives a URL

	urls     bulk.Set
	nodes    bulk.List[node]
	walked   int          // nodes that are in scope and not filtered out
	words    bulk.Strings // link texts and sitemap details
	visits   []*visit
	listings bulk.List[listing]
	lowered  []id // nodes whose lower depth is yet to be passed on

	files     []*sitemapFile
	fileIndex map[string]*sitemapFile
	noted     map[notedGap]bool

	changes []byte // for each listing, an index into changeCodes
	summary *Summary

	log *encoder // nil unless events are being recorded
}

// An id is a URL's number: its index in State.urls and State.nodes.
type id = int32

// A wordID is an index into State.words.
type wordID = int32

const (
	none      = -1 // no id or wordID
	unreached = math.MaxInt32
)

// A node is a URL that was met, in scope or not. Keeping the others too lets
// a page that answers 304 be read again from its stored links.
type node struct {
	depth      int32
	ref        int32 // an alias's target, or else an index into State.visits; may be none
	kind       kind
	sources    uint8 // a bit for each of Sources
	disallowed bool
	binary     bool // listed without a request
	listed     bool

	// The rest is a run's working memory, and not in the log.
	queued   bool
	fetching bool
	crossed  bool   // a page of another shape links here
	shape    uint32 // 0 until something links here
	stamp    int32  // finds the links that a page repeats
}

// kind is what the scope and the filters make of a URL. The values are stored.
type kind uint8

const (
	kindListed        kind = iota // walked and listed
	kindListedByText              // walked; listed if a link's text matches the search
	kindUnlisted                  // walked only
	kindAlias                     // a twin's address for another node
	kindOtherOrigin               // this and the rest are not walked
	kindOutsidePrefix             //
	kindExcluded                  //
	kindTooLong                   //
	kindCount
)

func (k kind) walked() bool { return k <= kindUnlisted }

// A source is an index into Sources. The values are stored.
type source uint8

const (
	fromStart source = iota
	fromSitemap
	fromLink
	fromRedirect
)

func (n *node) has(s source) bool { return n.sources&(1<<s) != 0 }

// A visit is the answer that a page gave.
type visit struct {
	node   id
	status int
	validators
	title      string
	canonical  string
	noindex    bool
	scripts    bool
	location   string // where it redirects
	redirect   id     // location's node, or none
	links      []link // each target once
	sitemaps   []string
	problem    string
	gap        GapReason // "" if the page was read, or is known not to be there
	setsCookie bool
	partial    bool // some links still wait for their origin's verdict
}

type validators struct{ etag, lastModified string }

type link struct {
	to   id
	text wordID
}

// A listing is a URL's entry into the result.
type listing struct {
	node   id
	parent id
	word   wordID // the link's text, or the sitemap entry's details
	depth  int32
	source source
}

// A sitemapFile is a sitemap that was declared or guessed.
type sitemapFile struct {
	index    int
	url      string
	declared bool
	nesting  int // indexes and redirects that led here
	entries  bulk.List[link]
	answer   *sitemapAnswer // nil until read
	bounced  bool           // a run has asked for it again
}

// passedOver reports whether the file was a guess that was not requested.
func (f *sitemapFile) passedOver() bool {
	return f.answer != nil && f.answer.status == 0 && f.answer.gap == ""
}

type sitemapAnswer struct {
	status int
	validators
	format   string
	count    int
	redirect string
	children []string
	problem  string
	gap      GapReason // set if the file is there but could not be read whole
}

// A notedGap is a gap that no page or sitemap file accounts for.
type notedGap struct {
	reason  GapReason
	example string
}

// Progress counts a map's work so far.
type Progress struct {
	Listed  int `json:"listed"`
	Fetched int `json:"fetched"`
	// Frontier is the number of URLs waiting to be fetched. Only a run knows it.
	Frontier int `json:"frontier"`
}

// Begun reports whether the State holds a map.
func (s *State) Begun() bool { return !s.startedAt.IsZero() }

// Ended reports whether the map has ended, or was cancelled.
func (s *State) Ended() bool { return s.summary != nil }

// Progress returns the counts so far.
func (s *State) Progress() Progress {
	return Progress{Listed: s.listings.Len(), Fetched: len(s.visits)}
}

func (s *State) node(n id) *node { return s.nodes.At(int(n)) }

// find returns a URL's id, or none.
func (s *State) find(url string) id {
	if index, known := s.urls.Find([]byte(url)); known {
		return id(index)
	}
	return none
}

func (s *State) url(n id) string {
	if n == none {
		return ""
	}
	return s.urls.At(int(n))
}

func (s *State) word(w wordID) string {
	if w == none {
		return ""
	}
	return s.words.At(int(w))
}

// resolve returns the node that n stands for.
func (s *State) resolve(n id) id {
	if n != none && s.node(n).kind == kindAlias {
		return s.node(n).ref
	}
	return n
}

// visitOf returns the answer of a node that is no alias, or nil.
func (s *State) visitOf(n id) *visit {
	if n == none || s.node(n).ref == none {
		return nil
	}
	return s.visits[s.node(n).ref]
}

// unread reports whether a node is a page that is still to be read, if the
// request's caps allow.
func (s *State) unread(n id) bool {
	node := s.node(n)
	if !node.kind.walked() || node.depth == unreached || node.disallowed || node.binary {
		return false
	}
	if !*s.request.UseLinks && node.depth > 0 {
		return false
	}
	v := s.visitOf(n)
	return v == nil || v.partial
}

func (s *State) tooDeep(depth int32) bool {
	return s.request.MaxDepth != nil && int(depth) >= *s.request.MaxDepth
}

// edges yields each other walked page that a visit leads to, and how.
func (s *State) edges(v *visit) func(yield func(link, source) bool) {
	return func(yield func(link, source) bool) {
		step := func(l link, how source) bool {
			l.to = s.resolve(l.to)
			return l.to == none || l.to == v.node || !s.node(l.to).kind.walked() || yield(l, how)
		}
		if !step(link{v.redirect, none}, fromRedirect) {
			return
		}
		for _, l := range v.links {
			if !step(l, fromLink) {
				return
			}
		}
	}
}

// cost is what an edge adds to the depth.
func (s source) cost() int32 {
	if s == fromRedirect {
		return 0
	}
	return 1
}
