package sitemap

import "bytes"

// tag is the meaning of an element's name, whatever its prefix and case.
type tag uint8

const (
	otherTag tag = iota
	htmlTag
	// Roots.
	urlsetTag
	indexTag
	rssTag
	atomTag
	// Entries.
	urlTag
	sitemapTag
	itemTag
	// Their fields.
	locTag
	lastmodTag
	changefreqTag
	priorityTag
	linkTag
	guidTag
	updatedTag
	publishedTag
	ownText // not an element: the text with which an entry starts
)

var rootFormats = [...]Format{urlsetTag: URLSet, indexTag: Index, rssTag: RSS, atomTag: Atom}

func (t tag) isRoot() bool  { return urlsetTag <= t && t <= atomTag }
func (t tag) isEntry() bool { return urlTag <= t && t <= itemTag }
func (t tag) isField() bool { return t >= locTag }

func tagOf(local []byte) tag {
	switch string(local) {
	case "html", "head", "body", "svg":
		return htmlTag
	case "urlset":
		return urlsetTag
	case "sitemapindex":
		return indexTag
	case "rss", "rdf":
		return rssTag
	case "feed":
		return atomTag
	case "url":
		return urlTag
	case "sitemap":
		return sitemapTag
	case "item", "entry":
		return itemTag
	case "loc":
		return locTag
	case "lastmod":
		return lastmodTag
	case "changefreq":
		return changefreqTag
	case "priority":
		return priorityTag
	case "link":
		return linkTag
	case "guid":
		return guidTag
	case "updated", "modified":
		return updatedTag
	case "pubdate", "published", "date":
		return publishedTag
	}
	return otherTag
}

// name is an element's name in lower case.
type name struct {
	whole, prefix []byte
	tag           tag
}

func (n *name) set(written []byte) {
	n.whole = n.whole[:0]
	local := 0
	for i, c := range written {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		} else if c == ':' {
			local = i + 1
		}
		n.whole = append(n.whole, c)
	}
	n.prefix, n.tag = n.whole[:local], tagOf(n.whole[local:])
}

// The attributes that matter, by their place in attributes.
const (
	hrefAttr = iota
	relAttr
	hreflangAttr
	typeAttr
	permalinkAttr
	baseAttr
)

var attributeNames = [...]string{"href", "rel", "hreflang", "type", "ispermalink", "xml:base"}

// attributes holds the values, without their quotes, of one element.
type attributes [len(attributeNames)][]byte

func (a *attributes) set(name, value []byte) {
	for i, known := range attributeNames {
		if len(name) != len(known) || !hasPrefixFold(name, known) || a[i] != nil {
			continue
		}
		if len(value) > 0 && (value[0] == '"' || value[0] == '\'') {
			value = bytes.TrimSuffix(value[1:], value[:1])
		}
		a[i] = value
	}
}
