package discovery

import (
	"bytes"
	"slices"

	"github.com/mapstage/mapstage/discovery/links"
	"github.com/mapstage/mapstage/discovery/weburl"
)

const (
	maxSitemapsOnPage = 1000
	// Short links under a long base would otherwise unpack to gigabytes.
	maxLinkBytes = 64 << 20
)

// skim reads a page's body, and resolves its links.
func (r *run) skim(p *page, url, contentType string) {
	p.borrowWorkspace()
	document := p.skimmer.Skim(p.body.Bytes, contentType)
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
	r.resolveLinks(p, base, document.Links)
}

func (r *run) resolveLinks(p *page, base *weburl.Base, found []links.Link) {
	p.outlinks = slices.Grow(p.outlinks, len(found))
	var last outlink
	var lastHref []byte
	for place, l := range found {
		// Runs of links to parts of one page are common, and are resolved once.
		href := l.Href
		if fragment := bytes.IndexByte(href, '#'); fragment >= 0 {
			href = href[:fragment+1]
		}
		if place == 0 || !bytes.Equal(href, lastHref) {
			p.urls.Grow(weburl.MaxLength)
			start := len(p.urls.Bytes)
			if urls, ok := base.Append(p.urls.Bytes, href); ok {
				p.urls.Bytes = urls[:start+min(len(r.params.Drop(urls[start:])), weburl.MaxLength+1)]
			}
			last, lastHref = outlink{start: int32(start), end: int32(len(p.urls.Bytes))}, href
		}
		if last.end > maxLinkBytes {
			p.gap, p.problem = GapTooLarge, "the page's links add up to more than 64 MiB"
			return
		}
		if last.end > last.start {
			p.outlinks = append(p.outlinks, outlink{last.start, last.end, int32(place)})
		}
	}
}
