package sitemap

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// maxPreamble is how many bytes of text may come before the first address or tag.
const maxPreamble = 1 << 20

var (
	documentStart = regexp.MustCompile(`(?i)<(\?xml|(\w+:)?(urlset|sitemapindex|rss|feed|rdf)\b)`)
	// aside is a comment, or PHP's warning in HTML, and may stand above a list too.
	aside     = regexp.MustCompile(`^(<!--[^<]*-->|(<b>.*)?<br />)\s*$`)
	jsonStart = regexp.MustCompile(`^(\{|\[\s*($|["\[\]{]))`)
)

// readLines reads a plain list of addresses. If markup comes before any
// address, it leaves the window at that line and returns true.
func readLines(w *window, out *output) (isMarkup bool) {
	l := list{out: out}
	for !out.stopped {
		w.data = trimLeft(w.data)
		end := lineEnd(w.data)
		isWhole := end < len(w.data) || errors.Is(w.err, io.EOF)
		line := w.data[:end]
		switch {
		case out.format == "" && isXML(line):
			return true
		case !isWhole && w.err == nil && !w.isStuck():
			w.fill()
			continue
		case len(line) == 0 || !isWhole && w.err != nil:
			if out.format != "" && l.unclear != nil {
				out.note(l.unclear)
			}
			return false
		}
		l.readLine(line)
		w.data = w.data[end:]
	}
	return false
}

// lineEnd returns the index of the first CR or LF, or len(data).
func lineEnd(data []byte) int {
	// Short steps keep a file that has only one of the two linear.
	const step = 256
	for at := 0; at < len(data); at += step {
		part := data[at:min(at+step, len(data))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return at + cr
		}
		if lf >= 0 {
			return at + lf
		}
	}
	return len(data)
}

// isXML reports whether a line opens an XML or HTML document, maybe after a
// script's warning.
func isXML(line []byte) bool {
	first := bytes.IndexByte(line, '<')
	if first == 0 && (len(line) > headSize || !aside.Match(line)) {
		return true
	}
	if first < 0 || line[0] == '#' || isAbsolute(line) || jsonStart.Match(line) {
		return false
	}
	return documentStart.Match(line[first:min(first+headSize, len(line))])
}

// list reads the lines of a text sitemap. Titles and comments are skipped.
type list struct {
	out      *output
	preamble int   // bytes so far, until one held an address
	unclear  error // a line that may have been meant as an address
}

func (l *list) readLine(line []byte) {
	cell := firstCell(trim(line))
	switch {
	case l.out.format == "" && l.isSomethingElse(line):
		l.out.stop(ErrNotSitemap)
	case len(cell) > maxValue:
		if isAbsolute(cell) || l.out.format != "" {
			l.out.note(errLongValue)
		}
	case isAbsolute(cell) || isPath(cell):
		l.out.format = Text
		for len(cell) > 0 {
			var address []byte
			address, cell = cutAddress(cell)
			l.out.emit(Entry{Loc: tidy(address)})
		}
	case l.unclear == nil && lacksScheme(cell):
		l.unclear = fmt.Errorf("the line %.80q lacks http:// or https://", cell)
	}
}

// isSomethingElse judges each line until one holds an address.
func (l *list) isSomethingElse(line []byte) bool {
	isJSON := l.preamble == 0 && jsonStart.Match(line)
	isTooLate := l.preamble > maxPreamble
	l.preamble += len(line)
	isBinary := !isAbsolute(line) && bytes.ContainsFunc(line, func(r rune) bool { return r < '\t' })
	return isJSON || isTooLate || isBinary
}

// firstCell drops the quotes and further columns that a spreadsheet adds.
func firstCell(line []byte) []byte {
	if quoted, found := bytes.CutPrefix(line, []byte(`"`)); found {
		cell, _, _ := bytes.Cut(quoted, []byte(`"`))
		return trim(cell)
	}
	return line
}

// cutAddress cuts off the first address of a line. A space ends it only before
// another address or a comment, since paths are written with spaces too.
func cutAddress(line []byte) (address, rest []byte) {
	if bytes.IndexByte(line, ' ') < 0 && bytes.IndexByte(line, '\t') < 0 {
		return line, nil
	}
	for i, c := range line {
		if c != ' ' && c != '\t' {
			continue
		}
		switch after := line[i+1:]; {
		case isAbsolute(after):
			return line[:i], after
		case c == '\t' || bytes.HasPrefix(after, []byte("#")):
			return line[:i], nil
		}
	}
	return line, nil
}

func isAbsolute(text []byte) bool {
	return hasPrefixFold(text, "https://") || hasPrefixFold(text, "http://")
}

// isPath reports whether text starts at a site's root, and is neither a
// sentence nor a comment in a script.
func isPath(text []byte) bool {
	return len(text) > 0 && text[0] == '/' && !bytes.ContainsAny(text, " \t*") && !bytes.HasPrefix(text, []byte("//"))
}

// lacksScheme reports whether text is like "example.com/a" or "www.example.com".
func lacksScheme(text []byte) bool {
	host, _, hasPath := bytes.Cut(text, []byte("/"))
	return (hasPath || hasPrefixFold(host, "www.")) && bytes.IndexByte(host, '.') > 0 && !bytes.ContainsAny(host, " \t#:<")
}

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
}
