package discovery

import "strings"

// maxTextSize bounds what a row keeps of a title, link text, header or date.
const maxTextSize = 512

// clip returns valid UTF-8 of at most size bytes.
func clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}
