package discovery

import (
	"bytes"
	"slices"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// skim reads a page's body, and resolves its links.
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
