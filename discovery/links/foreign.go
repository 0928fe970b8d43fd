package links

import (
	"bytes"
	"slices"

	"golang.org/x/net/html/atom"
)

// foreignContent is the stack of open elements from the outermost <svg> or
// <math> inwards, and empty elsewhere. Tags mean other things there: <title> is
// not the page's, and <style/> swallows nothing.
type foreignContent []element

type element struct {
	name      []byte
	namespace atom.Atom // Html, Svg or Math
	holdsHTML bool
}

// maxDepth keeps the search for an end tag's element short.
const maxDepth = 64

func (f foreignContent) allowsCDATA() bool {
	return len(f) > 0 && f[len(f)-1].namespace != atom.Html
}

// current returns the namespace that a start tag gets unless it has one of its own.
func (f foreignContent) current() atom.Atom {
	if len(f) == 0 || f[len(f)-1].holdsHTML {
		return atom.Html
	}
	return f[len(f)-1].namespace
}

func (f foreignContent) namespaceOf(t *tag) atom.Atom {
	namespace := f.current()
	switch t.atom {
	case atom.Svg, atom.Math:
		if namespace == atom.Html || t.atom == atom.Svg && f.parentIs(atom.AnnotationXml) {
			return t.atom
		}
	case atom.Mglyph, atom.Malignmark:
		if f.parentIs(atom.Mi, atom.Mo, atom.Mn, atom.Ms, atom.Mtext) {
			return atom.Math
		}
	}
	return namespace
}

// parentIs reports whether the innermost element is one of these of MathML.
func (f foreignContent) parentIs(names ...atom.Atom) bool {
	return len(f) > 0 && f[len(f)-1].namespace == atom.Math && slices.Contains(names, lookup(f[len(f)-1].name))
}

// start takes every start tag, and reports whether its element is foreign.
func (f *foreignContent) start(t *tag) bool {
	for f.current() != atom.Html && isAlwaysHTML(t) {
		*f = (*f)[:len(*f)-1]
	}
	namespace := f.namespaceOf(t)
	if namespace == atom.Html && (len(*f) == 0 || isVoid(t.atom)) {
		return false
	}
	if (namespace == atom.Html || !t.selfClosing) && len(*f) < maxDepth {
		*f = append(*f, element{t.name, namespace, holdsHTML(t, namespace)})
	}
	return namespace != atom.Html
}

// end takes every end tag, and reports whether it closed a foreign element.
func (f *foreignContent) end(t *tag) bool {
	for i, open := range slices.Backward(*f) {
		if len(open.name) == len(t.name) && bytes.EqualFold(open.name, t.name) {
			*f = (*f)[:i]
			return open.namespace != atom.Html
		}
	}
	// An <svg> that was left open ends with the element around it. Only a tree
	// could tell whether this tag has such an element, so go by its name.
	if len(*f) > 0 && mayHoldForeignContent(t) && !slices.ContainsFunc(*f, func(e element) bool { return e.holdsHTML }) {
		*f = (*f)[:0]
	}
	return false
}

func holdsHTML(t *tag, namespace atom.Atom) bool {
	switch t.atom {
	case atom.Foreignobject, atom.Desc, atom.Title:
		return namespace != atom.Math
	case atom.Mi, atom.Mo, atom.Mn, atom.Ms, atom.Mtext:
		return namespace != atom.Svg
	case atom.AnnotationXml:
		if encoding := t.attribute("encoding"); isWord(encoding, "text/html") || isWord(encoding, "application/xhtml+xml") {
			return namespace != atom.Svg
		}
	}
	return namespace == atom.Html
}

// isAlwaysHTML reports whether a start tag breaks out of foreign content.
func isAlwaysHTML(t *tag) bool {
	switch t.atom {
	case atom.B, atom.Big, atom.Blockquote, atom.Body, atom.Br, atom.Center, atom.Code, atom.Dd, atom.Div,
		atom.Dl, atom.Dt, atom.Em, atom.Embed, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Head,
		atom.Hr, atom.I, atom.Img, atom.Li, atom.Listing, atom.Menu, atom.Meta, atom.Nobr, atom.Ol, atom.P,
		atom.Pre, atom.Ruby, atom.S, atom.Small, atom.Span, atom.Strike, atom.Strong, atom.Sub, atom.Sup,
		atom.Table, atom.Tt, atom.U, atom.Ul, atom.Var:
		return true
	case atom.Font:
		return t.attribute("color") != nil || t.attribute("face") != nil || t.attribute("size") != nil
	}
	return false
}

func mayHoldForeignContent(t *tag) bool {
	switch t.atom {
	case atom.A, atom.Article, atom.Aside, atom.Button, atom.Figure, atom.Footer, atom.Header, atom.Label,
		atom.Main, atom.Nav, atom.Section, atom.Summary, atom.Td, atom.Template, atom.Th:
		return true
	}
	return isAlwaysHTML(t)
}

func isVoid(name atom.Atom) bool {
	switch name {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link,
		atom.Meta, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}
