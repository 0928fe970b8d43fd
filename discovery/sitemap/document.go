package sitemap

import (
	"bytes"
	"errors"
)

var (
	errCutOff      = errors.New("the XML breaks off before its closing tag")
	errNoRoot      = errors.New("the XML has entries but no <urlset> or <sitemapindex> around them")
	errBrokenEntry = errors.New("an entry is too malformed to read: look for an unclosed tag, quote or CDATA section")
)

// document follows the tags of an XML file and picks out its entries. It does
// not need them to nest rightly: an entry or field ends where the next begins.
type document struct {
	out  *output
	name name // of the tag being read

	format      Format // of the latest root; a file may hold several documents
	rootPrefix  string
	openRoots   int
	expectsRoot bool // after an XML declaration, or an entry outside any root

	entry   entry
	querier querier
}

func (d *document) isFeed() bool { return d.format == RSS || d.format == Atom }

func (d *document) isBetweenURLs() bool {
	return d.format == URLSet && d.openRoots > 0 && !d.entry.isOpen()
}

// role is the meaning of the current tag where it stands. Extensions reuse the
// format's own names, as in image:loc, and those mean nothing here.
func (d *document) role() tag {
	t, prefix := d.name.tag, d.name.prefix
	isNative := len(prefix) == 0 || string(prefix) == d.rootPrefix || bytes.Equal(prefix, d.entry.prefix)
	var counts bool
	switch t {
	case htmlTag:
		counts = d.format == ""
	case urlsetTag, indexTag:
		counts = true
	case rssTag, atomTag:
		counts = !d.entry.isOpen() && (d.openRoots == 0 || d.isFeed())
	case urlTag, sitemapTag:
		counts = !d.isFeed() && (isNative || !d.entry.isOpen())
	case itemTag:
		counts = d.isFeed() && (isNative || !d.entry.isOpen())
	case locTag:
		counts = !d.isFeed() && isNative
	case lastmodTag, changefreqTag, priorityTag:
		counts = !d.isFeed() && isNative && d.entry.isOpen()
	case linkTag:
		counts = d.entry.isOpen()
	case guidTag, updatedTag, publishedTag:
		counts = d.isFeed() && d.entry.isOpen()
	}
	if !counts {
		return otherTag
	}
	return t
}

func (d *document) startTag(attrs *attributes) {
	switch t := d.role(); {
	case t == htmlTag:
		d.out.stop(errWebPage)
	case t.isRoot():
		d.startRoot(t, attrs)
	case t.isEntry():
		// In <image><url>, the text is not the address of a page.
		isNested := d.entry.isInExtension()
		d.startEntry(t, attrs)
		if !isNested && t != itemTag {
			d.entry.startField(ownText, &attributes{})
		}
	case t.isField():
		d.entry.endField()
		if t == locTag && (!d.entry.isOpen() || d.entry.hasLoc && !d.entry.isInExtension()) {
			d.startUnmarkedEntry()
		}
		d.entry.startField(t, attrs)
	case d.entry.isOpen():
		d.entry.startExtension(d.name.whole)
	case d.format == "":
		d.expectsRoot = false // XML of another kind, unless a root still comes
	}
}

func (d *document) endTag() {
	switch t := d.role(); {
	case t.isRoot() || d.name.tag.isRoot() && rootFormats[d.name.tag] == d.format && string(d.name.prefix) == d.rootPrefix:
		d.endEntry()
		d.openRoots, d.expectsRoot = max(d.openRoots-1, 0), false
	case t.isEntry():
		d.endEntry()
	case t == locTag && d.entry.hasStrayText:
		d.entry.breakOff()
		d.noteBrokenEntry()
	case t.isField():
		d.entry.endField()
	case d.entry.isOpen():
		if closed := d.entry.endExtension(d.name.whole); !closed && d.entry.isUnmarked {
			d.endEntry()
		}
	}
}

func (d *document) startRoot(t tag, attrs *attributes) {
	if d.entry.isOpen() && d.format != "" {
		d.out.note(errCutOff) // one document was written over the end of another
	}
	d.entry.breakOff()
	d.endEntry()
	d.format, d.rootPrefix = rootFormats[t], string(d.name.prefix)
	d.openRoots++
	base, _ := appendDecoded(nil, attrs[baseAttr])
	d.querier.feedBase = string(tidy(base))
	if d.out.format == "" {
		d.out.format = d.format
	}
}

func (d *document) startEntry(t tag, attrs *attributes) {
	d.endEntry()
	d.entry.start(t, d.name.prefix, attrs[baseAttr])
	d.expectsRoot = d.format != "" && d.openRoots == 0
}

// startUnmarkedEntry starts the entry of a <loc> that has none to itself.
func (d *document) startUnmarkedEntry() {
	t, isUnmarked := d.entry.tag, d.entry.isUnmarked
	if !d.entry.isOpen() {
		t, isUnmarked = urlTag, true
		if d.format == Index {
			t = sitemapTag
		}
	}
	d.startEntry(t, &attributes{})
	d.entry.isUnmarked = isUnmarked
}

func (d *document) endEntry() {
	e := &d.entry
	if !e.isOpen() {
		return
	}
	e.endField()
	if d.format == "" && e.hasLoc {
		d.format, d.out.format = URLSet, URLSet
		d.out.note(errNoRoot)
	}
	e.useOwnText()
	switch {
	case d.format == "":
	case e.tag == urlTag && d.format == URLSet:
		e.emitPages(d.out)
	default:
		d.querier.emit(e, d.out)
	}
	if d.format != "" {
		d.out.note(e.fault)
	}
	e.reset()
}

// cdata takes a CDATA section. One that holds the ends of entries was left open.
func (d *document) cdata(text []byte) {
	holds := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	var wasLeftOpen bool
	if d.isFeed() { // whose items may well quote markup
		wasLeftOpen = holds(cdataStart) && (holds("</item>") || holds("</entry>"))
	} else {
		wasLeftOpen = holds("</loc>") || holds("</url>")
	}
	if wasLeftOpen {
		d.entry.abandonField()
		d.noteBrokenEntry()
	}
	d.entry.addCDATA(text)
}

func (d *document) noteBrokenEntry() {
	if d.format != "" {
		d.out.note(errBrokenEntry)
	}
}

// finish ends the file, of which rest was an unfinished token.
func (d *document) finish(rest []byte) {
	d.entry.breakOff()
	d.endEntry()
	start := documentStart.FindIndex(rest[:min(len(rest), headSize)])
	if d.openRoots > 0 || d.expectsRoot || start != nil && start[0] == 0 {
		d.out.note(errCutOff)
	}
}
