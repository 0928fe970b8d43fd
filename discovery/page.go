package discovery

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/internal/bulk"
	"github.com/mapstage/mapstage/discovery/links"
	"github.com/mapstage/mapstage/discovery/weburl"
)

// A page is an answer whose links are resolved, but have no ids yet.
type page struct {
	url string
	visit
	target    string // the location, if it is an http or https URL
	err       error
	unfetched bool

	body       bulk.Buffer
	found      bulk.Buffer // the links' URLs and texts, end to end
	*workspace             // nil for a page with no links to read
}

// A workspace is the lists that reading a page's links takes. A page holds one
// only once it has arrived, so that a few serve a whole run.
type workspace struct {
	skimmer  links.Skimmer
	outlinks []outlink
	hrefs    [][]byte // of each outlink
	seen     []int32
	text     []byte
	links    []link
}

type outlink struct {
	url, text span // the URL is empty if the link leads to no web page
	matches   bool // the search is in its text
}

// A span is a part of page.found.
type span struct{ start, end int32 }

func (s span) empty() bool { return s.start == s.end }

func (p *page) bytes(s span) []byte { return p.found.Bytes[s.start:s.end] }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (p *page) borrowWorkspace() {
	p.workspace = workspaces.Get().(*workspace)
	p.outlinks = p.outlinks[:0]
}

func (p *page) release() {
	if p.workspace != nil {
		workspaces.Put(p.workspace)
	}
	p.body.Release()
	p.found.Release()
	p.workspace = nil
}

// fetchPage requests a page of an origin and reads its links. It returns nil
// if the run was halted first.
func (r *run) fetchPage(o *origin, request fetch.Request) *page {
	ctx, url, setsCookie := r.ctx, request.URL, false
	earlier := r.earlierVisit(url)
	if earlier != nil {
		request.ETag, request.LastModified = earlier.etag, earlier.lastModified
	}
	for bounces := 0; ; bounces++ {
		p := &page{url: url}
		response, err := r.session.Get(ctx, request, func(response fetch.Response, body io.Reader) error {
			return p.download(ctx, response, body, r.bigPages)
		})
		if err != nil && ctx.Err() != nil {
			p.release()
			return nil
		}
		setsCookie = setsCookie || response.Header.Get("Set-Cookie") != ""
		if earlier != nil && response.Status == http.StatusNotModified {
			r.recall(p, earlier)
			return p
		}
		p.setsCookie = setsCookie
		exact := r.interpret(p, request.URL, response, err)
		// A redirect to the same page sets a cookie, or insists on a parameter that is ignored.
		if p.target != url || bounces == 2 || exact == request.URL && !setsCookie {
			return p
		}
		if _, path := weburl.Split(exact); !o.rules.Allows(path) {
			return p
		}
		p.release()
		request.URL = exact
	}
}

// interpret fills a page from its response. It returns where the page
// redirects, with the ignored parameters still in.
func (r *run) interpret(p *page, requested string, response fetch.Response, err error) (exactTarget string) {
	p.status, p.err = response.Status, err
	switch {
	case errors.Is(err, errPageTooLarge):
		p.gap, p.problem = GapTooLarge, errPageTooLarge.Error()
	case errors.Is(err, fetch.ErrBlocked):
		p.gap = GapBlocked
	case err != nil:
		p.gap, p.problem = GapFetchFailed, clip(err.Error(), maxTextSize)
	case isAbsent(p.status):
	case p.status >= http.StatusBadRequest:
		p.gap = GapFetchFailed
	case p.status >= http.StatusMultipleChoices:
		location := response.Header.Get("Location")
		if exactTarget = weburl.Redirect(requested, location); exactTarget != "" {
			p.target = string(r.params.Drop([]byte(exactTarget)))
			p.location = p.target
		} else if hasScheme.MatchString(location) && !strings.HasPrefix(strings.ToLower(location), "http") {
			p.location = clip(credentials.ReplaceAllString(location, "//"), maxTextSize)
		} else {
			p.gap, p.problem = GapFetchFailed, fmt.Sprintf("status %d with no usable Location", p.status)
		}
	default:
		p.validators = validatorsOf(response)
		p.noindex = saysNoindex(response.Header.Values("X-Robots-Tag"))
	}
	// A page that broke off still has the links before the break.
	if len(p.body.Bytes) > 0 && p.status < http.StatusMultipleChoices {
		r.skim(p, requested, response.Header.Get("Content-Type"))
	}
	return exactTarget
}

var credentials = regexp.MustCompile(`//[^/?#]*@`)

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
