package links

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

type markup int

const (
	endOfPage markup = iota
	startTag
	endTag
	cdata
	comment // or a doctype, or a processing instruction
)

// A lexer steps from one piece of markup to the next, by the rules of the HTML
// tokenizer. It copies nothing.
type lexer struct {
	source []byte
	// The current markup is source[start:end].
	start, end int
	// text is what stood before the current markup.
	text []byte
	// tag is set if the current markup is one.
	tag tag
}

type tag struct {
	name        []byte
	atom        atom.Atom // 0 for an unknown name
	attributes  []byte
	href        []byte // as attribute gives it: most tags that are read are links
	selfClosing bool
}

const (
	cdataOpen  = "<![CDATA["
	cdataClose = "]]>"
)

// next moves to the next markup. A CDATA section is markup of its own only in
// XHTML, SVG and MathML; elsewhere it is a comment up to the first ">".
func (l *lexer) next(allowCDATA bool) markup {
	source, start := l.source, l.end
	for {
		start = find(source, start, '<')
		if start+2 >= len(source) {
			l.text, l.start, l.end = source[l.end:], len(source), len(source)
			return endOfPage
		}
		if c := source[start+1]; isLetter(c) || c == '/' || c == '!' || c == '?' {
			break
		}
		start++
	}
	l.text, l.start = source[l.end:start], start

	switch rest := source[start:]; {
	case isLetter(rest[1]):
		return l.readTag(start+len("<"), startTag)
	case rest[1] == '/' && isLetter(rest[2]):
		return l.readTag(start+len("</"), endTag)
	case bytes.HasPrefix(rest, []byte("<!--")):
		l.end = start + commentLength(rest)
	case allowCDATA && bytes.HasPrefix(rest, []byte(cdataOpen)):
		_, after, _ := bytes.Cut(rest, []byte(cdataClose))
		l.end = len(source) - len(after)
		return cdata
	default:
		l.end = min(find(source, start, '>')+1, len(source))
	}
	return comment
}

// readTag reads the tag whose name starts at i. One that the page cuts off is no tag.
func (l *lexer) readTag(i int, kind markup) markup {
	source := l.source
	nameEnd := skipUntil(source, i, endsName)
	l.tag.name, l.tag.href = source[i:nameEnd], nil
	for i = nameEnd; ; {
		gap := i
		i = skipWhile(source, i, space|slash)
		if i == len(source) {
			l.end = i
			return endOfPage
		}
		if source[i] == '>' {
			l.tag.atom = lookup(l.tag.name)
			l.tag.attributes = source[nameEnd:i]
			l.tag.selfClosing = i > gap && source[i-1] == '/'
			l.end = i + 1
			return kind
		}
		var name, value []byte
		if name, value, i = readAttribute(source, i); l.tag.href == nil && isWord(name, "href") {
			l.tag.href = value
		}
	}
}

// readAttribute reads the attribute that starts at i. Its value is never nil.
func readAttribute(source []byte, i int) (name, value []byte, end int) {
	end = skipUntil(source, i+1, endsName|equals)
	name = source[i:end]
	i = skipWhile(source, end, space)
	if i == len(source) || source[i] != '=' {
		return name, name[:0], end
	}
	i = skipWhile(source, i+1, space)
	if i < len(source) && (source[i] == '"' || source[i] == '\'') {
		end = find(source, i+1, source[i])
		return name, source[i+1 : end], min(end+1, len(source))
	}
	end = skipUntil(source, i, space|closer)
	return name, source[i:end], end
}

// attribute returns the undecoded value of the first attribute of that name,
// or nil if there is none.
func (t *tag) attribute(lowerName string) []byte {
	for i := 0; ; {
		if i = skipWhile(t.attributes, i, space|slash); i == len(t.attributes) {
			return nil
		}
		name, value, end := readAttribute(t.attributes, i)
		if isWord(name, lowerName) {
			return value
		}
		i = end
	}
}

func lookup(name []byte) atom.Atom {
	if len(name) == 1 && name[0] == 'a' {
		return atom.A
	}
	var lowered [len("annotation-xml")]byte // the longest name that matters
	if len(name) > len(lowered) {
		return 0
	}
	for i, c := range name {
		lowered[i] = lower(c)
	}
	return atom.Lookup(lowered[:len(name)])
}

func commentLength(comment []byte) int {
	const open = len("<!--")
	for i := open; ; i++ {
		if i = find(comment, i, '>'); i == len(comment) {
			return i
		}
		// The dashes that open a comment may also close it: <!-->.
		if bytes.HasSuffix(comment[:i], []byte("--")) || bytes.HasSuffix(comment[open:i], []byte("--!")) {
			return i + 1
		}
	}
}

// skipRawText returns the content of the current start tag's element, and moves
// to its end tag, if that content holds no markup. Else it does nothing.
func (l *lexer) skipRawText() []byte {
	content := l.source[l.end:]
	switch l.tag.atom {
	case atom.Script:
		content = content[:scriptLength(content)]
	case atom.Style, atom.Textarea, atom.Title, atom.Xmp, atom.Iframe, atom.Noembed, atom.Noframes:
		content = content[:rawTextLength(content, l.tag.atom.String())]
	case atom.Plaintext:
	default:
		return nil
	}
	l.end += len(content)
	return content
}

func rawTextLength(text []byte, name string) int {
	for i := 0; ; i++ {
		if i = find(text, i, '<'); i == len(text) || startsTag(text[i:], "</", name) {
			return i
		}
	}
}

// scriptLength knows that between <!-- and -->, a script may write another
// script, whose end tag then is not its own.
func scriptLength(text []byte) int {
	var commented, nested bool
	for i := 0; ; i++ {
		if commented {
			i = skipUntil(text, i, opener|closer)
		} else {
			i = find(text, i, '<')
		}
		switch rest := text[i:]; {
		case len(rest) == 0:
			return i
		case rest[0] == '>':
			if bytes.HasSuffix(text[:i], []byte("--")) {
				commented, nested = false, false
			}
		case startsTag(rest, "</", "script"):
			if !nested {
				return i
			}
			nested = false
		case commented:
			nested = nested || startsTag(rest, "<", "script")
		default:
			commented = bytes.HasPrefix(rest, []byte("<!--"))
		}
	}
}

func startsTag(text []byte, open, name string) bool {
	end := len(open) + len(name)
	return end < len(text) && classes[text[end]]&endsName != 0 &&
		isWord(text[:len(open)], open) && isWord(text[len(open):end], name)
}
