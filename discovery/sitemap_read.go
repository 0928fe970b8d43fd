package discovery

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/glob"
	"github.com/mapstage/mapstage/discovery/sitemap"
	"github.com/mapstage/mapstage/discovery/weburl"
)

// entryBatch is how many entries go into the map at a time: few enough to
// show up promptly, many enough that mu is seldom taken.
const (
	entryBatch    = 128
	maxEntryBatch = 2048
)

// readSitemap is the task of reading one sitemap file.
func (r *run) readSitemap(file *sitemapFile) {
	reader := &sitemapReader{run: r, file: file, base: weburl.NewBase(file.url, nil)}
	r.mu.Lock()
	reader.isRedirectedGuess = !file.declared && file.nesting > 0
	r.mu.Unlock()
	answer := &sitemapAnswer{}
	passed := !r.mayRead(file)
	if !passed {
		answer = reader.fetch()
	}
	whole := reader.finish()

	r.mu.Lock()
	defer r.mu.Unlock()
	r.sitemaps.finish(file)
	if answer == nil || !whole || r.full[GapTooLarge] || passed && r.ctx.Err() != nil {
		return
	}
	if passed && file.declared { // since mayRead looked
		r.sitemaps.push(file)
		return
	}
	if answer.redirect != "" {
		r.want(answer.redirect, file.declared, file.nesting+1)
	}
	for _, child := range answer.children {
		r.want(child, true, file.nesting+1)
	}
	r.read(file, answer)
	// A loop of redirects may be a gate that has now set its cookie.
	if first := r.fileIndex[answer.redirect]; first != nil && !first.bounced && r.sitemaps.reading[first] == nil && r.afterRedirects(file) == nil {
		first.bounced = true
		r.sitemaps.push(first)
	}
	r.guessFurther()
}

// mayRead passes over a guess that robots.txt disallows, or that has led to a page.
func (r *run) mayRead(file *sitemapFile) bool {
	o := r.relativeOf(file.url)
	inScope := o != nil && (o == r.home || r.isSubdomain(o))
	if inScope {
		r.meet(o)
		r.readRobots(o)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if file.declared || !inScope {
		return true
	}
	if file.nesting > 0 && (glob.MatchURL(r.filter.exclude, file.url) || r.provesToBePage(file.url)) {
		return false
	}
	_, path := weburl.Split(file.url)
	return o.rules.Allows(path) && (o.robotsErr == nil || !o.closed)
}

// A sitemapReader passes one file's entries into the map as they arrive.
type sitemapReader struct {
	*run
	file              *sitemapFile
	base              *weburl.Base
	isRedirectedGuess bool

	answer    *sitemapAnswer
	asPage    *page // the body, if it may be wanted as a page
	batch     entries
	waiting   entries // for their origins' verdicts, which take requests of their own
	undecided map[*origin]bool
	repeated  map[id]bool // entries for URLs that had one already: true if with details
}

// entries holds sitemap entries end to end: a URL, then its details.
type entries struct {
	text []byte
	ends [][2]int32
}

func (e *entries) add(url, details []byte) {
	e.text = append(append(e.text, url...), details...)
	e.ends = append(e.ends, [2]int32{int32(len(e.text) - len(details)), int32(len(e.text))})
}

func (e *entries) all(yield func(url, details []byte) bool) {
	start := int32(0)
	for _, ends := range e.ends {
		if !yield(e.text[start:ends[0]], e.text[ends[0]:ends[1]]) {
			return
		}
		start = ends[1]
	}
}

// fetch returns the file's answer, or nil if the run was halted first.
func (s *sitemapReader) fetch() *sitemapAnswer {
	request := fetch.Request{URL: s.file.url}
	earlier := s.earlierSitemap(s.file.url)
	if earlier != nil {
		request.ETag, request.LastModified = earlier.answer.etag, earlier.answer.lastModified
	}
	s.answer = &sitemapAnswer{}
	response, err := s.session.Get(s.ctx, request, s.parse)
	if err != nil && s.ctx.Err() != nil {
		return nil
	}
	if earlier != nil && response.Status == http.StatusNotModified {
		return s.recall(earlier)
	}
	s.interpret(response, err)
	s.offerAsPage(response, err)
	return s.answer
}

func (s *sitemapReader) interpret(response fetch.Response, err error) {
	a := s.answer
	a.status = response.Status
	if err != nil {
		a.problem = clip(err.Error(), maxTextSize)
	} else if a.status >= http.StatusMultipleChoices {
		a.problem = fmt.Sprintf("status %d", a.status)
	}
	switch {
	case errors.Is(err, sitemap.ErrNotSitemap):
	case errors.Is(err, sitemap.ErrTooLarge):
		a.gap = GapTooLarge
	case errors.Is(err, fetch.ErrBlocked):
		a.gap = GapBlocked
	case err != nil || a.status >= http.StatusInternalServerError || a.status == http.StatusTooManyRequests:
		a.gap = GapSitemapFailed
	case a.status >= http.StatusBadRequest:
	case a.status >= http.StatusMultipleChoices:
		if a.redirect = weburl.Redirect(s.file.url, response.Header.Get("Location")); a.redirect != "" {
			a.problem = ""
		}
	default:
		a.validators = validatorsOf(response)
	}
}

func (s *sitemapReader) parse(response fetch.Response, body io.Reader) error {
	body = s.copyIfPage(response, body)
	s.open()
	s.answer = &sitemapAnswer{}
	var url, details []byte
	format, err := sitemap.Read(body, func(entry *sitemap.Entry) error {
		var ok bool
		url, ok = appendLoosely(url[:0], s.base, s.home, entry.Loc)
		if !entry.IsAlternate {
			s.answer.count++
		}
		switch {
		case entry.IsSitemap && !ok:
			s.answer.gap, s.answer.problem = GapSitemapFailed, "an entry is not an http or https address"
		case entry.IsSitemap && len(s.answer.children) > maxSitemaps:
			return fmt.Errorf("%w: it lists more than 50,000 sitemaps", sitemap.ErrTooLarge)
		case entry.IsSitemap:
			s.answer.children = append(s.answer.children, string(url[:min(len(url), weburl.MaxLength+1)]))
		case ok:
			details = appendDetails(details[:0], entry)
			return s.add(s.params.Drop(url), details)
		}
		return nil
	})
	s.answer.format = string(format)
	return err
}

func appendDetails(dst []byte, entry *sitemap.Entry) []byte {
	if len(entry.Lastmod)+len(entry.Changefreq)+len(entry.Priority) == 0 {
		return dst
	}
	for i, detail := range [][]byte{entry.Lastmod, entry.Changefreq, entry.Priority} {
		if i > 0 {
			dst = append(dst, detailSeparator...)
		}
		if len(detail) > maxTextSize || slices.Contains(detail, detailSeparator[0]) {
			detail = []byte(strings.ReplaceAll(clip(string(detail), maxTextSize), detailSeparator, ""))
		}
		dst = append(dst, detail...)
	}
	return dst
}

func (s *sitemapReader) open() {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened(s.file)
	s.repeated = map[id]bool{}
}

func (s *sitemapReader) add(url, details []byte) error {
	if s.batch.add(url[:min(len(url), weburl.MaxLength+1)], details); len(s.batch.ends)%entryBatch != 0 {
		return nil
	}
	// While another file has the lock, reading on is better than sleeping.
	if !s.mu.TryLock() {
		if len(s.batch.ends) < maxEntryBatch {
			return nil
		}
		s.mu.Lock()
	}
	s.enterBatch()
	s.mu.Unlock()
	if len(s.waiting.text) > sitemap.MaxSize {
		return sitemap.ErrTooLarge
	}
	return s.ctx.Err()
}

func (s *sitemapReader) flush() {
	if len(s.batch.ends) > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.enterBatch()
	}
}

// enterBatch adds the batch to the map. It needs mu.
func (s *sitemapReader) enterBatch() {
	s.urls.Expect(func(yield func([]byte) bool) {
		s.batch.all(func(url, _ []byte) bool { return yield(url) })
	})
	for url, details := range s.batch.all {
		n, o := s.intern(url)
		if o != nil {
			if s.undecided == nil {
				s.undecided = map[*origin]bool{}
			}
			s.undecided[o] = true
			s.waiting.add(url, details)
		} else if n != none && !s.repeats(n, len(details) > 0) {
			entry := link{n, s.wordFor(details)}
			s.entered(s.file, entry)
			s.followEntry(entry)
		}
	}
	for _, n := range s.spreadDepth() {
		s.consider(n)
	}
	s.batch = entries{s.batch.text[:0], s.batch.ends[:0]}
	s.fill()
	s.awaitDelivery()
}

// repeats reports whether an entry adds nothing to this file. With hreflang
// alternates, a file may name each URL dozens of times.
func (s *sitemapReader) repeats(n id, hasDetails bool) bool {
	if !s.node(s.resolve(n)).has(fromSitemap) {
		return false
	}
	hadDetails, seen := s.repeated[n]
	s.repeated[n] = hadDetails || hasDetails
	return seen && (hadDetails || !hasDetails)
}

// finish adds the last entries, and reports whether all are in the map.
func (s *sitemapReader) finish() bool {
	if s.flush(); len(s.undecided) > 0 {
		s.meetAll(s.undecided)
		s.batch, s.waiting = s.waiting, entries{}
		s.flush()
	}
	return len(s.waiting.ends) == 0
}
