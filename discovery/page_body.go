package discovery

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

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

var errPageTooLarge = errors.New("the page is larger than 32 MiB")

// download reads a body that is HTML, and leaves any other.
func (p *page) download(ctx context.Context, response fetch.Response, body io.Reader, bigPages chan struct{}) error {
	p.body = p.body[:0]
	contentType := response.Header.Get("Content-Type")
	if contentType == "" {
		head, err := io.ReadAll(io.LimitReader(body, sniffSize))
		if err != nil {
			return err
		}
		contentType, body = http.DetectContentType(head), io.MultiReader(bytes.NewReader(head), body)
	}
	if !links.IsHTML(contentType) {
		return nil
	}
	if more, err := p.readUpTo(body, bigPageSize); !more {
		return err
	}
	select {
	case bigPages <- struct{}{}:
		defer func() { <-bigPages }()
	case <-ctx.Done():
		return ctx.Err()
	}
	more, err := p.readUpTo(body, MaxPageSize+1)
	if more || len(p.body) > MaxPageSize {
		p.body = nil
		return errPageTooLarge
	}
	return err
}

// readUpTo reads until the body ends or size bytes are there. Unlike a
// bytes.Buffer, it never takes more memory than that.
func (p *page) readUpTo(body io.Reader, size int) (more bool, err error) {
	for len(p.body) < size && err == nil {
		if len(p.body) == cap(p.body) {
			p.body = append(make([]byte, 0, min(max(2*cap(p.body), 64<<10), size)), p.body...)
		}
		var n int
		n, err = body.Read(p.body[len(p.body):cap(p.body)])
		p.body = p.body[:len(p.body)+n]
	}
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil, err
}
