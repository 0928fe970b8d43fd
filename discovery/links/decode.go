package links

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// open makes a body ready for the lexer. Most encodings spell markup in ASCII,
// so that the body can be read as it is, and only the pieces that are handed
// out need decoding.
func (p *Page) open(body []byte, contentType string) {
	p.xhtml = isXHTML(contentType)
	enc, name, certain := charset.DetermineEncoding(body, contentType)
	if p.xhtml && !certain {
		enc, name = xmlEncoding(body, enc, name)
	}
	p.source, p.decoder.charset = body, unicode.UTF8.NewDecoder()
	switch name {
	case "utf-8":
	case "iso-2022-jp":
		p.Encoding = enc
		fallthrough
	case "utf-16be", "utf-16le", "replacement":
		p.source = appendUTF8(nil, body, enc.NewDecoder())
	default:
		p.Encoding, p.decoder.charset = enc, enc.NewDecoder()
	}
	p.source = bytes.TrimPrefix(p.source, []byte("\uFEFF"))
}

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([^"']+)`)

// xmlEncoding corrects what was found by the rules of HTML: an XML declaration
// comes first, and the default is UTF-8.
func xmlEncoding(body []byte, found encoding.Encoding, foundName string) (encoding.Encoding, string) {
	if match := xmlDeclaration.FindSubmatch(body[:min(len(body), 1024)]); match != nil {
		// What could be read as ASCII is not UTF-16, whatever it says.
		if enc, name := charset.Lookup(string(match[1])); enc != nil && name != "utf-16le" && name != "utf-16be" {
			return enc, name
		}
	}
	if found == charmap.Windows1252 { // a declared one is wrapped
		return unicode.UTF8, "utf-8"
	}
	return found, foundName
}

func appendUTF8(dst, text []byte, charset transform.Transformer) []byte {
	// Decoders do not fail: they write U+FFFD for what they cannot read.
	dst, _, _ = transform.Append(charset, dst, text)
	return dst
}

// A decoder turns pieces of a page's source into UTF-8.
type decoder struct {
	charset transform.Transformer
	// references remembers the library's answers, each of which allocates.
	references map[string]string
}

type context int

const (
	inText context = iota
	inAttribute
)

func (d *decoder) append(dst, raw []byte, where context) []byte {
	for {
		plain := skipUntil(raw, 0, encoded)
		dst, raw = append(dst, raw[:plain]...), raw[plain:]
		var length int
		switch {
		case len(raw) == 0:
			return dst
		case raw[0] == 0:
			dst, length = utf8.AppendRune(dst, utf8.RuneError), 1
		case raw[0] == '&':
			dst, length = d.appendReference(dst, raw, where)
		default:
			// In no encoding is "&" or NUL a part of another character.
			for length < len(raw) && raw[length] != '&' && raw[length] != 0 {
				length++
			}
			dst = appendUTF8(dst, raw[:length], d.charset)
		}
		raw = raw[length:]
	}
}

// appendReference decodes what may be a character reference at the front of
// raw, and returns its length.
func (d *decoder) appendReference(dst, raw []byte, where context) (out []byte, length int) {
	numeric := len(raw) > 1 && raw[1] == '#'
	length = len("&")
	if numeric {
		length = len("&#")
	}
	for length < len(raw) && (isLetter(raw[length]) || isDigit(raw[length])) {
		length++
	}
	closed := length < len(raw) && raw[length] == ';'
	if closed {
		length++
	}
	reference := raw[:length]
	if where == inText || numeric {
		return append(dst, d.unescape(reference)...), length
	}

	// So that "?a=1&copy=2&region" stays a query, a name in an attribute counts
	// only as a whole and not before "=". A whole name gives one character, or
	// with ";" two at most; any more are what is left of it.
	if closed || length == len(raw) || raw[length] != '=' {
		text := d.unescape(reference)
		if n := utf8.RuneCountInString(text); n == 1 || n == 2 && closed {
			return append(dst, text...), length
		}
	}
	return append(dst, reference...), length
}

func (d *decoder) unescape(reference []byte) string {
	const longestName, mostRemembered = len("&CounterClockwiseContourIntegral;"), 1024
	text, known := d.references[string(reference)]
	if known {
		return text
	}
	text = html.UnescapeString(string(reference))
	if d.references == nil || len(d.references) == mostRemembered {
		d.references = map[string]string{}
	}
	if len(reference) <= longestName {
		d.references[string(reference)] = text
	}
	return text
}
