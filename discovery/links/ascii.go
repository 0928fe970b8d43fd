package links

import "bytes"

// A class is a set of bytes that mean something to the HTML tokenizer.
type class uint8

const (
	space class = 1 << iota
	slash
	opener
	closer
	equals
	// encoded bytes do not stand for themselves in a text or value.
	encoded

	endsName = space | slash | closer
)

const spaces = " \t\n\f\r"

var classes = func() [256]class {
	classes := [256]class{'/': slash, '<': opener, '>': closer, '=': equals, '&': encoded, 0: encoded}
	for _, c := range spaces {
		classes[c] = space
	}
	for c := 0x80; c < len(classes); c++ {
		classes[c] = encoded
	}
	return classes
}()

// find, skipUntil and skipWhile search from i on, and give len(text) at its end.

func find(text []byte, i int, c byte) int {
	if n := bytes.IndexByte(text[i:], c); n >= 0 {
		return i + n
	}
	return len(text)
}

func skipUntil(text []byte, i int, set class) int {
	for i < len(text) && classes[text[i]]&set == 0 {
		i++
	}
	return i
}

func skipWhile(text []byte, i int, set class) int {
	for i < len(text) && classes[text[i]]&set != 0 {
		i++
	}
	return i
}

// isWord compares as HTML does: unlike bytes.EqualFold, it folds ASCII alone.
func isWord(text []byte, lowerWord string) bool {
	if len(text) != len(lowerWord) {
		return false
	}
	for i, c := range text {
		if lower(c) != lowerWord[i] {
			return false
		}
	}
	return true
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c - 'A' + 'a'
	}
	return c
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
