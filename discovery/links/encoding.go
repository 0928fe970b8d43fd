package links

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// headLength is how far into a page its encoding may be declared.
const headLength = 1024

type namedEncoding struct {
	encoding.Encoding
	name string
}

// open makes a body ready for the lexer. Most encodings spell markup in ASCII,
// so that the body can be read as it is, and only the pieces that are handed
// out need decoding.
func (p *Page) open(body []byte, enc namedEncoding) {
	p.source, p.decoder.charset = body, unicode.UTF8.NewDecoder()
	switch enc.name {
	case "utf-8":
	case "iso-2022-jp":
		p.Encoding = enc.Encoding
		fallthrough
	case "utf-16be", "utf-16le", "replacement":
		p.source = appendUTF8(nil, body, enc.NewDecoder())
	default:
		p.Encoding, p.decoder.charset = enc.Encoding, enc.NewDecoder()
	}
	p.source = bytes.TrimPrefix(p.source, []byte("\uFEFF"))
}

// A detector finds a page's encoding. The pages of a site all declare it alike,
// and asking the library costs a tenth of skimming, so it keeps the last answer.
type detector struct {
	contentType, declaration string
	declared                 namedEncoding
}

func (d *detector) detect(body []byte, contentType string) namedEncoding {
	head := body[:min(len(body), headLength)]
	if isXHTML(contentType) {
		return xhtmlEncoding(head, contentType)
	}
	if meta := declaration(head); meta != nil {
		if contentType != d.contentType || string(meta) != d.declaration {
			d.contentType, d.declaration = contentType, string(meta)
			d.declared, _ = determine(meta, contentType)
		}
		if !d.declared.isGuess() {
			return d.declared
		}
	}
	enc, _ := determine(head, contentType)
	return enc
}

func determine(head []byte, contentType string) (enc namedEncoding, certain bool) {
	enc.Encoding, enc.name, certain = charset.DetermineEncoding(head, contentType)
	return enc, certain
}

// isGuess tells the library's two defaults from what it finds declared, which it wraps.
func (e namedEncoding) isGuess() bool {
	return e.Encoding == charmap.Windows1252 || e.Encoding == encoding.Nop
}

// declaration returns the first tag that may declare the encoding, or nil if
// there is none or something else may come first.
func declaration(head []byte) []byte {
	if len(head) == 0 || head[0] >= utf8.RuneSelf { // perhaps a byte order mark
		return nil
	}
	for l := (lexer{source: head}); ; {
		switch kind := l.next(false); {
		case kind == endOfPage, kind == startTag && l.tag.atom == atom.Noscript:
			return nil
		case kind != startTag:
		case l.tag.atom != atom.Meta:
			l.skipRawText()
		case l.tag.attribute("charset") != nil || isWord(l.tag.attribute("http-equiv"), "content-type"):
			return head[l.start:l.end]
		}
	}
}

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([^"']+)`)

// xhtmlEncoding puts an XML declaration before <meta>, and defaults to UTF-8.
func xhtmlEncoding(head []byte, contentType string) namedEncoding {
	found, certain := determine(head, contentType)
	if match := xmlDeclaration.FindSubmatch(head); match != nil && !certain {
		// What could be read as ASCII is not UTF-16, whatever it says.
		if enc, name := charset.Lookup(string(match[1])); enc != nil && name != "utf-16le" && name != "utf-16be" {
			return namedEncoding{enc, name}
		}
	}
	if found.isGuess() {
		return namedEncoding{unicode.UTF8, "utf-8"}
	}
	return found
}
