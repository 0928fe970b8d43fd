// Package document splits a saved file into its rows and the rest, without
// knowing what either means. It streams, checks the syntax and enforces the
// limits, and keeps each row as the text that was saved.
package document

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits.
const (
	MaxSize = 4 << 30
	MaxRows = 20_000_000
	// MaxLine bounds a line of a plain list.
	MaxLine = 1 << 20
	// MaxNesting is the JSON decoder's own limit.
	MaxNesting = 10_000
)

var (
	errTooLarge    = fmt.Errorf("the file is larger than the limit of %d GiB: map the site in parts with --path-prefix", MaxSize>>30)
	errTooManyRows = fmt.Errorf("the file has more than the limit of %d rows: map the site in parts with --path-prefix", MaxRows)
)

// Text returns r as UTF-8, whichever byte order mark it starts with.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Open returns the text of r, and its first byte that is not white space, or 0 if there is none.
func Open(r io.Reader) (text *bufio.Reader, first byte, err error) {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
			return nil, 0, errTooLarge
		}
	}
	text = bufio.NewReaderSize(Text(bufio.NewReaderSize(&bounded{r: r}, 256<<10)), MaxLine)
	for n := 1; ; n++ {
		start, err := text.Peek(n)
		switch {
		case errors.Is(err, io.EOF):
			return text, 0, nil
		case errors.Is(err, bufio.ErrBufferFull):
			return nil, 0, errors.New("the file starts with nothing but white space")
		case err != nil:
			return nil, 0, err
		}
		if first = start[n-1]; first != ' ' && first != '\t' && first != '\r' && first != '\n' {
			return text, first, nil
		}
	}
}

func addRow(rows []string, row string) ([]string, error) {
	if len(rows) == MaxRows {
		return nil, errTooManyRows
	}
	if len(rows) == cap(rows) {
		rows = slices.Grow(rows, len(rows)) // append's smaller steps leave four times the list as garbage
	}
	return append(rows, row), nil
}

// bounded fails once more than MaxSize bytes have been read.
type bounded struct {
	r    io.Reader
	size int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.size += int64(n); b.size > MaxSize {
		return 0, errTooLarge
	}
	return n, err
}
