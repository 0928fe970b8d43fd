package links

import (
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/transform"
)

func appendUTF8(dst, text []byte, charset transform.Transformer) []byte {
	// Left to itself, Append would grow a full dst by no more than it needs.
	dst = slices.Grow(dst, len(text))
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
