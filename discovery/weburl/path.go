package weburl

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// A byteSet holds the bytes that are copied into a part of a URL as they are.
type byteSet [256]bool

var (
	plainInSegment = plainBytes(whatwg.PathPercentEncodeSet.Set('%', '/', '\\'))
	plainInQuery   = plainBytes(whatwg.SpecialQueryPercentEncodeSet.Set('%'))
)

func plainBytes(others *whatwg.PercentEncodeSet) (set byteSet) {
	for c := range set {
		set[c] = !others.ByteShouldBeEncoded(byte(c))
	}
	return set
}

// span returns the number of bytes at the front of text that are in the set.
func (set *byteSet) span(text []byte) int {
	for i, c := range text {
		if !set[c] {
			return i
		}
	}
	return len(text)
}

// appendPath appends a normalised directory, and follows a relative path from it.
func appendPath(dst []byte, directory string, path []byte) []byte {
	for bytes.HasPrefix(path, []byte("../")) {
		directory, path = directory[:parent(directory)], path[len("../"):]
	}
	root := len(dst)
	dst = append(dst, directory...)
	if isPlainPath(path) {
		return append(dst, path...)
	}
	for {
		start := len(dst)
		for len(path) > 0 && !isSlash(path[0]) {
			dst, path = appendRun(dst, path, &plainInSegment)
		}
		switch string(dst[start:]) {
		case ".", "%2E":
			dst = dst[:start]
		case "..", ".%2E", "%2E.", "%2E%2E":
			dst = dst[:root+parent(dst[root:start])]
		default:
			if len(path) > 0 {
				dst = append(dst, '/')
			}
		}
		if len(path) == 0 {
			return dst
		}
		path = path[1:]
	}
}

// parent returns the length of a directory's parent. The root is its own.
func parent[Text string | []byte](directory Text) int {
	length := max(len(directory)-1, 1)
	for directory[length-1] != '/' {
		length--
	}
	return length
}

// isPlainPath reports whether a path is sure to have no dot segment and nothing to escape.
func isPlainPath(path []byte) bool {
	for {
		if len(path) > 0 && path[0] == '.' {
			return false
		}
		n := plainInSegment.span(path)
		if n == len(path) || path[n] != '/' {
			return n == len(path)
		}
		path = path[n+1:]
	}
}

// appendRun appends the front of a text that is not empty: a run of plain
// bytes, an escape, or one character that needs escaping.
func appendRun(dst, text []byte, plain *byteSet) (out, rest []byte) {
	if n := plain.span(text); n > 0 {
		return append(dst, text[:n]...), text[n:]
	}
	if text[0] == '%' {
		if len(text) > 2 && isHex(text[1]) && isHex(text[2]) {
			return append(dst, '%', upperHex(text[1]), upperHex(text[2])), text[3:]
		}
		return append(dst, '%'), text[1:]
	}
	r, size := utf8.DecodeRune(text)
	var encoded [utf8.UTFMax]byte
	for _, c := range utf8.AppendRune(encoded[:0], r) {
		dst = appendEscape(dst, c)
	}
	return dst, text[size:]
}

func appendEscape(dst []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(dst, '%', digits[c>>4], digits[c&15])
}

func upperHex(c byte) byte {
	if c >= 'a' {
		return c - 'a' + 'A'
	}
	return c
}

func appendQuery(dst, query []byte, enc encoding.Encoding) []byte {
	if enc != nil && slices.ContainsFunc(query, func(c byte) bool { return c >= utf8.RuneSelf }) {
		query = encodeQuery(query, enc)
	}
	for len(query) > 0 {
		dst, query = appendRun(dst, query, &plainInQuery)
	}
	return dst
}

var characterReference = regexp.MustCompile(`&#(\d+);`)

// encodeQuery returns a query in a legacy encoding, with its high bytes escaped.
// A character that the encoding lacks is sent as an escaped reference.
func encodeQuery(query []byte, enc encoding.Encoding) []byte {
	// This encoder has a substitute for every character, so it cannot fail.
	encoded, _ := encoding.HTMLEscapeUnsupported(enc.NewEncoder()).Bytes(bytes.Clone(query))
	return escapeHighBytes(characterReference.ReplaceAll(encoded, []byte("%26%23${1}%3B")))
}

func escapeHighBytes(text []byte) (escaped []byte) {
	for _, c := range text {
		if c >= utf8.RuneSelf {
			escaped = appendEscape(escaped, c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return escaped
}
