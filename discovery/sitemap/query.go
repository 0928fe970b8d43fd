package sitemap

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/antchfx/xmlquery"
)

// maxQueried is how many entries an index or feed may have, five times what
// the sitemap protocol allows. An entry with many links counts as several.
const maxQueried = 250_000

// maxBase is the longest xml:base that is applied: it is copied for each entry.
const maxBase = 2 << 10

var errManyEntries = fmt.Errorf("%w: an index or feed has over %d entries", ErrTooLarge, maxQueried)

// feedAddress says where an item's address is, best first.
var feedAddress = []string{
	"link[not(@href)]",
	"link[not(@rel) or @rel='alternate'][not(@type) or contains(@type, 'html')]",
	"link[not(@rel) or @rel='alternate']",
	// Feeds deny that a guid is a permalink when it may change, yet a web
	// address there is still the item's page.
	"guid[starts-with(., 'http://') or starts-with(., 'https://')]",
	"guid[starts-with(., '/')][not(@ispermalink='false')]",
}

const feedAlternates = "link[@hreflang][not(@rel) or @rel='alternate']"

var nodeNames = [...]string{
	locTag: "loc", lastmodTag: "updated", changefreqTag: "changefreq", priorityTag: "priority",
	linkTag: "link", guidTag: "guid", updatedTag: "updated", publishedTag: "published", ownText: "text",
}

// querier reads the entries of indexes and feeds with XPath. Each gets a tree
// of its own: xmlquery's parser would stop at the first slip in a file, and
// hold any amount of it in memory.
type querier struct {
	feedBase string // the root's xml:base
	count    int
}

func (q *querier) emit(e *entry, out *output) {
	if q.count += 1 + len(e.fields)/4; q.count > maxQueried {
		out.stop(errManyEntries)
		return
	}
	tree := treeOf(e)
	if e.tag == itemTag {
		q.emitItem(tree, string(e.base), out)
		return
	}
	lastmod := dateOf(tree)
	for _, loc := range xmlquery.Find(tree, "loc") {
		address := loc.InnerText()
		out.emit(Entry{
			Loc:     []byte(address),
			Lastmod: lastmod,
			// A <url> in an index is a slip for <sitemap>, or else a page.
			IsSitemap: e.tag == sitemapTag || isNamedLikeSitemap(address),
		})
	}
}

func isNamedLikeSitemap(address string) bool {
	address, _, _ = strings.Cut(strings.ToLower(address), "?")
	switch path.Ext(address) {
	case ".xml", ".gz":
		return true
	case ".txt", ".php", ".aspx", ".ashx":
		return strings.Contains(path.Base(address), "sitemap")
	}
	return false
}

func (q *querier) emitItem(item *xmlquery.Node, itemBase string, out *output) {
	addressOf := func(link *xmlquery.Node) []byte {
		address := cmp.Or(link.SelectAttr("href"), link.InnerText())
		return tidy([]byte(resolve(address, link.SelectAttr("xml:base"), itemBase, q.feedBase)))
	}
	page := findFirst(item, feedAddress...)
	if page == nil {
		return
	}
	out.emit(Entry{Loc: addressOf(page), Lastmod: dateOf(item)})
	if page.SelectAttr("href") == "" {
		return
	}
	for _, link := range xmlquery.Find(item, feedAlternates) {
		if link != page {
			out.emit(Entry{Loc: addressOf(link), IsAlternate: true})
		}
	}
}

// treeOf returns an element with a child for each field that is not empty.
func treeOf(e *entry) *xmlquery.Node {
	tree := &xmlquery.Node{Type: xmlquery.ElementNode, Data: "entry"}
	for _, f := range e.fields {
		if len(f.text) == 0 && len(f.attrs[hrefAttr]) == 0 {
			continue
		}
		node := &xmlquery.Node{Type: xmlquery.ElementNode, Data: nodeNames[f.tag]}
		for i, value := range f.attrs {
			switch {
			case len(value) == 0:
			case i == hrefAttr || i == baseAttr:
				xmlquery.AddAttr(node, attributeNames[i], string(value))
			default:
				xmlquery.AddAttr(node, attributeNames[i], strings.ToLower(string(value)))
			}
		}
		xmlquery.AddChild(node, &xmlquery.Node{Type: xmlquery.TextNode, Data: string(f.text)})
		xmlquery.AddChild(tree, node)
	}
	return tree
}

func findFirst(tree *xmlquery.Node, queries ...string) *xmlquery.Node {
	for _, query := range queries {
		if node := xmlquery.FindOne(tree, query); node != nil {
			return node
		}
	}
	return nil
}

func dateOf(tree *xmlquery.Node) []byte {
	if date := findFirst(tree, "updated", "published"); date != nil {
		return []byte(date.InnerText())
	}
	return nil
}

// resolve applies xml:base values, innermost first, until address is absolute.
func resolve(address string, bases ...string) string {
	for _, base := range bases {
		if base == "" || len(base) > maxBase || isAbsolute([]byte(address)) {
			continue
		}
		baseURL, err := url.Parse(base)
		if err != nil {
			continue
		}
		if !baseURL.IsAbs() && !strings.HasPrefix(base, "/") && !strings.HasPrefix(address, "/") {
			// net/url would put a slash before two relative paths.
			address = base[:strings.LastIndexByte(base, '/')+1] + address
		} else if resolved, err := baseURL.Parse(address); err == nil {
			address = resolved.String()
		}
	}
	return address
}
