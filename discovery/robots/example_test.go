package robots_test

import (
	"fmt"

	"github.com/mapstage/mapstage/discovery/robots"
)

func ExampleParse() {
	rules := robots.Parse([]byte(`
User-agent: *
Disallow: /shop/
Allow: /shop/*.html$
Crawl-delay: 0.5

Sitemap: https://example.com/pages.xml
`), robots.Token("mapstage/1.0"))

	fmt.Println(rules.Allows("/shop/tea.html"), rules.Allows("/shop/tea.html?sort=price"))
	fmt.Println(rules.CrawlDelay, rules.Sitemaps)
	// Output:
	// true false
	// 500ms [https://example.com/pages.xml]
}
