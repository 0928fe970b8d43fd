package links

import (
	"bytes"
	"strings"
)

func (s *Skimmer) readLink(t *tag) {
	rel := s.value(t.attribute("rel"))
	if isWord(rel, "stylesheet") { // as most are
		return
	}
	canonical := hasToken(rel, spaces, "canonical")
	switch {
	case canonical, hasToken(rel, spaces, "next"), hasToken(rel, spaces, "prev"),
		hasToken(rel, spaces, "alternate") && t.attribute("hreflang") != nil:
		href := s.address(t, "href")
		s.addLink(href)
		if canonical && s.page.Canonical == nil && s.templates == 0 {
			s.page.Canonical = href
		}
	case hasToken(rel, spaces, "sitemap"):
		if href := s.address(t, "href"); href != nil {
			s.page.Sitemaps = append(s.page.Sitemaps, href)
		}
	}
}

func (s *Skimmer) readMeta(t *tag) {
	if isWord(s.value(t.attribute("http-equiv")), "refresh") {
		s.addLink(refreshAddress(s.value(t.attribute("content"))))
	}
	if isWord(s.value(t.attribute("name")), "robots") && s.templates == 0 {
		const separators = spaces + ",;"
		rules := s.value(t.attribute("content"))
		if hasToken(rules, separators, "noindex") || hasToken(rules, ",", "none") {
			s.page.Noindex = true
		}
	}
}

func (s *Skimmer) readScript(t *tag) {
	if s.page.HasScripts {
		return
	}
	kind := strings.ToLower(strings.Trim(string(s.value(t.attribute("type"))), spaces))
	// Every name of JavaScript has "script" in it: text/jscript, application/x-ecmascript.
	s.page.HasScripts = kind == "" || kind == "module" || strings.Contains(kind, "script")
}

func hasToken(list []byte, separators, lowerToken string) bool {
	for len(list) >= len(lowerToken) {
		end := bytes.IndexAny(list, separators)
		if end < 0 {
			end = len(list)
		}
		if isWord(bytes.Trim(list[:end], spaces), lowerToken) {
			return true
		}
		list = list[min(end+1, len(list)):]
	}
	return false
}

// refreshAddress follows the HTML standard's "shared declarative refresh steps"
// on a value such as "5; URL='/next'". It returns nil if that names no address.
func refreshAddress(content []byte) []byte {
	content = bytes.TrimLeft(content, spaces)
	rest := bytes.TrimLeft(content, "0123456789.")
	if len(rest) == len(content) || len(rest) == 0 || strings.IndexByte(spaces+";,", rest[0]) < 0 {
		return nil
	}
	rest, _ = cutMark(rest, ";,")
	if len(rest) > len("url") && isWord(rest[:len("url")], "url") {
		if address, found := cutMark(rest[len("url"):], "="); found {
			rest = address
		}
	}
	if len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'') {
		rest = rest[1:find(rest, 1, rest[0])]
	}
	if len(rest) == 0 {
		return nil
	}
	return rest
}

// cutMark drops the space at the front of text, and one of marks with the space after it.
func cutMark(text []byte, marks string) (rest []byte, found bool) {
	text = bytes.TrimLeft(text, spaces)
	if len(text) == 0 || strings.IndexByte(marks, text[0]) < 0 {
		return text, false
	}
	return bytes.TrimLeft(text[1:], spaces), true
}
