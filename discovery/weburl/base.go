package weburl

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/text/encoding"
)

// MaxLength is the length of the longest URL that a map lists. Longer ones are
// still resolved, so that the caller can report them.
const MaxLength = 8 << 10

// A Base resolves the references of one document. It never changes, and is
// safe for concurrent use.
type Base struct {
	// Without a scheme, only absolute references resolve.
	scheme, origin string
	// The path is directory + file. The query, if any, starts with "?".
	directory, file, query string
	encoding               encoding.Encoding
}

// NewBase returns the base of a document at a normalised URL. Queries are
// written in enc, the document's encoding; nil means UTF-8.
func NewBase(url string, enc encoding.Encoding) *Base {
	origin, rest := Split(url)
	scheme, _, _ := strings.Cut(origin, ":")
	path, _, _ := strings.Cut(rest, "?")
	file := strings.LastIndexByte(path, '/') + 1
	base := &Base{
		scheme:    scheme,
		origin:    origin,
		directory: path[:file],
		file:      shorten(path[file:]),
		query:     shorten(rest[len(path):]),
		encoding:  enc,
	}
	if len(base.directory) > MaxLength {
		base.directory = shorten(base.directory) + "/"
	}
	return base
}

// shorten cuts a part of a base that makes a URL too long in any case. Else a
// page could have megabytes copied for each of its links.
func shorten(part string) string {
	return part[:min(len(part), MaxLength)]
}

// WithHref returns the base that <base href> sets. A browser ignores an href
// that is invalid, or a data: or javascript: URL. Under any other foreign
// scheme, only absolute references lead to http.
func (b *Base) WithHref(href []byte) *Base {
	url, err := b.resolve(nil, href)
	if err == nil {
		return NewBase(string(url), b.encoding)
	}
	scheme, _ := cutScheme(clean(href))
	if errors.Is(err, errScheme) && !isScheme(scheme, "data") && !isScheme(scheme, "javascript") {
		return &Base{encoding: b.encoding}
	}
	return b
}

// Append appends the normalised URL that ref, which is UTF-8, leads to. If ref
// is invalid or leads to neither http nor https, it returns dst and false.
func (b *Base) Append(dst, ref []byte) (out []byte, ok bool) {
	out, err := b.resolve(dst, ref)
	if err != nil {
		return dst, false
	}
	return out, true
}

func (b *Base) resolve(dst, ref []byte) ([]byte, error) {
	written, ref := cutScheme(clean(ref))
	scheme := b.scheme
	switch {
	case isScheme(written, "https"):
		scheme = "https"
	case isScheme(written, "http"):
		scheme = "http"
	case len(written) > 0:
		return nil, errScheme
	case scheme == "":
		return nil, errRelative
	}

	query := ref[len(ref):]
	if mark := bytes.IndexByte(ref, '?'); mark >= 0 {
		ref, query = ref[:mark], ref[mark:]
	}
	switch {
	case scheme != b.scheme || len(ref) > 1 && isSlash(ref[0]) && isSlash(ref[1]):
		_, host, path := cutAuthority(ref)
		var err error
		if dst, err = b.appendOrigin(dst, scheme, host); err != nil {
			return nil, err
		}
		dst = appendPath(dst, "/", path[min(1, len(path)):])
	case len(ref) == 0:
		dst = append(append(append(dst, b.origin...), b.directory...), b.file...)
		if len(query) == 0 {
			return append(dst, b.query...), nil
		}
	case isSlash(ref[0]):
		dst = appendPath(append(dst, b.origin...), "/", ref[1:])
	default:
		dst = appendPath(append(dst, b.origin...), b.directory, ref)
	}
	return appendQuery(dst, query, b.encoding), nil
}

// clean drops what is no part of a URL's identity: the space around it, its
// fragment, and tabs and line breaks wherever they stand.
func clean(ref []byte) []byte {
	for len(ref) > 0 && ref[0] <= ' ' {
		ref = ref[1:]
	}
	for len(ref) > 0 && ref[len(ref)-1] <= ' ' {
		ref = ref[:len(ref)-1]
	}
	for i, c := range ref {
		if c > '#' {
			continue
		}
		if c == '#' {
			return ref[:i]
		}
		if isBreak(c) {
			return withoutBreaks(ref)
		}
	}
	return ref
}

func withoutBreaks(ref []byte) []byte {
	kept := make([]byte, 0, len(ref))
	for _, c := range ref {
		if c == '#' {
			break
		}
		if !isBreak(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

// cutScheme returns an empty scheme for a reference that has none.
func cutScheme(ref []byte) (scheme, rest []byte) {
	for i, c := range ref {
		switch {
		case isLetter(c):
		case i == 0:
			return nil, ref
		case c == ':':
			return ref[:i], ref[i+1:]
		case !isDigit(c) && c != '+' && c != '-' && c != '.':
			return nil, ref
		}
	}
	return nil, ref
}

func isScheme(written []byte, scheme string) bool {
	return len(written) == len(scheme) && bytes.EqualFold(written, []byte(scheme))
}

func isSlash(c byte) bool  { return c == '/' || c == '\\' }
func isBreak(c byte) bool  { return c == '\t' || c == '\n' || c == '\r' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
