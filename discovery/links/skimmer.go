package links

import (
	"bytes"
	"slices"

	"golang.org/x/net/html/atom"
)

// A Skimmer reads one page after another, and reuses its buffers. The zero
// value is ready. It is not safe for concurrent use.
type Skimmer struct {
	page     Page
	detector detector
	values   []byte // attribute values that had to be decoded
	lexer    lexer
	foreign  foreignContent
	frames   frames
	// templates counts those that are open.
	templates int
	hasTitle  bool
	// anchor is the number of links up to the last <a>, or 0 if that had no link.
	anchor int
}

// maxKept bounds the buffers that outlive a page, so that a huge one is not paid for ever after.
const maxKept = 1 << 16

func reuse[E any](buffer []E) []E {
	if cap(buffer) > maxKept {
		return nil
	}
	clear(buffer) // lets go of the last page
	return buffer[:0]
}

// Skim reads a page, in time and memory that are linear in its size. The Page
// is valid until the next call, and while body is unchanged.
func (s *Skimmer) Skim(body []byte, contentType string) *Page {
	*s = Skimmer{
		page:     Page{Links: reuse(s.page.Links), xhtml: isXHTML(contentType), decoder: s.page.decoder},
		detector: s.detector,
		values:   reuse(s.values),
		foreign:  reuse(s.foreign),
	}
	s.page.open(body, s.detector.detect(body, contentType))
	s.lexer.source = s.page.source

	lexer, landing := &s.lexer, -1
	for {
		// After a leap that could not be trusted, walk to where it landed.
		if lexer.end > landing && !s.needsEveryTag() {
			landing = nextNotable(lexer.source, lexer.end)
			if landing == len(lexer.source) || endsInText(lexer.source[lexer.end:landing]) {
				lexer.end = landing
			}
		}
		kind := lexer.next(s.page.xhtml || s.foreign.allowsCDATA())
		if s.frames.undecided() && s.templates == 0 {
			s.frames.watch(lexer, kind)
		}
		switch kind {
		case startTag:
			s.start(&lexer.tag)
		case endTag:
			s.end(&lexer.tag)
		case endOfPage:
			return &s.page
		case cdata, comment:
		}
	}
}

func (s *Skimmer) needsEveryTag() bool {
	return !s.frames.ruledOut || len(s.foreign) > 0 || s.templates > 0
}

func (s *Skimmer) start(t *tag) {
	if s.frames.seen {
		if s.frames.start(t) {
			s.addLink(s.address(t, "src"))
		}
		s.rawText(t)
		return
	}
	if s.foreign.start(t) {
		s.startForeign(t)
		return
	}

	switch t.atom {
	case atom.A:
		s.addAnchor(t.href)
	case atom.Area:
		if s.addLink(s.value(t.href)) {
			s.setSource(s.lexer.start, s.lexer.end).isArea = true
		}
	case atom.Iframe:
		s.addLink(s.address(t, "src"))
	case atom.Link:
		s.readLink(t)
	case atom.Meta:
		s.readMeta(t)
	case atom.Script:
		s.readScript(t)
	case atom.Base:
		if s.page.Base == nil && s.templates == 0 {
			s.page.Base = s.value(t.href)
		}
	case atom.Template:
		if !s.isEmpty(t) {
			s.templates++
		}
	case atom.Frameset:
		if s.frames.undecided() && s.templates == 0 {
			s.frames.start(t)
			s.foreign = nil
		}
	}

	text := s.rawText(t)
	if t.atom == atom.Title && !s.hasTitle && s.templates == 0 {
		title := collapse(s.page.decoder.append(s.values[len(s.values):], text, inText))
		s.page.Title, s.hasTitle = string(title), true
	}
}

// startForeign reads an element of SVG or MathML, where no text is raw.
func (s *Skimmer) startForeign(t *tag) {
	switch t.atom {
	case atom.A:
		href := t.href
		if href == nil {
			href = t.attribute("xlink:href")
		}
		s.addAnchor(href)
	case atom.Script:
		s.readScript(t)
	}
}

func (s *Skimmer) end(t *tag) {
	switch {
	case s.frames.seen:
		s.frames.end(t)
	case s.foreign.end(t):
	case t.atom == atom.Template && s.templates > 0:
		s.templates--
	}
}

// isEmpty reports whether an HTML element ends with its start tag, as only XHTML allows.
func (s *Skimmer) isEmpty(t *tag) bool {
	return s.page.xhtml && t.selfClosing
}

func (s *Skimmer) rawText(t *tag) []byte {
	if s.isEmpty(t) {
		return nil
	}
	return s.lexer.skipRawText()
}

// addAnchor also ends the last anchor, closed or not. So no two links share any
// of the source, and reading all their texts is one pass over the page.
func (s *Skimmer) addAnchor(href []byte) {
	if s.anchor > 0 {
		s.page.Links[s.anchor-1].end = int32(s.lexer.start)
		s.anchor = 0
	}
	if s.addLink(s.value(href)) && !s.isEmpty(&s.lexer.tag) {
		s.setSource(s.lexer.end, len(s.lexer.source))
		s.anchor = len(s.page.Links)
	}
}

// addLink adds a link, unless href is nil.
func (s *Skimmer) addLink(href []byte) (added bool) {
	if href == nil {
		return false
	}
	if links := s.page.Links; len(links) == cap(links) {
		s.page.Links = append(make([]Link, 0, max(2*len(links), 64)), links...) // append alone grows a long list in small steps, with much garbage
	}
	s.page.Links = append(s.page.Links, Link{Href: href})
	return true
}

// setSource says where the last link's text is to be found, and returns that link.
func (s *Skimmer) setSource(start, end int) *Link {
	link := &s.page.Links[len(s.page.Links)-1]
	link.start, link.end = int32(start), int32(end)
	return link
}

// value decodes an attribute's value. Most need no change, and are not copied.
func (s *Skimmer) value(raw []byte) []byte {
	if skipUntil(raw, 0, encoded) == len(raw) {
		return slices.Clip(raw)
	}
	start := len(s.values)
	s.values = s.page.decoder.append(s.values, raw, inAttribute)
	return slices.Clip(s.values[start:])
}

// address is for elements that lead nowhere, not to their own page, when their
// address is blank. It then returns nil.
func (s *Skimmer) address(t *tag, name string) []byte {
	value := s.value(t.attribute(name))
	if len(bytes.TrimLeft(value, spaces)) == 0 {
		return nil
	}
	return value
}
