package sitemap

import (
	"bytes"
	"fmt"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"
)

const (
	commentStart, commentEnd = "<!--", "-->"
	cdataStart, cdataEnd     = "<![CDATA[", "]]>"
)

var errLongTag = fmt.Errorf("%w: it has a tag of over %d MiB", ErrTooLarge, maxWindow>>20)

// readXML reads any of the XML formats. The lexer needs all its input in
// memory, so it is run on one window after another.
func readXML(w *window, out *output) {
	d := &document{out: out}
	for {
		w.data = w.data[d.lex(w.data):]
		if w.err != nil || out.stopped {
			break
		}
		if w.isStuck() {
			w.data = d.shorten(w.data)
		}
		w.fill()
	}
	d.finish(w.data)
}

// shorten makes room in a window that is full of one unfinished token. Of a
// comment or CDATA section it keeps the opening, and the last bytes, which may
// be part of the closing.
func (d *document) shorten(token []byte) []byte {
	cut := len(token) - len(cdataEnd) + 1
	switch {
	case bytes.HasPrefix(token, []byte(commentStart)):
		return append(token[:len(commentStart)], token[cut:]...)
	case bytes.HasPrefix(token, []byte(cdataStart)):
		d.cdata(token[len(cdataStart):cut])
		return append(token[:len(cdataStart)], token[cut:]...)
	}
	d.out.stop(errLongTag)
	return nil
}

// lex hands the whole tokens at the front of data to the document, and
// returns their length.
func (d *document) lex(data []byte) (used int) {
	input := parse.NewInputBytes(data)
	defer input.Restore()
	lexer := xml.NewLexer(input)
	for ; used < len(data) && !d.out.stopped; used = input.Offset() {
		if n := d.readWithoutLexer(data[used:]); n > 0 {
			input.Move(n)
			input.Skip()
		} else if !d.readToken(lexer) {
			break
		}
	}
	return used
}

// readWithoutLexer reads what the lexer would be slow at or get wrong: plain
// entries, and text, which may hold a stray "<". It returns the length read.
func (d *document) readWithoutLexer(data []byte) int {
	if d.isBetweenURLs() {
		if n := readPlainEntries(data, d.out); n > 0 {
			return n
		}
	}
	end := 0
	for end < len(data) && (data[end] != '<' || end+1 < len(data) && !opensMarkup(data[end+1])) {
		end++
	}
	if end > 0 {
		d.entry.addText(data[:end])
	}
	return end
}

func opensMarkup(c byte) bool {
	return isLetter(c) || c == '/' || c == '!' || c == '?' || c == '_' || c >= 0x80
}

// readToken returns false if the window ends before the token does.
func (d *document) readToken(lexer *xml.Lexer) bool {
	kind, token := lexer.Next()
	switch kind {
	case xml.StartTagToken, xml.StartTagPIToken:
		return d.readStartTag(lexer, kind == xml.StartTagPIToken)
	case xml.CommentToken:
		return bytes.HasSuffix(token[len(commentStart):], []byte(commentEnd))
	case xml.CDATAToken:
		if !bytes.HasSuffix(token, []byte(cdataEnd)) {
			return false
		}
		d.cdata(lexer.Text())
	case xml.EndTagToken:
		if !bytes.HasSuffix(token, []byte(">")) {
			return false
		}
		d.name.set(trimLeft(lexer.Text()))
		d.endTag()
	case xml.DOCTYPEToken:
		// The lexer leaves the closing ">" out of the text, if it found one.
		if len(token) == len("<!DOCTYPE")+len(lexer.Text()) {
			return false
		}
		d.entry.hasOwnEntities = bytes.Contains(token, []byte("<!ENTITY"))
	default:
		return false
	}
	return true
}

func (d *document) readStartTag(lexer *xml.Lexer, isInstruction bool) bool {
	d.name.set(lexer.Text())
	var attrs attributes
	for {
		switch kind, _ := lexer.Next(); kind {
		case xml.AttributeToken:
			if bytes.Contains(lexer.AttrVal(), []byte("</")) {
				d.noteBrokenEntry() // its quote was left open
			}
			if d.name.tag != otherTag {
				attrs.set(lexer.Text(), lexer.AttrVal())
			}
		case xml.ErrorToken:
			return false
		default:
			if isInstruction {
				d.expectsRoot = d.expectsRoot || string(d.name.whole) == "xml" && d.openRoots == 0
				return true
			}
			d.startTag(&attrs)
			if kind == xml.StartTagCloseVoidToken {
				d.endTag()
			}
			return true
		}
	}
}
