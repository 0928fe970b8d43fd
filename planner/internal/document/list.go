package document

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const heading = `(urls?|links?|address|loc)`

var (
	listHeader  = regexp.MustCompile(`(?i)^` + heading + `$`)
	tableHeader = regexp.MustCompile(`(?i)(^|[,;\t])[" ]*` + heading + `[" ]*($|[,;\t])`)
)

// List reads a plain list, and gives each line as a JSON string. Blank lines
// and # comments are not rows, nor is a header such as "URL" or a title above it.
func List(text io.Reader) ([]string, error) {
	var rows []string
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
			case inHead && listHeader.MatchString(line):
				rows = rows[:0]
			case inHead && tableHeader.MatchString(line), strings.Contains(line, "\t"):
				// The next cell would pass for a part of the URL.
				return nil, errors.New("the file is a table with several columns: save the column of URLs alone, or use the map's JSON")
			case len(rows) == MaxRows:
				return nil, errTooManyRows
			default:
				quoted, _ = jsontext.AppendQuote(quoted[:0], line) // fails only for invalid UTF-8
				rows = append(rows, string(quoted))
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
