package discovery

import (
	"strings"
)

// This file holds the measures by which trap.go tells URLs alike.

// A hash is FNV-1a, which unlike maphash can skip bytes as it goes, and is the same in every run.
type hash uint32

func newHash() hash { return 2166136261 }

func (h hash) addByte(b byte) hash { return (h ^ hash(b)) * 16777619 }

func (h hash) add(text string) hash {
	for i := range len(text) {
		h = h.addByte(text[i])
	}
	return h
}

// addOutline adds a path with all its numbers made alike, and its opaque tokens too.
func (h hash) addOutline(path string) hash {
	for segment := range strings.SplitSeq(path, "/") {
		h = h.addByte('/')
		if isToken(segment) {
			h = h.addByte('#')
			continue
		}
		inNumber := false
		for i := range len(segment) {
			digit := isDigit(segment[i])
			if sign := segment[i] == '-' && i+1 < len(segment) && isDigit(segment[i+1]); !digit && !sign {
				h, inNumber = h.addByte(segment[i]), false
			} else if !inNumber {
				h, inNumber = h.addByte('#'), true
			}
		}
	}
	return h
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isToken reports whether a path segment is a hexadecimal id, such as a hash or a UUID.
func isToken(segment string) bool {
	return len(segment) >= 8 && strings.Trim(segment, "0123456789abcdefABCDEF-") == ""
}

func isWord(text string) bool {
	return len(text) <= 16 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == ""
}

// shapeOf is equal for URLs that differ only in numbers, tokens and parameter values other than words.
func shapeOf(url string) uint32 {
	path, query, _ := strings.Cut(url, "?")
	shape := newHash().addOutline(path)
	for query != "" {
		var param string
		param, query, _ = strings.Cut(query, "&")
		name, value, _ := strings.Cut(param, "=")
		if shape = shape.addByte('&').addOutline(name); isWord(value) {
			shape = shape.add(value) // as in view=list, it may choose the kind of page
		}
	}
	return uint32(shape) | 1
}

// familyOf is equal for URLs whose paths are alike, whatever their queries.
func familyOf(url string) hash {
	path, _, _ := strings.Cut(url, "?")
	return newHash().addOutline(path)
}

func paramsOf(url string) []string {
	if _, query, _ := strings.Cut(url, "?"); query != "" {
		return strings.Split(query, "&")
	}
	return nil
}

func nameOf(param string) string {
	name, _, _ := strings.Cut(param, "=")
	return name
}

// repeatsName reports whether the last parameter's name has come before.
func repeatsName(url string) bool {
	last := strings.LastIndexByte(url, '&')
	if last < 0 {
		return false
	}
	name := nameOf(url[last+1:]) + "="
	return strings.Contains(url[:last], "&"+name) || strings.Contains(url[:last], "?"+name)
}

// grewByRepeating reports whether a link, or its folder, is longer than its
// page's without saying anything new, or gives a parameter yet another value.
func grewByRepeating(from, to string) bool {
	return onlyRepeats(from, to) || onlyRepeats(folderOf(from), folderOf(to)) ||
		strings.Count(to, "&") > strings.Count(from, "&") && repeatsName(to)
}

func folderOf(url string) string {
	path, _, _ := strings.Cut(url, "?")
	return path[:strings.LastIndexByte(path, '/')+1]
}

// onlyRepeats reports whether to is longer than from, yet has no new pair of bytes.
func onlyRepeats(from, to string) bool {
	if len(to) <= len(from) {
		return false
	}
	for i := max(sharedPrefix(from, to), 1); i < len(to); i++ {
		if !strings.Contains(from, to[i-1:i+1]) {
			return false
		}
	}
	return true
}

// stepBetween names the part that a longer link adds to its page's URL, or is 0.
func stepBetween(from, to string) hash {
	if len(to) <= len(from) {
		return 0
	}
	shared := sharedPrefix(from, to)
	if shared < len(from) || !strings.ContainsAny(to[shared:shared+1], "/?&") {
		shared = strings.LastIndexAny(to[:shared], "/?&") + 1
	}
	return newHash().add(to[shared:]) | 1
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
