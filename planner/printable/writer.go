package printable

import (
	"io"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Writer is for showing JSON and the like on a terminal. Those formats escape
// only the characters below a space, so it replaces the others that act with U+FFFD.
func Writer(terminal io.Writer) io.Writer {
	return transform.NewWriter(terminal, runes.Map(func(r rune) rune {
		if r >= ' ' && acts(r) {
			return utf8.RuneError
		}
		return r
	}))
}
