// Package glob matches the one kind of pattern that mapstage knows, in
// requests, policies and robots.txt: * stands for any run of characters, and
// all else is literal.
package glob

import (
	"net/url"
	"regexp"
	"strings"
)

// Match reports whether pattern matches the whole of text. It never
// backtracks, so a hostile pattern costs no more than a plain one.
func Match(pattern, text string) bool {
	literal, pattern, starred := strings.Cut(pattern, "*")
	if !starred {
		return literal == text
	}
	text, found := strings.CutPrefix(text, literal)
	for found {
		literal, pattern, starred = strings.Cut(pattern, "*")
		if !starred {
			return strings.HasSuffix(text, literal)
		}
		_, text, found = strings.Cut(text, literal)
	}
	return false
}

// MatchURL reports whether any of the patterns matches a normalised URL. A
// pattern that starts with / is held against the path and query, any other
// against the whole URL.
func MatchURL(patterns []string, url string) bool {
	for _, pattern := range patterns {
		text := url
		if strings.HasPrefix(pattern, "/") {
			_, rest, _ := strings.Cut(url, "://")
			text = rest[max(strings.IndexByte(rest, '/'), 0):]
		}
		if Match(pattern, text) {
			return true
		}
	}
	return false
}

var unescaped = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^!-~]|["<>]`)

// Escape spells a pattern as a normalised URL would have it, so that one typed
// as /café/* matches /caf%C3%A9/menu.
func Escape(pattern string) string {
	return unescaped.ReplaceAllStringFunc(pattern, func(text string) string {
		if text[0] == '%' {
			return strings.ToUpper(text)
		}
		return url.PathEscape(text)
	})
}

// EscapeAll returns the patterns, each after Escape.
func EscapeAll(patterns []string) []string {
	var escaped []string
	for _, pattern := range patterns {
		escaped = append(escaped, Escape(pattern))
	}
	return escaped
}
