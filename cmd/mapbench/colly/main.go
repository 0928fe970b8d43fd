// Colly prints the URLs in a sitemap index's sitemaps, in the way that colly's
// own documentation reads sitemaps. It is a peer for mapbench, in a module of
// its own so that mapstage does not depend on colly.
//
//	colly ADDRESS:PORT URL
//
// Every connection goes to ADDRESS:PORT, whatever the URL's host.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"sync"

	"github.com/gocolly/colly/v2"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: colly ADDRESS:PORT URL")
	}
	address, index := os.Args[1], os.Args[2]

	c := colly.NewCollector(colly.Async(), colly.MaxBodySize(0))
	c.WithTransport(&http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}})
	c.SetRequestTimeout(0)
	must(c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: 16}))

	var mu sync.Mutex
	out := bufio.NewWriter(os.Stdout)
	c.OnXML("//sitemapindex/sitemap/loc", func(e *colly.XMLElement) { must(c.Visit(e.Text)) })
	c.OnXML("//urlset/url/loc", func(e *colly.XMLElement) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(out, e.Text)
	})
	c.OnError(func(_ *colly.Response, err error) { must(err) })

	must(c.Visit(index))
	c.Wait()
	must(out.Flush())
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
