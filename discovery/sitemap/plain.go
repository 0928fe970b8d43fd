package sitemap

import "bytes"

// readPlainEntries reads the entries at the front of data that are written as
// nearly all are: a <url> with one <loc>, and at most one of each other field,
// all in plain text. It is several times quicker than the lexer, which gets
// every other entry. It returns the length read.
func readPlainEntries(data []byte, out *output) (used int) {
	for !out.stopped {
		var entry Entry
		rest, isPlain := cutPlainEntry(data[used:], &entry)
		if !isPlain {
			break
		}
		out.emit(entry)
		used = len(data) - len(rest)
	}
	return used
}

func cutPlainEntry(data []byte, entry *Entry) (rest []byte, isPlain bool) {
	data = trimLeft(data)
	if !startsWith(data, "<url>") {
		return nil, false
	}
	rest = data[len("<url>"):]
	for {
		var value *[]byte
		var endTag string
		switch rest = trimLeft(rest); {
		case startsWith(rest, "<loc>"):
			value, endTag = &entry.Loc, "</loc>"
		case startsWith(rest, "<lastmod>"):
			value, endTag = &entry.Lastmod, "</lastmod>"
		case startsWith(rest, "<changefreq>"):
			value, endTag = &entry.Changefreq, "</changefreq>"
		case startsWith(rest, "<priority>"):
			value, endTag = &entry.Priority, "</priority>"
		case startsWith(rest, "</url>"):
			whole := data[:len(data)-len(rest)]
			return rest[len("</url>"):], len(whole) <= maxValue && bytes.IndexByte(whole, '&') < 0
		default:
			return nil, false
		}
		rest = rest[len(endTag)-len("/"):]
		end := bytes.IndexByte(rest, '<')
		if end < 0 || *value != nil || !startsWith(rest[end:], endTag) {
			return nil, false
		}
		*value, rest = tidy(rest[:end]), rest[end+len(endTag):]
	}
}

func startsWith(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix
}
