package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

const (
	// sitesVersion names the folder of kept sites. Raise it when they change.
	sitesVersion = "v1"
	// sitemapOrigin is the origin in generated sitemaps, which so stay right on any port.
	sitemapOrigin  = "http://shop.example.test"
	urlsPerSitemap = 50_000
	// itemMark comes before the number of each generated page but the home page.
	itemMark = "/item-"
)

var words = strings.Fields(`amber basket candle copper garden kettle lantern linen maple marble meadow mirror
	orchard pebble pepper pillow quilt river saddle silver teapot timber velvet walnut willow winter`)

func seeded(n int) *rand.Rand { return rand.New(rand.NewPCG(1, uint64(n))) }

func sentence(random *rand.Rand, length int) string {
	chosen := make([]string, length)
	for i := range chosen {
		chosen[i] = words[random.IntN(len(words))]
	}
	return strings.Join(chosen, " ")
}

// pagePath is the path of page n. The home page is 0.
func pagePath(n int) string {
	if n == 0 {
		return "/"
	}
	return fmt.Sprintf("/catalogue/%s/%s%s%d.html", words[n%len(words)], words[n/7%len(words)], itemMark, n)
}

// page returns page n of a site of so many pages: about 35 kB of styles,
// scripts, menus and text. The pages form a tree, with further links across it.
func page(n, pages int) []byte {
	const menuSize, children, related = 60, 10, 12
	random := seeded(n)
	var b bytes.Buffer
	link := func(to int) {
		fmt.Fprintf(&b, "<li class=\"nav__item\"><a class=\"nav__link\" href=\"%s\"><span>%s</span></a></li>\n", pagePath(to), sentence(seeded(to), 3))
	}

	fmt.Fprintf(&b, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>%s</title>\n", sentence(random, 5))
	b.WriteString("<meta name=\"viewport\" content=\"width=device-width\"><link rel=\"stylesheet\" href=\"/static/site.css\">\n<style>\n")
	for i := range 80 {
		fmt.Fprintf(&b, ".card-%d > a { margin: %dpx auto; color: #%06x; display: flex }\n", i, random.IntN(40), random.IntN(1<<24))
	}
	b.WriteString("</style><script src=\"/static/site.js\" defer></script><script>\n")
	for i := range 80 {
		fmt.Fprintf(&b, "if (window.slots.length < %d) { slots.push('<div class=\"slot\">%s</div>'); }\n", i, sentence(random, 3))
	}
	b.WriteString("</script></head>\n<body><nav><ul>\n")
	for to := range min(menuSize, pages) {
		link(to)
	}
	b.WriteString("</ul></nav>\n<main>\n")
	for i := range 24 {
		fmt.Fprintf(&b, "<div class=\"card card-%d\"><h2>%s</h2><img src=\"/static/%d.jpg\" alt=\"\" loading=\"lazy\"><p>%s &amp; <em>%s</em>.</p></div>\n",
			i, sentence(random, 4), random.IntN(pages), sentence(random, 50), sentence(random, 5))
	}
	b.WriteString("<!-- more to see --><ul>\n")
	for to := n*children + 1; to <= (n+1)*children && to < pages; to++ {
		link(to)
	}
	for range related {
		link(random.IntN(pages))
	}
	b.WriteString("</ul></main><footer><a href=\"https://social.example.test/shop\">Follow us</a></footer></body></html>\n")
	return b.Bytes()
}

// pageSite returns the folder of a site of linked pages, each also gzipped.
func (b *bench) pageSite(pages int) (string, error) {
	return b.keptSite(fmt.Sprint("pages-", pages), func(dir string) error {
		for n := range pages {
			name, content := filepath.Join(dir, pagePath(n)), page(n, pages)
			if n == 0 {
				name = filepath.Join(dir, "index.html")
			}
			if err := errors.Join(writeFile(name, content), writeFile(name+".gz", gzipped(content))); err != nil {
				return err
			}
		}
		return nil
	})
}

// sitemapSite returns the folder of a site that is a home page and an index of
// sitemaps, whose names end in ".xml" or ".xml.gz".
func (b *bench) sitemapSite(urls int, extension string) (string, error) {
	return b.keptSite(fmt.Sprint("sitemaps-", urls, extension), func(dir string) error {
		index := []byte(xmlStart("sitemapindex"))
		for first := 1; first <= urls; first += urlsPerSitemap {
			name, content := fmt.Sprint("sitemap-", first, extension), urlset(first, min(first+urlsPerSitemap-1, urls))
			if strings.HasSuffix(name, ".gz") {
				content = gzipped(content)
			}
			if err := writeFile(filepath.Join(dir, name), content); err != nil {
				return err
			}
			index = fmt.Appendf(index, "  <sitemap><loc>%s/%s</loc></sitemap>\n", sitemapOrigin, name)
		}
		return errors.Join(
			writeFile(filepath.Join(dir, "sitemap.xml"), append(index, "</sitemapindex>\n"...)),
			writeFile(filepath.Join(dir, "robots.txt"), []byte("User-agent: *\nDisallow: /basket/\nSitemap: "+sitemapOrigin+"/sitemap.xml\n")),
			writeFile(filepath.Join(dir, "index.html"), page(0, 2)))
	})
}

func xmlStart(root string) string {
	return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<" + root + " xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n"
}

func urlset(first, last int) []byte {
	random := seeded(first)
	text := []byte(xmlStart("urlset"))
	for n := first; n <= last; n++ {
		text = fmt.Appendf(text, "  <url>\n    <loc>%s%s</loc>\n    <lastmod>2026-%02d-%02dT%02d:%02d:00+00:00</lastmod>\n    <changefreq>weekly</changefreq>\n    <priority>0.%d</priority>\n  </url>\n",
			sitemapOrigin, pagePath(n), 1+random.IntN(12), 1+random.IntN(28), random.IntN(24), random.IntN(60), 1+random.IntN(9))
	}
	return append(text, "</urlset>\n"...)
}

// keptSite generates a site, unless an earlier run left the whole of it.
func (b *bench) keptSite(name string, generate func(dir string) error) (string, error) {
	dir := filepath.Join(b.Sites, sitesVersion, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := generate(dir + ".part"); err != nil {
		return "", err
	}
	return dir, os.Rename(dir+".part", dir)
}

func writeFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o644)
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(content) // a Buffer takes every write
	_ = w.Close()
	return packed.Bytes()
}
