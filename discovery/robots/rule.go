package robots

import (
	"strconv"
	"strings"
)

// rule is one Allow or Disallow line.
type rule struct {
	glob  string // matches the whole of a canonical path and query
	rank  int    // of the rules that match, the highest decides
	allow bool
}

// RFC 9309 section 2.2.2 has "?to=https://a" match "?to=https%3A%2F%2Fa".
var (
	escapeQuery   = strings.NewReplacer(":", "%3A", "/", "%2F", "[", "%5B", "]", "%5D")
	unescapeQuery = strings.NewReplacer("%3A", ":", "%2F", "/", "%5B", "[", "%5D", "]")
)

// appendRule appends the rule for a pattern, once for each way of spelling
// its query.
func appendRule(rules []rule, pattern string, allow bool) []rule {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	literals := strings.Split(pattern, "*")
	for i, literal := range literals {
		literals[i] = canonical(literal)
	}
	glob := strings.Join(literals, "*")

	// The longest pattern wins, and Allow wins a tie.
	rank := 2 * len(glob)
	if anchored {
		rank += 2
	} else {
		glob += "*"
	}
	if allow {
		rank++
	}

	rules = append(rules, rule{glob, rank, allow})
	if path, query, found := strings.Cut(glob, "?"); found {
		for _, respelled := range []string{escapeQuery.Replace(query), unescapeQuery.Replace(query)} {
			if respelled != query {
				rules = append(rules, rule{path + "?" + respelled, rank, allow})
			}
		}
	}
	return rules
}

type byteClass uint8

const (
	escaped    byteClass = iota // always compared as %XX
	unreserved                  // never compared as %XX
	delimiter                   // means something else as %XX
)

// The characters * and $ are escaped because a pattern can only name them so,
// and ' because browsers escape it in a query.
var classes = func() (classes [256]byteClass) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~" {
		classes[c] = unreserved
	}
	for _, c := range ":/?#[]@!&()+,;=%" {
		classes[c] = delimiter
	}
	return classes
}()

// canonical returns the one spelling in which patterns and paths are
// compared. It allocates only if that differs from text.
func canonical(text string) string {
	const hex = "0123456789ABCDEF"
	var out []byte
	copied := 0
	for i := 0; i < len(text); i++ {
		c, width := text[i], 1
		if c == '%' && i+2 < len(text) && isHex(text[i+1]) && isHex(text[i+2]) {
			value, _ := strconv.ParseUint(text[i+1:i+3], 16, 8)
			c, width = byte(value), 3
		} else if classes[c] != escaped {
			continue
		}
		spelling := []byte{'%', hex[c>>4], hex[c&15]}
		if classes[c] == unreserved {
			spelling = append(spelling[:0], c)
		}
		if string(spelling) != text[i:i+width] {
			out = append(append(out, text[copied:i]...), spelling...)
			copied = i + width
		}
		i += width - 1
	}
	if out == nil {
		return text
	}
	return string(append(out, text[copied:]...))
}

func isHex(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f'
}
