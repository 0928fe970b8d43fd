package links_test

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/mapstage/mapstage/discovery/links"
)

// This file reads a page the slow way, from the tree that html.Parse builds.

// findings are lists, because repairing a tree can copy and reorder elements.
type findings struct {
	links, sitemaps, canonicals, bases, titles []string
	noindex, hasScripts                        bool
	texts                                      []string // of anchors and areas
}

func parse(body []byte, contentType string) (*html.Node, error) {
	enc, name, _ := charset.DetermineEncoding(body, contentType)
	if name == "utf-8" {
		enc = unicode.UTF8 // the library may not validate it
	}
	text, err := enc.NewDecoder().Bytes(body)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	return html.ParseWithOptions(bytes.NewReader(text), html.ParseOptionEnableScripting(false))
}

func attribute(n *html.Node, key string) (value string, found bool) {
	for _, a := range n.Attr {
		if a.Key == key && (a.Namespace == "" || !found) {
			value, found = a.Val, true
		}
	}
	return value, found
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\f\r", r) })
}

// keyword returns an attribute's value with its ASCII letters in lower case.
func keyword(n *html.Node, key string) string {
	value, _ := attribute(n, key)
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, value)
}

func textOf(n *html.Node) (text, alt string) {
	if n.Data == "area" {
		alt, _ = attribute(n, "alt")
	}
	for d := range n.Descendants() {
		if d.Type == html.TextNode && d.Parent.Data != "script" && d.Parent.Data != "style" {
			text += d.Data
		}
		if value, _ := attribute(d, "alt"); d.Data == "img" {
			alt = cmp.Or(alt, value)
		}
	}
	return strings.Join(words(text), " "), strings.Join(words(alt), " ")
}

var (
	refresh = regexp.MustCompile(`(?s)^\s*[\d.]+(?:\s*[;,]|\s)\s*(?:[uU][rR][lL]\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))`)
	noindex = regexp.MustCompile(`(^|[\s,;])noindex($|[\s,;])|(^|,)\s*none\s*($|,)`)
	program = regexp.MustCompile(`^\s*(module)?\s*$|script`)
)

func (f *findings) read(n *html.Node, inTemplate bool) {
	if n.Type == html.ElementNode && (n.Namespace == "" || n.Data == "a" || n.Data == "script") {
		f.readElement(n, inTemplate)
		inTemplate = inTemplate || n.Data == "template"
	}
	for child := range n.ChildNodes() {
		f.read(child, inTemplate)
	}
}

func (f *findings) readElement(n *html.Node, inTemplate bool) {
	href, hasHref := attribute(n, "href")
	switch n.Data {
	case "a", "area":
		if hasHref {
			f.links, f.texts = append(f.links, href), append(f.texts, cmp.Or(textOf(n)))
		}
	case "frame", "iframe":
		if src, _ := attribute(n, "src"); len(words(src)) > 0 {
			f.links = append(f.links, src)
		}
	case "link":
		if len(words(href)) > 0 {
			f.readLink(n, href, inTemplate)
		}
	case "meta":
		content, _ := attribute(n, "content")
		if match := refresh.FindStringSubmatch(content); match != nil && keyword(n, "http-equiv") == "refresh" {
			if address := cmp.Or(match[1:]...); address != "" {
				f.links = append(f.links, address)
			}
		}
		f.noindex = f.noindex || !inTemplate && keyword(n, "name") == "robots" && noindex.MatchString(keyword(n, "content"))
	case "script":
		f.hasScripts = f.hasScripts || program.MatchString(keyword(n, "type"))
	case "base":
		if hasHref && !inTemplate {
			f.bases = append(f.bases, href)
		}
	case "title":
		if title, _ := textOf(n); !inTemplate {
			f.titles = append(f.titles, title)
		}
	}
}

func (f *findings) readLink(n *html.Node, href string, inTemplate bool) {
	is := func(rel string) bool { return slices.Contains(words(keyword(n, "rel")), rel) }
	_, translated := attribute(n, "hreflang")
	if is("canonical") || is("next") || is("prev") || is("alternate") && translated {
		f.links = append(f.links, href)
	} else if is("sitemap") {
		f.sitemaps = append(f.sitemaps, href)
	}
	if is("canonical") && !inTemplate {
		f.canonicals = append(f.canonicals, href)
	}
}

var lineBreaks = regexp.MustCompile(`[\r\n]+`)

// set ignores the kind of a line break, which the skimmer leaves as it is and a URL drops.
func set[Text string | []byte](addresses ...Text) (unique []string) {
	for _, address := range addresses {
		unique = append(unique, lineBreaks.ReplaceAllString(string(address), "\n"))
	}
	slices.Sort(unique)
	return slices.Compact(unique)
}

// sharedSkimmer reads every page, so that what one leaves behind would show in the next.
var sharedSkimmer links.Skimmer

// holdToParser compares all but the links' texts, and returns both readings.
func holdToParser(t rapid.TB, body []byte, contentType string) (*links.Page, findings) {
	tree, err := parse(body, contentType)
	if err != nil {
		t.Skipf("the library gives up: %v", err)
	}
	var want findings
	want.read(tree, false)
	page := sharedSkimmer.Skim(body, contentType)

	var hrefs [][]byte
	for _, link := range page.Links {
		hrefs = append(hrefs, link.Href)
		if text := page.AppendText(nil, link); !utf8.Valid(text) || string(text) != strings.Join(words(string(text)), " ") {
			t.Fatalf("in %.2000q: the text %q is not clean", body, text)
		}
	}
	same := func(what string, got, want []string) {
		if !slices.Equal(got, want) {
			t.Fatalf("in %.2000q: got %s %q, want %q", body, what, got, want)
		}
	}
	first := func(what string, got []byte, want []string) {
		// What is misplaced in a table moves before it, and so may come first in the tree alone.
		moved := len(want) > 1 && bytes.Contains(bytes.ToLower(body), []byte("<table"))
		if (got == nil) != (want == nil) || got != nil && (!moved || !slices.Contains(set(want...), set(got)[0])) {
			same(what, set(got), set(want[:min(1, len(want))]...))
		}
	}
	same("links", set(hrefs...), set(want.links...))
	same("sitemaps", set(page.Sitemaps...), set(want.sitemaps...))
	first("base", page.Base, want.bases)
	first("canonical", page.Canonical, want.canonicals)
	first("title", []byte(page.Title), append(want.titles, ""))
	if page.Noindex != want.noindex || page.HasScripts != want.hasScripts {
		t.Fatalf("in %.2000q: got noindex %v and scripts %v", body, page.Noindex, page.HasScripts)
	}
	return page, want
}

// holdTextsToParser is for pages whose anchors are all closed. It ignores
// spaces, because the skimmer adds one where a browser would break the line.
func holdTextsToParser(t rapid.TB, page *links.Page, want findings) {
	squeezed := func(texts []string) []string {
		for i, text := range texts {
			texts[i] = strings.ReplaceAll(text, " ", "")
		}
		return set(append(texts, "")...)
	}
	var texts []string
	for _, link := range page.Links {
		texts = append(texts, string(page.AppendText(nil, link)))
	}
	if got, want := squeezed(texts), squeezed(want.texts); !slices.Equal(got, want) {
		t.Fatalf("in %q: got texts %q, want %q", page.Title, got, want)
	}
}
