package links

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// frames follows whether a page is a frameset. A browser shows either a page's
// frames or its body, whichever begins first, and ignores the other's tags.
// Only a body that shows nothing yet gives way to frames; what was found in it is kept.
type frames struct {
	ruledOut, seen bool
	open           int // framesets
}

func (f *frames) undecided() bool {
	return !f.ruledOut && !f.seen
}

// watch rules frames out at the first sign of a body.
func (f *frames) watch(l *lexer, kind markup) {
	f.ruledOut = len(bytes.TrimLeft(l.text, spaces+"\x00")) > 0 || kind == startTag && beginsBody(&l.tag)
}

func beginsBody(t *tag) bool {
	switch t.atom {
	case atom.Applet, atom.Area, atom.Body, atom.Br, atom.Button, atom.Dd, atom.Dt, atom.Embed, atom.Hr,
		atom.Iframe, atom.Image, atom.Img, atom.Keygen, atom.Li, atom.Listing, atom.Marquee, atom.Object,
		atom.Pre, atom.Select, atom.Table, atom.Textarea, atom.Wbr, atom.Xmp:
		return true
	case atom.Input:
		return !isWord(t.attribute("type"), "hidden")
	}
	return false
}

// start takes a frameset page's start tags, and reports whether one is a frame that is shown.
func (f *frames) start(t *tag) bool {
	if t.atom == atom.Frameset && (f.open > 0 || !f.seen) {
		f.seen = true
		f.open++
	}
	return t.atom == atom.Frame && f.open > 0
}

func (f *frames) end(t *tag) {
	if t.atom == atom.Frameset && f.open > 0 {
		f.open--
	}
}
