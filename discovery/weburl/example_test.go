package weburl_test

import (
	"fmt"

	"github.com/mapstage/mapstage/discovery/weburl"
)

func Example() {
	base := weburl.NewBase("https://example.com/docs/intro", nil)
	ignored := weburl.NewParams([]string{"utm_*"})
	for _, ref := range []string{"setup#linux", "../café?utm_source=docs&page=2", "mailto:help@example.com"} {
		if url, ok := base.Append(nil, []byte(ref)); ok {
			fmt.Printf("%s\n", ignored.Drop(url))
		}
	}
	// Output:
	// https://example.com/docs/setup
	// https://example.com/caf%C3%A9?page=2
}

func ExampleParse() {
	fmt.Println(weburl.Parse("HTTPS://Bücher.example:443/a/../t%c3%a9#top"))
	// Output: https://xn--bcher-kva.example/t%C3%A9 <nil>
}
