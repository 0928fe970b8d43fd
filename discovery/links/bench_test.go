package links_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery/links"
	"github.com/mapstage/mapstage/discovery/weburl"
)

// manuals are real sites, by the Debian package that installs each.
var manuals = map[string]string{
	"openjdk-17-doc":    "/usr/share/doc/openjdk-17-jre-headless/api",
	"python3.11-doc":    "/usr/share/doc/python3.11/html",
	"postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
}

// readManual returns every nth page of a manual.
func readManual(tb testing.TB, name string, nth int) (pages [][]byte) {
	if _, err := os.Stat(manuals[name]); err != nil {
		tb.Skipf("the Debian package %s is not installed", name)
	}
	root, count := os.DirFS(manuals[name]), 0
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".html") {
			return err
		}
		if count++; count%nth != 0 {
			return nil
		}
		page, err := fs.ReadFile(root, path)
		pages = append(pages, page)
		return err
	})
	if err != nil || len(pages) == 0 {
		tb.Fatalf("read %d pages: %v", len(pages), err)
	}
	return pages
}

// appPage is weighted as pages from today's frameworks are.
func appPage() []byte {
	const class = `class="flex items-center gap-2 rounded-lg px-3 py-2 text-sm font-medium text-gray-700 hover:bg-gray-100 dark:text-gray-200"`
	return []byte(`<!doctype html><html><head><meta charset="utf-8"><title>Shop – Café</title><style>` +
		strings.Repeat(`.card>a:hover{color:#123;margin:0 auto}`, 1000) + `</style></head><body>` +
		strings.Repeat(`<div `+class+`><a `+class+` href="/shop/item?id=12&amp;ref=home"><svg viewBox="0 0 24 24">`+
			`<path d="M12 2L2 7l10 5 10-5-10-5zM2 17l10 5 10-5"/></svg><span `+class+`>An item</span></a></div>`, 200) +
		`<script>` + strings.Repeat(`for(let i=0;i<n.length;i++){e.push("<div class='row'>"+n[i].name+"</div>")};`, 1500) + `</script>`)
}

func BenchmarkSkimAndResolve(b *testing.B) {
	for name := range manuals {
		b.Run(name, func(b *testing.B) { benchmark(b, readManual(b, name, 1), false) })
	}
	b.Run("app", func(b *testing.B) { benchmark(b, [][]byte{appPage()}, false) })
}

func BenchmarkWithEveryText(b *testing.B) {
	benchmark(b, readManual(b, "openjdk-17-doc", 1), true)
}

func benchmark(b *testing.B, pages [][]byte, texts bool) {
	var (
		skimmer     links.Skimmer
		buffer      []byte
		size, count int
	)
	b.ReportAllocs()
	for b.Loop() {
		size, count = 0, 0
		for _, body := range pages {
			page := skimmer.Skim(body, "text/html")
			base := weburl.NewBase("https://example.com/docs/api/java/lang/String.html", page.Encoding)
			for _, link := range page.Links {
				buffer, _ = base.Append(buffer[:0], link.Href)
				if texts {
					buffer = page.AppendText(buffer, link)
				}
			}
			size, count = size+len(body), count+len(page.Links)
		}
	}
	b.SetBytes(int64(size))
	b.ReportMetric(float64(count), "links/op")
}
