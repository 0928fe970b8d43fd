// Package sitelist reads a list of sites: a URL or a JSON request a line, or a
// table saved from a spreadsheet.
package sitelist

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Entry is a URL or a JSON request, with the line on which it stands.
type Entry struct {
	Line int
	Text string
}

// row is a line of the list, or a record of the table.
type row struct {
	line  int
	cells []string
}

func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

// Parse returns the entries of a list. It skips blank lines, comments that
// start with #, and a header line with whatever stands above it. Any other line
// that holds no entry is an error, which never repeats that line: it may hold a password.
func Parse(text string) ([]Entry, error) {
	if strings.Contains(text, "\x00") {
		return nil, errors.New("not a text file; save it as CSV in UTF-8")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	rows, err := split(text)
	if err != nil {
		return nil, err
	}
	rows, column, err := body(rows)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(rows))
	for i, r := range rows {
		entries[i] = Entry{r.line, r.cell(column)}
		if strings.ContainsRune(entries[i].Text, unicode.ReplacementChar) {
			return nil, fmt.Errorf("line %d: not UTF-8; save the file in that encoding", r.line)
		}
		if !isEntry(entries[i].Text) {
			return nil, notAnEntry(r, column)
		}
	}
	return entries, nil
}

func notAnEntry(r row, column int) error {
	const want = "want an address without spaces, such as example.com or https://example.com/docs/"
	if text := r.cell(0); text == "[" || strings.HasPrefix(text, "[{") || strings.HasPrefix(text, `["`) {
		return fmt.Errorf("line %d: a JSON array; want one request a line, as `jq -c '.[]'` prints them", r.line)
	}
	if column > 0 || len(r.cells) > 1 {
		return fmt.Errorf("line %d: no URL in column %d; %s", r.line, column+1, want)
	}
	return fmt.Errorf("line %d: not a URL or a JSON request; %s, or # before a comment", r.line, want)
}

// bareHost is stricter than a request is, so that a word, a number or an
// e-mail address in a table is not taken for a site.
var bareHost = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:localhost|(?:[\pL\pM\pN_-]+\.)+\pL[\pL\pM\pN-]+\.?|\d+(?:\.\d+){3}|\[[\da-f:.]+\])(?::\d+)?$`)
})

// isEntry reports whether a cell is meant as a URL or a request. Whether it is a valid one is checked later.
func isEntry(cell string) bool {
	if strings.HasPrefix(cell, "{") {
		return true
	}
	if strings.ContainsFunc(cell, unicode.IsSpace) {
		return false
	}
	scheme, host, hasScheme := strings.Cut(cell, "://")
	if hasScheme = hasScheme && !strings.ContainsFunc(scheme, func(r rune) bool { return !unicode.IsLetter(r) }); !hasScheme {
		host = cell
	}
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	if hasScheme {
		return !strings.ContainsAny(host, separators+`"`)
	}
	return bareHost().MatchString(host)
}
