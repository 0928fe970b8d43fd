package discovery

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/links"
)

const (
	// MaxPageSize is the most bytes of a page, once unpacked, that are read.
	MaxPageSize = 32 << 20
	// A run downloads only a few pages above bigPageSize at a time.
	bigPageSize = 4 << 20
	maxBigPages = 2
	sniffSize   = 512
)

var prologue = regexp.MustCompile(`^\x{feff}?\s*(<\?xml[^>]*>)?`)

var errPageTooLarge = errors.New("the page is larger than 32 MiB")

// download reads a body that is HTML, and leaves any other.
func (p *page) download(ctx context.Context, response fetch.Response, body io.Reader, bigPages chan struct{}) error {
	p.body.Release()
	contentType := response.Header.Get("Content-Type")
	if contentType == "" {
		head, err := io.ReadAll(io.LimitReader(body, sniffSize))
		if err != nil {
			return err
		}
		// What follows a byte order mark or an XML declaration may be a page all the same.
		contentType, body = http.DetectContentType(prologue.ReplaceAll(head, nil)), io.MultiReader(bytes.NewReader(head), body)
	}
	if !links.IsHTML(contentType) {
		return nil
	}
	// A wrong length, or that of a packed body, only makes this a poor guess.
	length, _ := strconv.Atoi(response.Header.Get("Content-Length"))
	if length < bigPageSize {
		p.body.Grow(length + 1)
		if more, err := p.readUpTo(body, bigPageSize); !more {
			return err
		}
	}
	select {
	case bigPages <- struct{}{}:
		defer func() { <-bigPages }()
	case <-ctx.Done():
		return ctx.Err()
	}
	p.body.Grow(min(length, MaxPageSize) - len(p.body.Bytes))
	more, err := p.readUpTo(body, MaxPageSize)
	if !more {
		return err
	}
	if _, err := io.ReadFull(body, make([]byte, 1)); errors.Is(err, io.EOF) {
		return nil
	}
	p.body.Release()
	return errPageTooLarge
}

// readUpTo reads until the body ends or size bytes are there.
func (p *page) readUpTo(body io.Reader, size int) (more bool, err error) {
	for len(p.body.Bytes) < size && err == nil {
		p.body.Grow(1)
		var n int
		n, err = body.Read(p.body.Bytes[len(p.body.Bytes):cap(p.body.Bytes)])
		p.body.Bytes = p.body.Bytes[:len(p.body.Bytes)+n]
	}
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil, err
}
