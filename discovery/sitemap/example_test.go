package sitemap_test

import (
	"fmt"
	"strings"

	"github.com/mapstage/mapstage/discovery/sitemap"
)

func ExampleRead() {
	file := `<urlset>
		<url><loc>https://example.com/tea?size=1&amp;milk=no</loc><lastmod>2026-05-01</lastmod></url>
		<url><loc>https://example.com/cu`

	format, err := sitemap.Read(strings.NewReader(file), func(entry *sitemap.Entry) error {
		fmt.Printf("%s, changed %s\n", entry.Loc, entry.Lastmod)
		return nil
	})
	fmt.Printf("%s: %v\n", format, err)
	// Output:
	// https://example.com/tea?size=1&milk=no, changed 2026-05-01
	// urlset: the XML breaks off before its closing tag
}
