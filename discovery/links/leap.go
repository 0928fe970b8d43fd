package links

import (
	"bytes"
	"slices"
)

// Nine tags in ten mean nothing to a mapper, and reading them would be most of
// the work. So the skimmer leaps to the next "<" that looks as if it mattered,
// and then makes sure, by looking back, that it has not landed inside a tag.

// notable holds the first three bytes after "<" of all markup that holds a link
// or changes how the page is read. It knows each byte by its low five bits,
// which ignores case; a false match costs only time.
var notable = func() (set [32][32]uint32) {
	for _, name := range []string{
		"area", "base", "link", "meta", "iframe", "script", "template", "svg", "math", "!--", "![CDATA[",
		"style", "textarea", "title", "xmp", "noembed", "noframes", "plaintext",
	} {
		set[name[0]&31][name[1]&31] |= 1 << (name[2] & 31)
	}
	for _, c := range spaces + "/>" {
		set['a'&31][c&31] = ^uint32(0)
	}
	return set
}()

// nextNotable returns the place of the next "<" that may start notable markup.
func nextNotable(source []byte, i int) int {
	for ; ; i++ {
		if i = find(source, i, '<'); i+3 >= len(source) {
			return len(source)
		}
		if notable[source[i+1]&31][source[i+2]&31]>>(source[i+3]&31)&1 != 0 {
			return i
		}
	}
}

// endsInText reports whether a stretch that starts in text and has no notable
// markup is sure to end in text too. That is so if no "<" follows its last ">",
// and that ">" is in no quoted value.
func endsInText(stretch []byte) bool {
	for i, c := range slices.Backward(stretch) {
		switch c {
		case '<':
			return false
		case '>':
			return !mayEndInQuotes(stretch[:i], '"') && !mayEndInQuotes(stretch[:i], '\'')
		}
	}
	return true
}

// mayEndInQuotes reports whether the last quote could be the one that opens a value.
func mayEndInQuotes(stretch []byte, quote byte) bool {
	// Searching forwards is many times faster, and often finds none.
	if bytes.IndexByte(stretch, quote) < 0 {
		return false
	}
	i := bytes.LastIndexByte(stretch, quote) - 1
	for i >= 0 && classes[stretch[i]] == space {
		i--
	}
	return i >= 0 && stretch[i] == '='
}
