package sitelist

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	separators = "\t;,|"
	// sampleSize is the number of lines that decide whether a list is a table.
	sampleSize = 100
)

// split cuts the text into rows, leaving out the blank ones and the comments.
func split(text string) ([]row, error) {
	var lines []row
	var sample []string
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" || isComment(line) {
			continue
		}
		if len(sample) < sampleSize {
			sample = append(sample, line)
		}
		lines = append(lines, row{number, []string{unquote(line)}})
	}
	separator, sure := findSeparator(sample)
	switch {
	case separator == 0:
		return slices.DeleteFunc(lines, func(r row) bool { return strings.Trim(r.cells[0], separators) == "" }), nil
	case !sure:
		return nil, fmt.Errorf(`line %d: %q may be part of the URL or begin another column; add a header line: "url" or "url%cname"`,
			lines[0].line, separator, separator)
	}
	rows, err := records(text, separator, false)
	if errors.Is(err, csv.ErrBareQuote) {
		// Only now, because lazy quoting lets an unclosed quote swallow the lines after it.
		return records(text, separator, true)
	}
	return rows, err
}

// isComment also covers the fence around a list that was pasted from Markdown.
func isComment(line string) bool {
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "// ") || strings.HasPrefix(line, "```")
}

func unquote(line string) string {
	if len(line) >= 2 && line[0] == '"' && line[len(line)-1] == '"' {
		return strings.TrimSpace(strings.ReplaceAll(line[1:len(line)-1], `""`, `"`))
	}
	return line
}

// findSeparator returns what divides the columns, or 0 for a plain list. URLs
// may hold separators too, so it takes a header, or one on every line of sites.
// It is not sure if each of those lines could also be a single URL.
func findSeparator(sample []string) (found rune, sure bool) {
	if slices.ContainsFunc(sample, func(line string) bool { return line[0] == '{' }) {
		return 0, true
	}
	best := 0
	for _, separator := range separators {
		sites, divided, evident := 0, 0, 0
		for _, line := range sample {
			rows, _ := records(line, separator, true)
			if len(rows) == 0 {
				continue
			}
			cells := rows[0].cells
			if sites == 0 && len(cells) > 1 && slices.ContainsFunc(cells, namesSites) && !isEntry(line) {
				return separator, true
			}
			if !slices.ContainsFunc(cells, isEntry) {
				continue
			}
			sites++
			if len(cells) > 1 {
				divided++
				if !isEntry(line) || strings.HasSuffix(cells[0], "/") || cells[len(cells)-1] == "" {
					evident++
				}
			}
		}
		switch {
		case divided < sites:
		case evident > best:
			found, best = separator, evident
		case found == 0 && divided > 1 && divided == len(sample):
			found = separator
		}
	}
	return found, best > 0
}

func records(text string, separator rune, lazyQuotes bool) ([]row, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = separator, '#', -1
	reader.LazyQuotes, reader.TrimLeadingSpace = lazyQuotes, separator != '\t'
	var rows []row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", bad.StartLine, bad.Err)
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if filled(cells) > 1 || filled(cells) == 1 && !isComment(cells[0]) {
			line, _ := reader.FieldPos(0)
			rows = append(rows, row{line, cells})
		}
	}
}

func filled(cells []string) int {
	n := 0
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}
