package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAnExportedSitemapMapsToTheSameURLs(t *testing.T) {
	for _, size := range []int{0, 50_000} { // one file, and parts under an index
		public := t.TempDir()
		site := httptest.NewServer(http.FileServerFS(os.DirFS(public)))
		defer site.Close()
		mapSite := func(format string) string {
			return pipe(t, "", "map", site.URL, "--use-links=false", "--format", format)
		}

		urls := []string{site.URL + "/", site.URL + "/it's?a=1&b=%3C2%3E&amp;c", site.URL + "/caf%C3%A9/[x]"}
		for i := range size {
			urls = append(urls, fmt.Sprintf("%s/item/%d", site.URL, i))
		}
		slices.Sort(urls)
		want := strings.Join(urls, "\n") + "\n"
		// The site starts with a sitemap in plain text, which the export replaces.
		if err := os.WriteFile(filepath.Join(public, "sitemap.xml"), []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
		saved := mapSite("json")
		pipe(t, saved, "export", "-", "--format=sitemap", "--out", public)
		if exported, err := os.ReadFile(filepath.Join(public, "sitemap.xml")); err != nil || strings.Contains(string(exported), "<sitemapindex") != (size > 0) || exported[0] != '<' {
			t.Fatalf("sitemap.xml is %.200s, %v", exported, err)
		}
		if got := mapSite("text"); got != want {
			t.Errorf("got %d lines, want %d:\n%.500s", strings.Count(got, "\n"), len(urls), got)
		}

		cmd, stdout, stderr := binary(t, "export", "-", "--format=sitemap")
		cmd.Stdin = strings.NewReader(saved)
		if err := cmd.Run(); size > 0 && (err == nil || stdout.Len() > 0 || !strings.Contains(stderr.String(), "--out DIR")) {
			t.Errorf("a sitemap too large for stdout gives %v: %s", err, stderr)
		}
	}
}
