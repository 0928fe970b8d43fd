package links_test

import (
	"fmt"

	"github.com/mapstage/mapstage/discovery/links"
)

func Example() {
	var skimmer links.Skimmer
	page := skimmer.Skim([]byte(`<title>Tea &amp; cake</title>
		<a href="/menu?day=1&amp;lang=en">The <b>menu</b></a>
		<!-- <a href="/old">gone</a> -->
		<a href=/><img src=logo.png alt=Home></a>`), "text/html")

	fmt.Println(page.Title)
	for _, link := range page.Links {
		fmt.Printf("%s: %s\n", link.Href, page.AppendText(nil, link))
	}
	// Output:
	// Tea & cake
	// /menu?day=1&lang=en: The menu
	// /: Home
}
