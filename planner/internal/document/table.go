package document

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"
)

var urlHeading = regexp.MustCompile(`(?i)^[" ]*(urls?|links?|address|loc)[" ]*$`)

// findHeader looks above the first URL for a line that names a column of URLs
// among others. It returns the offset of that line and its separator, or 0 and 0.
func findHeader(start string) (offset int, separator rune) {
	for line := range strings.Lines(start) {
		if strings.Contains(line, "://") {
			break
		}
		for _, separator := range "\t;," {
			cells := strings.Split(strings.TrimRight(line, "\r\n"), string(separator))
			if len(cells) > 1 && slices.ContainsFunc(cells, urlHeading.MatchString) {
				return offset, separator
			}
		}
		offset += len(line)
	}
	return 0, 0
}

// table gives each line below the header as a JSON object, with the headings as
// its names. So a status column, as in mapstage's own CSV, is read as a status.
func table(text io.Reader, separator rune) ([]string, error) {
	lines := csv.NewReader(text)
	lines.Comma, lines.FieldsPerRecord = separator, -1
	names, err := lines.Read()
	if err != nil {
		return nil, fmt.Errorf("the file is not valid CSV: %w", err)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "url") }) {
		names[max(slices.IndexFunc(names, urlHeading.MatchString), 0)] = "url"
	}
	lines.ReuseRecord = true
	var rows []string
	var object []byte
	for {
		cells, err := lines.Read()
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return nil, fmt.Errorf("the file is not valid CSV: %w", err)
		case len(cells) > len(names) && strings.Join(cells[len(names):], "") != "":
			return nil, fmt.Errorf("row %d has more cells than the header: put quotes around a cell that holds %q", len(rows)+1, separator)
		}
		object = object[:0]
		for i, cell := range cells {
			if cell = strings.TrimSpace(cell); cell != "" {
				object = json.AppendEscape(append(object, ','), strings.TrimSpace(names[i]), 0)
				object = json.AppendEscape(append(object, ':'), cell, 0)
			}
		}
		if len(object) == 0 {
			continue
		}
		if rows, err = addRow(rows, "{"+string(object[1:])+"}"); err != nil {
			return nil, err
		}
	}
}
