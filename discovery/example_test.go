package discovery_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mapstage/mapstage/discovery"
)

func ExampleMap() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.NotFound(w, r)
			return
		}
		_, _ = fmt.Fprint(w, `<!doctype html><a href="/about">About</a> <a href="/prices.pdf">Prices</a>`)
	}))
	defer site.Close()

	result, err := discovery.Map(context.Background(), discovery.Request{URL: site.URL, MaxDepth: new(3)})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, row := range result.URLs {
		fmt.Println(strings.TrimPrefix(row.URL, site.URL), row.Status)
	}
	fmt.Println(result.Coverage)
	// Output:
	// / 200
	// /about 404
	// /prices.pdf 0
	// exhaustive
}
