package sitemap

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
)

const (
	// What one entry may keep of its addresses and dates.
	maxFields, maxEntrySize = 4096, 1 << 20
	// Deeper elements of extensions are not tracked.
	maxDepth = 32
)

var (
	errLargeEntry = fmt.Errorf("%w: an entry has over %d addresses and dates, or %d MiB of them", ErrTooLarge, maxFields, maxEntrySize>>20)
	errOwnEntity  = errors.New("an entry uses an entity from the file's DOCTYPE, and those are not expanded")

	nameSeed = maphash.MakeSeed()
)

// entry collects the fields of one <url>, <sitemap>, <item> or <entry>. It
// reuses its memory from one to the next.
type entry struct {
	tag        tag // otherTag between entries
	prefix     []byte
	base       []byte
	isUnmarked bool // only its <loc> marks its start
	hasLoc     bool
	fields     []field
	values     []byte // what fields point into
	extensions []extension
	fault      error

	// The field that is being read, if any, is the last.
	inField      bool
	valueStart   int    // in values
	undecoded    []byte // its latest text, since a window may end within a reference
	hasStrayText bool   // since the last field there was text or markup in none

	hasOwnEntities bool // the file's DOCTYPE declares some
}

type field struct {
	tag         tag
	text        []byte
	attrs       attributes
	interrupted bool // an unknown element cut it short
}

// extension is an open element that is none of the format's own. Fields in it
// are its own, not the entry's, but only its end tag proves that they are in it.
type extension struct {
	name         uint64
	fieldsBefore int
}

func (e *entry) isOpen() bool        { return e.tag != otherTag }
func (e *entry) isInExtension() bool { return len(e.extensions) > 0 }

func (e *entry) start(t tag, prefix, base []byte) {
	e.tag, e.prefix, e.hasStrayText = t, append(e.prefix[:0], prefix...), false
	e.base = e.keep(base)
}

func (e *entry) reset() {
	e.tag, e.isUnmarked, e.hasLoc, e.hasStrayText, e.fault = otherTag, false, false, false, nil
	e.prefix, e.fields, e.values, e.extensions = e.prefix[:0], e.fields[:0], e.values[:0], e.extensions[:0]
}

func (e *entry) startField(t tag, attrs *attributes) {
	e.hasStrayText = false
	if len(e.fields) == maxFields || len(e.values) > maxEntrySize {
		e.fault = errLargeEntry
		return
	}
	e.fields = append(e.fields, field{tag: t})
	if t == linkTag || t == guidTag {
		for i, value := range attrs {
			e.fields[len(e.fields)-1].attrs[i] = e.keep(value)
		}
	}
	e.hasLoc = e.hasLoc || t == locTag && !e.isInExtension()
	e.inField, e.valueStart = true, len(e.values)
}

func (e *entry) addText(text []byte) {
	if !e.inField {
		e.hasStrayText = e.hasStrayText || len(trimLeft(text)) > 0
		return
	}
	if len(e.undecoded) == 0 && len(e.values) == e.valueStart {
		text = trimLeft(text)
	}
	if e.fits(text) {
		e.undecoded = append(e.undecoded, text...)
	}
}

func (e *entry) addCDATA(text []byte) {
	if e.inField && e.fits(text) {
		e.decodeText()
		e.values = append(e.values, text...)
	}
}

// fits gives up the field if text would make it too long, unless with padding.
func (e *entry) fits(text []byte) bool {
	if len(e.values)-e.valueStart+len(e.undecoded)+len(text) <= maxValue {
		return true
	}
	if len(trimLeft(text)) > 0 {
		e.fault = errLongValue
		e.abandonField()
	}
	return false
}

func (e *entry) decodeText() {
	if !e.appendDecoded(e.undecoded) {
		e.abandonField()
	}
	e.undecoded = e.undecoded[:0]
}

func (e *entry) appendDecoded(text []byte) (ok bool) {
	var unknown bool
	if e.values, unknown = appendDecoded(e.values, text); unknown && e.hasOwnEntities {
		e.fault = errOwnEntity
		return false
	}
	return true
}

// keep returns a lasting, decoded copy of an attribute's value.
func (e *entry) keep(value []byte) []byte {
	if len(value) == 0 {
		return nil
	}
	if len(value) > maxValue {
		e.fault = errLongValue
		return nil
	}
	start := len(e.values)
	if !e.appendDecoded(value) {
		return nil
	}
	return tidy(e.values[start:])
}

func (e *entry) endField() {
	if e.decodeText(); e.inField {
		e.fields[len(e.fields)-1].text = tidy(e.values[e.valueStart:])
		e.inField = false
	}
}

// abandonField leaves the open field without text: half an address is none.
func (e *entry) abandonField() {
	e.inField, e.undecoded = false, e.undecoded[:0]
}

// breakOff is for an entry that proves to be broken. Markup that cut its last
// field short was then inside the value, and not after one that was left open.
func (e *entry) breakOff() {
	e.abandonField()
	if last := len(e.fields) - 1; last >= 0 && e.fields[last].interrupted {
		e.fields[last].text = nil
	}
}

func (e *entry) startExtension(name []byte) {
	if e.inField {
		e.fields[len(e.fields)-1].interrupted, e.hasStrayText = true, true
		e.endField()
	}
	if len(e.extensions) < maxDepth {
		e.extensions = append(e.extensions, extension{maphash.Bytes(nameSeed, name), len(e.fields)})
	}
}

// endExtension reports whether an element of this name was open.
func (e *entry) endExtension(name []byte) bool {
	e.endField()
	hash := maphash.Bytes(nameSeed, name)
	for i, open := range slices.Backward(e.extensions) {
		if open.name == hash {
			e.fields, e.extensions = e.fields[:open.fieldsBefore], e.extensions[:i]
			return true
		}
	}
	return false
}

// textOf returns the first text of such a field.
func (e *entry) textOf(t tag) []byte {
	for i := range e.fields {
		if f := &e.fields[i]; f.tag == t && len(f.text) > 0 {
			return f.text
		}
	}
	return nil
}

// useOwnText lets an address that stands bare in the entry serve as its <loc>.
func (e *entry) useOwnText() {
	if own := e.textOf(ownText); (isAbsolute(own) || isPath(own)) && e.textOf(locTag) == nil {
		e.fields[0].tag = locTag
	}
}

// emitPages emits the page of a <url>, and then its alternates.
func (e *entry) emitPages(out *output) {
	page := Entry{Lastmod: e.textOf(lastmodTag), Changefreq: e.textOf(changefreqTag), Priority: e.textOf(priorityTag)}
	for i := range e.fields {
		if f := &e.fields[i]; f.tag == locTag {
			page.Loc = f.text
			out.emit(page)
		}
	}
	for i := range e.fields {
		attrs := &e.fields[i].attrs
		if len(attrs[hreflangAttr]) > 0 && (attrs[relAttr] == nil || bytes.EqualFold(attrs[relAttr], []byte("alternate"))) {
			out.emit(Entry{Loc: attrs[hrefAttr], IsAlternate: true})
		}
	}
}
