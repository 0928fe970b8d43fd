package sitemap

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// maxReference is the length of the longest name that HTML gives a character.
const maxReference = 32

// tidy trims a value and makes it valid UTF-8.
func tidy(value []byte) []byte {
	value = trim(value)
	if !utf8.Valid(value) {
		return bytes.ToValidUTF8(value, []byte("\uFFFD"))
	}
	return value
}

// trim cuts off white space, control characters, and the invisible characters
// that come with pasted text.
func trim(text []byte) []byte {
	text = trimLeft(text)
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	if len(text) > 0 && text[len(text)-1] >= utf8.RuneSelf {
		return bytes.TrimRightFunc(text, isBlank)
	}
	return text
}

func trimLeft(text []byte) []byte {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	if start < len(text) && text[start] >= utf8.RuneSelf {
		return bytes.TrimLeftFunc(text[start:], isBlank)
	}
	return text[start:]
}

func isBlank(r rune) bool {
	return r <= ' ' || unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B'
}

// appendDecoded appends text with its character references decoded, those of
// HTML too. A reference needs its semicolon, so "?a=1&copy=2" stays as it is.
// unknown reports that one had a name that neither XML nor HTML defines.
func appendDecoded(dst, text []byte) (out []byte, unknown bool) {
	for {
		amp := bytes.IndexByte(text, '&')
		if amp < 0 {
			return append(dst, text...), unknown
		}
		dst, text = append(dst, text[:amp]...), text[amp:]
		end := 1
		for end < len(text) && end <= maxReference && isReferenceByte(text[end]) {
			end++
		}
		if end > 1 && end < len(text) && text[end] == ';' {
			var known bool
			if dst, known = appendReference(dst, text[:end+1]); known {
				text = text[end+1:]
				continue
			}
			unknown = true
		}
		dst, text = append(dst, text[:end]...), text[end:]
	}
}

func isReferenceByte(c byte) bool {
	return isLetter(c) || '0' <= c && c <= '9' || c == '#' || c == '_' || c == '-'
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// appendReference appends the meaning of one reference, such as "&amp;".
func appendReference(dst, reference []byte) (out []byte, known bool) {
	name := reference[1 : len(reference)-1]
	if string(name) == "amp" {
		return append(dst, '&'), true
	}
	if digits, isNumber := bytes.CutPrefix(name, []byte("#")); isNumber {
		base := 10
		if hasPrefixFold(digits, "x") {
			digits, base = digits[1:], 16
		}
		code, err := strconv.ParseUint(string(digits), base, 31)
		if err != nil {
			return dst, false
		}
		return utf8.AppendRune(dst, rune(code)), true
	}
	// HTML would also decode the front of "&copyright;", and leave the rest.
	meaning := html.UnescapeString(string(reference))
	if len(meaning) > 1 && strings.HasSuffix(meaning, ";") {
		return dst, false
	}
	return append(dst, meaning...), true
}
