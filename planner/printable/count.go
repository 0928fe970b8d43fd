package printable

import "github.com/dustin/go-humanize"

// Count gives "1 URL" or "1,000 URLs". The noun's plural must be made with an s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
