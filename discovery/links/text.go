package links

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// AppendText appends the text of one of the page's links, or failing that the
// alt of its area or image, as valid UTF-8 with white space collapsed. An
// anchor that is left open ends at the next one, or with its table cell.
func (p *Page) AppendText(dst []byte, link Link) []byte {
	source := p.source[link.start:link.end]
	if n := plainText(source); n > 0 {
		return append(dst, source[:n]...)
	}
	l := lexer{source: source}
	start := len(dst)
	var alt []byte
	if link.isArea {
		l.next(false)
		alt = l.tag.attribute("alt")
	} else {
		dst, alt = p.appendContent(dst, &l)
	}
	text := collapse(dst[start:])
	if len(text) == 0 {
		dst = p.decoder.append(dst[:start], alt, inAttribute)
		text = collapse(dst[start:])
	}
	return dst[:start+len(text)]
}

// plainText returns the length of an anchor's content if that is its text just
// as it stands, as with most links, and else 0.
func plainText(source []byte) int {
	for i := 0; ; i++ {
		end := skipUntil(source, i, space|opener|encoded)
		switch {
		case end == i || end+len("</a>") > len(source):
			return 0
		case string(source[end:end+len("</a>")]) == "</a>":
			return end
		case source[end] != ' ':
			return 0
		}
		i = end
	}
}

// appendContent appends the text up to an anchor's end, and finds its first alt.
func (p *Page) appendContent(dst []byte, l *lexer) (out, alt []byte) {
	hasTable := false
	for {
		kind := l.next(p.xhtml)
		dst = p.decoder.append(dst, l.text, inText)
		switch kind {
		case endOfPage:
			return dst, alt
		case cdata:
			content := bytes.TrimSuffix(l.source[l.start+len(cdataOpen):l.end], []byte(cdataClose))
			dst = appendUTF8(dst, content, p.decoder.charset)
			continue
		case comment:
			continue
		case startTag, endTag:
		}

		switch l.tag.atom {
		case atom.A:
			return dst, alt
		case atom.Table:
			hasTable = hasTable || kind == startTag
			fallthrough
		case atom.Td, atom.Th:
			if !hasTable {
				return dst, alt
			}
			dst = append(dst, ' ')
		case atom.Br, atom.Div, atom.P, atom.Li, atom.Dt, atom.Dd, atom.Figcaption,
			atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			dst = append(dst, ' ')
		case atom.Img:
			if len(alt) == 0 {
				alt = l.tag.attribute("alt")
			}
		case atom.Title: // of an icon, and often all that names its link
		default:
			if kind == startTag && !l.tag.selfClosing {
				l.skipRawText()
			}
		}
	}
}

// collapse trims white space and makes each run of it one space, in place.
func collapse(text []byte) []byte {
	kept, gap := text[:0], false
	for _, c := range text {
		if classes[c] == space {
			gap = len(kept) > 0
			continue
		}
		if gap {
			kept, gap = append(kept, ' '), false
		}
		kept = append(kept, c)
	}
	return kept
}
