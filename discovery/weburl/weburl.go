// Package weburl gives each URL its one spelling: what a browser would request
// under the WHATWG URL standard, less fragment and credentials, with percent
// escapes in upper case. A URL so spelled is called normalised. Only http and
// https count.
//
// Paths, queries and plain hosts are resolved by appending bytes, in linear
// time and with no allocation. Every other host goes to nlnwa/whatwg-url, and
// the tests hold the whole package to that library's answers.
package weburl

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// The errors never quote the URL, because it may hold a password.
var (
	errRelative = errors.New("the URL must start with http:// or https://")
	errScheme   = errors.New("the URL's scheme must be http or https")
	errNoHost   = errors.New("the URL has no host")
	errHost     = errors.New("the URL's host is not a valid name or IP address")
	errPort     = errors.New("the URL's port is not a number from 0 to 65535")
)

// Parse normalises an absolute http or https URL. If raw is normalised
// already, it is returned itself.
func Parse(raw string) (string, error) {
	var (
		none    Base
		in, out [256]byte // most URLs fit, and stay on the stack
	)
	url, err := none.resolve(out[:0], append(in[:0], raw...))
	if err != nil {
		return "", err
	}
	if string(url) == raw {
		return raw, nil
	}
	return string(url), nil
}

// Redirect returns the normalised URL to which a Location header leads from
// another, or "" if it leads to none. Bytes that are not UTF-8 are escaped as
// they are, as in a browser: they are the server's own name for the page.
func Redirect(from, location string) string {
	ref := []byte(location)
	if !utf8.Valid(ref) {
		ref = escapeHighBytes(ref)
	}
	if target, ok := NewBase(from, nil).Append(nil, ref); ok && location != "" {
		return string(target)
	}
	return ""
}

// HasCredentials reports whether an absolute URL, valid or not, has a user
// name or password before its host.
func HasCredentials(raw string) bool {
	if !strings.Contains(raw, "@") {
		return false
	}
	scheme, rest := cutScheme(clean([]byte(raw)))
	credentials, _, _ := cutAuthority(rest)
	return len(scheme) > 0 && len(credentials) > 0 && string(credentials) != ":"
}

// Split cuts a normalised URL before the slash that starts its path.
func Split(url string) (origin, pathAndQuery string) {
	// A host has at least one character, so this is past either scheme.
	start := min(len("https://"), len(url))
	slash := strings.IndexByte(url[start:], '/')
	if slash < 0 {
		return url, ""
	}
	return url[:start+slash], url[start+slash:]
}

// SplitOrigin takes a normalised origin apart. The port is empty if it is the
// scheme's default, and an IPv6 host keeps its brackets.
func SplitOrigin(origin string) (scheme, host, port string) {
	scheme, host, _ = strings.Cut(origin, "://")
	if colon := strings.LastIndexByte(host, ':'); colon >= 0 && !strings.HasSuffix(host, "]") {
		host, port = host[:colon], host[colon+1:]
	}
	return scheme, host, port
}
