// Package links finds the links of an HTML or XHTML page, as a browser without
// scripts parses it.
//
// It builds no tree. It skims to the few tags that matter, stepping over
// comments, raw text and quoted values, and decodes only what it hands out.
// Encodings and character references are left to golang.org/x/net/html, and
// the tests hold the whole package to that library's parser.
//
// Links inside <template> count, but its base, title and metadata do not. Where
// SVG or MathML is so misnested that only a tree could tell where it ends, the
// skimmer takes the likelier reading.
package links

import (
	"strings"

	"golang.org/x/text/encoding"
)

// A Page is what a mapper needs to know of a page. Its addresses are UTF-8,
// with character references decoded, and are not resolved.
type Page struct {
	// Title has its white space collapsed.
	Title string
	// Encoding is the one in which the queries of links are sent; nil means UTF-8.
	Encoding encoding.Encoding
	// Base is the first <base href>, or nil.
	Base []byte
	// Links are in the order of the source, and may repeat.
	Links []Link
	// Canonical is the first <link rel=canonical>, or nil. It is also in Links.
	Canonical []byte
	// Sitemaps are from <link rel=sitemap>. They are not in Links.
	Sitemaps [][]byte
	// Noindex is set by <meta name=robots>.
	Noindex bool
	// HasScripts does not count blocks of data, such as JSON-LD.
	HasScripts bool

	source  []byte
	xhtml   bool
	decoder decoder
}

// A Link is an address from <a>, <area>, <frame>, <iframe>, <meta> refresh, or
// <link> with rel canonical, next, prev, or alternate with hreflang.
type Link struct {
	Href []byte

	// The source from an <a> to the next, or an area's own tag. Empty if it can have no text.
	start, end int32
	isArea     bool
}

// IsHTML reports whether a Content-Type is that of HTML or XHTML.
func IsHTML(contentType string) bool {
	return hasType(contentType, "text/html") || isXHTML(contentType)
}

func isXHTML(contentType string) bool {
	return hasType(contentType, "application/xhtml+xml")
}

// hasType forgives what mime.ParseMediaType does not: broken parameters, and a
// header that was sent twice.
func hasType(contentType, mediaType string) bool {
	contentType = strings.TrimSpace(contentType)
	if end := strings.IndexAny(contentType, ";, \t"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.EqualFold(contentType, mediaType)
}
