package discovery

import (
	"bytes"
	"hash/maphash"
	"math/bits"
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

	r.resolveLinks(p, base, document)
}

// resolveLinks does all that a link needs before the run's lock is taken. Most
// of a page's links lead where an earlier one did, and cost only a look-up.
func (r *run) resolveLinks(p *page, base *weburl.Base, document *links.Page) {
	// A table of open addressing, from an href to the first outlink with it, plus one.
	size := 2 << bits.Len(uint(len(document.Links)))
	p.seen = append(p.seen[:0], make([]int32, size)...)
	p.hrefs = p.hrefs[:0]
	for _, l := range document.Links {
		href := withoutFragment(l.Href)
		slot := int(maphash.Bytes(hashSeed, href)) & (size - 1)
		for p.seen[slot] != 0 && !bytes.Equal(p.hrefs[p.seen[slot]-1], href) {
			slot = (slot + 1) & (size - 1)
		}
		if p.seen[slot] == 0 {
			p.hrefs, p.outlinks = append(p.hrefs, href), append(p.outlinks, outlink{url: r.appendURL(p, base, href)})
			p.seen[slot] = int32(len(p.outlinks))
		}
		if len(p.found.Bytes) > maxLinkBytes {
			p.gap, p.problem = GapTooLarge, "the page's links add up to more than 64 MiB"
			return
		}
		if out := &p.outlinks[p.seen[slot]-1]; !out.url.empty() && (out.text.empty() || r.filter.search != "" && !out.matches) {
			r.offerText(p, out, document.AppendText(p.text[:0], l))
		}
	}
}

// withoutFragment keeps a "#" after white space, which at the end would be trimmed.
func withoutFragment(href []byte) []byte {
	switch mark := bytes.IndexByte(href, '#'); {
	case mark < 0:
		return href
	case mark > 0 && href[mark-1] <= ' ':
		return href[:mark+1]
	default:
		return href[:mark]
	}
}

func (r *run) appendURL(p *page, base *weburl.Base, href []byte) span {
	p.found.Grow(weburl.MaxLength)
	start := len(p.found.Bytes)
	if found, ok := base.Append(p.found.Bytes, href); ok {
		p.found.Bytes = found[:start+min(len(r.params.Drop(found[start:])), weburl.MaxLength+1)]
	}
	return span{int32(start), int32(len(p.found.Bytes))}
}

// offerText gives a link the first text that it has, or one that the search
// matches. That one is kept whole, so that it still matches when a 304 recalls it.
func (r *run) offerText(p *page, out *outlink, text []byte) {
	p.text = text
	if out.matches = r.filter.search != "" && r.filter.matches(string(text)); out.matches {
		out.text = p.add(text)
	} else if out.text.empty() {
		out.text = p.add(text[:min(len(text), maxTextSize)])
	}
}

func (p *page) add(text []byte) span {
	p.found.Grow(len(text))
	p.found.Bytes = append(p.found.Bytes, text...)
	return span{int32(len(p.found.Bytes) - len(text)), int32(len(p.found.Bytes))}
}
