package document

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/segmentio/encoding/json"
)

// List reads a plain list, and gives each line as a JSON string. Blank lines
// and # comments are not rows, nor is a header such as "URL" or a title above it.
// If the header names several columns, the rows are those of a table.
func List(text *bufio.Reader) (rows []string, err error) {
	start, _ := text.Peek(64 << 10) // a shorter file is fine, and the reading below meets any other error again
	if offset, separator := findHeader(string(start)); separator != 0 {
		_, _ = text.Discard(offset) // these bytes are in the buffer
		return table(text, separator)
	}
	var quoted []byte
	inHead := true // above the first URL
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, MaxLine)
	for lines.Scan() {
		// A lone CR ends a line in files from old Mac programs.
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			line = unquote(strings.TrimSpace(line))
			if inHead && strings.HasPrefix(line, "{") {
				return nil, errors.New("other text stands before the JSON: delete it, and save the map without the messages from stderr")
			}
			inHead = inHead && (strings.HasPrefix(line, "#") || !strings.Contains(line, "://"))
			switch {
			case line == "" || line[0] == '#':
			case inHead && urlHeading.MatchString(line):
				rows = rows[:0]
			case strings.Contains(line, "\t"):
				// The next cell would pass for a part of the URL.
				return nil, errors.New("the file has several columns and no header: head the right one \"url\"")
			default:
				quoted = json.AppendEscape(quoted[:0], line, 0)
				if rows, err = addRow(rows, string(quoted)); err != nil {
					return nil, err
				}
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("a line is longer than the limit of %d MiB, so the file is not a list of URLs", MaxLine>>20)
	}
	return rows, lines.Err()
}

// unquote takes off the quotes that a spreadsheet puts around a cell.
func unquote(line string) string {
	if len(line) < 2 || line[0] != '"' || line[len(line)-1] != '"' {
		return line
	}
	return strings.ReplaceAll(line[1:len(line)-1], `""`, `"`)
}
