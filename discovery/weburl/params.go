package weburl

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery/glob"
)

// Params names the parameters that do not tell pages apart, such as session
// ids. It never changes, and is safe for concurrent use.
type Params struct {
	globs []string // in lower case
}

// NewParams returns the parameters whose names match any of the globs, in any
// letter case, as they are written or with their escapes decoded.
func NewParams(globs []string) *Params {
	params := &Params{}
	for _, pattern := range globs {
		params.globs = append(params.globs, strings.ToLower(pattern))
	}
	return params
}

// Drop removes the parameters from a normalised URL, in place: those of its
// query, and those that follow a ";". A query left empty loses its "?".
func (p *Params) Drop(url []byte) []byte {
	path, query, hasQuery := bytes.Cut(url, []byte("?"))
	kept := path
	if bytes.IndexByte(path, ';') >= 0 {
		kept = p.dropFromPath(path)
	}
	separator := byte('?')
	for more := hasQuery; more; {
		var param []byte
		param, query, more = bytes.Cut(query, []byte("&"))
		if !p.has(param) {
			kept = p.appendPart(append(kept, separator), param)
			separator = '&'
		}
	}
	return kept
}

func (p *Params) dropFromPath(url []byte) []byte {
	origin, _ := Split(string(url))
	kept := url[:len(origin)]
	for segment := range bytes.SplitSeq(url[len(origin)+1:], []byte("/")) {
		kept = p.appendPart(append(kept, '/'), segment)
	}
	// Without its parameters, a segment such as "..;id=1" is a dot segment.
	return appendPath(kept[:len(origin)], "/", kept[len(origin)+1:])
}

// appendPart appends a path segment or a query parameter, less the unwanted
// parameters that follow a ";" in it.
func (p *Params) appendPart(dst, part []byte) []byte {
	param, part, more := bytes.Cut(part, []byte(";"))
	dst = append(dst, param...)
	for more {
		if param, part, more = bytes.Cut(part, []byte(";")); !p.has(param) {
			dst = append(append(dst, ';'), param...)
		}
	}
	return dst
}

// has reports whether a "name=value" or a bare name is to be dropped.
func (p *Params) has(param []byte) bool {
	written, _, _ := bytes.Cut(param, []byte("="))
	if bytes.IndexByte(written, '%') >= 0 {
		if name, err := url.PathUnescape(string(written)); err == nil && p.matches(strings.ToLower(name)) {
			return true
		}
	}
	// A normalised URL is ASCII, and a short name stays on the stack.
	name := make([]byte, 0, 32)
	for _, c := range written {
		if isLetter(c) {
			c |= 0x20
		}
		name = append(name, c)
	}
	return p.matches(string(name))
}

func (p *Params) matches(name string) bool {
	return slices.ContainsFunc(p.globs, func(pattern string) bool { return glob.Match(pattern, name) })
}
