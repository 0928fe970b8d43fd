package discovery

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/links"
	"github.com/mapstage/mapstage/discovery/weburl"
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

// A page is an answer whose links are resolved, but have no ids yet.
type page struct {
	url string
	visit
	target     string // the location, if it is an http or https URL
	err        error
	setsCookie bool
	unfetched  bool

	*workspace
	// appendText appends the text of a link, by its place among the page's links.
	appendText func(dst []byte, place int) []byte
}

// A workspace is the memory that reading a page takes, used again for the next.
type workspace struct {
	body     []byte
	skimmer  links.Skimmer
	urls     []byte // the links' URLs, end to end
	outlinks []outlink
	links    []link
}

type outlink struct{ start, end, place int32 }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (p *page) release() {
	if p.workspace == nil {
		return
	}
	if cap(p.body) <= bigPageSize && cap(p.urls) <= bigPageSize {
		workspaces.Put(p.workspace)
	}
	p.workspace, p.appendText = nil, nil
}

// fetchPage requests a page and reads its links. It returns nil if ctx ended first.
func (r *run) fetchPage(ctx context.Context, url string) *page {
	request := fetch.Request{URL: url}
	earlier := r.earlierVisit(url)
	if earlier != nil {
		request.ETag, request.LastModified = earlier.etag, earlier.lastModified
	}
	for bounces := 0; ; bounces++ {
		p := &page{url: url, workspace: workspaces.Get().(*workspace)}
		p.body, p.urls, p.outlinks = p.body[:0], p.urls[:0], p.outlinks[:0]
		response, err := r.session.Get(ctx, request, func(response fetch.Response, body io.Reader) error {
			return p.download(ctx, response, body, r.bigPages)
		})
		if err != nil && ctx.Err() != nil {
			p.release()
			return nil
		}
		if earlier != nil && response.Status == http.StatusNotModified {
			r.recall(p, earlier)
			return p
		}
		exact := r.interpret(p, request.URL, response, err)
		// A redirect to the same page sets a cookie, or insists on a parameter that is ignored.
		if p.target != url || bounces == 2 || exact == request.URL && !p.setsCookie {
			return p
		}
		p.release()
		request.URL = exact
	}
}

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

// interpret fills a page from its response. It returns where the page
// redirects, with the ignored parameters still in.
func (r *run) interpret(p *page, requested string, response fetch.Response, err error) (exactTarget string) {
	p.status, p.err, p.setsCookie = response.Status, err, response.Header.Get("Set-Cookie") != ""
	switch {
	case errors.Is(err, errPageTooLarge):
		p.gap, p.problem = GapTooLarge, errPageTooLarge.Error()
	case errors.Is(err, fetch.ErrBlocked):
		p.gap = GapBlocked
	case err != nil:
		p.gap, p.problem = GapFetchFailed, clip(err.Error(), maxTextSize)
	case p.status == http.StatusNotFound || p.status == http.StatusGone:
	case p.status >= http.StatusBadRequest:
		p.gap = GapFetchFailed
	case p.status >= http.StatusMultipleChoices:
		location := response.Header.Get("Location")
		if exactTarget = redirectTarget(requested, location); exactTarget != "" {
			p.target = string(r.params.Drop([]byte(exactTarget)))
			p.location = p.target
		} else if hasScheme.MatchString(location) && !strings.HasPrefix(strings.ToLower(location), "http") {
			p.location = clip(location, maxTextSize)
		} else {
			p.gap, p.problem = GapFetchFailed, fmt.Sprintf("status %d with no usable Location", p.status)
		}
	default:
		p.validators = validatorsOf(response)
		p.noindex = saysNoindex(response.Header.Values("X-Robots-Tag"))
	}
	// A page that broke off still has the links before the break.
	if len(p.body) > 0 && p.status < http.StatusMultipleChoices {
		r.skim(p, requested, response.Header.Get("Content-Type"))
	}
	return exactTarget
}

func redirectTarget(from, location string) string {
	if target, ok := weburl.NewBase(from, nil).Append(nil, []byte(location)); ok && location != "" {
		return string(target)
	}
	return ""
}

func validatorsOf(response fetch.Response) validators {
	keep := func(name string) string {
		if value := response.Header.Get(name); len(value) <= maxTextSize {
			return value
		}
		return ""
	}
	return validators{keep("Etag"), keep("Last-Modified")}
}

// saysNoindex leaves aside values for a named crawler, such as "googlebot: noindex".
func saysNoindex(values []string) bool {
	for _, value := range values {
		for directive := range strings.SplitSeq(strings.ToLower(value), ",") {
			if directive = strings.TrimSpace(directive); directive == "noindex" || directive == "none" {
				return true
			}
		}
	}
	return false
}

func (r *run) skim(p *page, url, contentType string) {
	document := p.skimmer.Skim(p.body, contentType)
	base := weburl.NewBase(url, document.Encoding)
	if document.Base != nil {
		base = base.WithHref(document.Base)
	}
	p.title, p.scripts, p.noindex = clip(document.Title, maxTextSize), document.HasScripts, p.noindex || document.Noindex
	if canonical, ok := base.Append(nil, document.Canonical); ok && document.Canonical != nil && len(canonical) <= weburl.MaxLength {
		p.canonical = string(r.params.Drop(canonical))
	}
	for _, href := range document.Sitemaps {
		if file, ok := base.Append(nil, href); ok && len(bytes.TrimSpace(href)) > 0 && !slices.Contains(p.sitemaps, string(file)) {
			if p.sitemaps = append(p.sitemaps, string(file)); len(p.sitemaps) > maxSitemapsOnPage {
				p.gap, p.problem = GapTooLarge, "the page declares more than 1,000 sitemaps"
				break
			}
		}
	}
	if !*r.request.UseLinks {
		return
	}

	p.appendText = func(dst []byte, place int) []byte { return document.AppendText(dst, document.Links[place]) }
	for place, l := range document.Links {
		start := len(p.urls)
		urls, ok := base.Append(p.urls, l.Href)
		if !ok {
			continue
		}
		p.urls = urls[:start+min(len(r.params.Drop(urls[start:])), weburl.MaxLength+1)]
		if p.addLink(start, place); len(p.urls) > maxLinkBytes {
			p.gap, p.problem = GapTooLarge, "the page's links add up to more than 64 MiB"
			return
		}
	}
}

const (
	maxSitemapsOnPage = 1000
	// Short links under a long base would otherwise unpack to gigabytes.
	maxLinkBytes = 64 << 20
)

// addLink takes the end of urls, from start on, as a link's URL.
func (p *page) addLink(start, place int) {
	l := outlink{int32(start), int32(len(p.urls)), int32(place)}
	if len(p.outlinks) > 0 {
		// Runs of links to parts of one page are common, and share their bytes.
		if last := p.outlinks[len(p.outlinks)-1]; bytes.Equal(p.urls[last.start:last.end], p.urls[start:]) {
			l.start, l.end, p.urls = last.start, last.end, p.urls[:start]
		}
	}
	p.outlinks = append(p.outlinks, l)
}
