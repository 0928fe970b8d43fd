package export

import (
	"regexp"
	"strings"
	"time"

	"github.com/mapstage/mapstage/discovery"
)

var (
	xmlEscaper    = strings.NewReplacer("&", "&amp;", "'", "&apos;", `"`, "&quot;", "<", "&lt;", ">", "&gt;")
	priorityShape = regexp.MustCompile(`^(0|0?\.\d{1,9}|1(\.0{1,9})?)$`)
)

// appendEntry appends a url element. A map keeps lastmod, changefreq and
// priority as the site published them, so each is checked first.
func appendEntry(out []byte, row *discovery.Row) []byte {
	out = appendElement(append(out, "<url>"...), "loc", row.URL)
	out = appendElement(out, "lastmod", validLastmod(row.Lastmod))
	switch changefreq := strings.ToLower(row.Changefreq); changefreq {
	case "always", "hourly", "daily", "weekly", "monthly", "yearly", "never":
		out = appendElement(out, "changefreq", changefreq)
	}
	if priorityShape.MatchString(row.Priority) {
		out = appendElement(out, "priority", row.Priority)
	}
	return append(out, "</url>\n"...)
}

func appendElement(out []byte, name, text string) []byte {
	if text == "" {
		return out
	}
	for _, piece := range [...]string{"<", name, ">", xmlEscaper.Replace(text), "</", name, ">"} {
		out = append(out, piece...)
	}
	return out
}

// validLastmod returns a date, or a time with seconds and a zone: the forms
// that both the protocol's text and its schema allow. Of a time that has
// another form it keeps the date, and of anything else nothing.
func validLastmod(published string) string {
	date := published[:min(len(published), len(time.DateOnly))]
	if day, err := time.Parse(time.DateOnly, date); err != nil || day.Year() == 0 {
		return ""
	}
	clock := published[len(date):]
	if clock != "" && clock[0] != 'T' && clock[0] != ' ' {
		return ""
	}
	if len(clock) > len("T15:04:05") && clock[len("T15")] == ':' && !strings.Contains(clock, ",") { // time.Parse lets these two slips pass
		if moment, err := time.Parse(time.RFC3339, published); err == nil {
			if _, offset := moment.Zone(); max(offset, -offset) <= 14*60*60 {
				return published
			}
		}
	}
	return date
}
