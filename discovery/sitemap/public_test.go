package sitemap_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/mapstage/mapstage/discovery/sitemap"
)

// The files and their counts are those of crawler-commons.
func TestPublicSuite(t *testing.T) {
	dir := os.Getenv("MAPSTAGE_PUBLIC_DATA")
	if dir == "" {
		t.Skip("MAPSTAGE_PUBLIC_DATA does not name the public test data")
	}
	readFile := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, "sitemaps", name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	type counts struct{ Pages, Sitemaps int }
	var expected map[string]counts
	if err := json.Unmarshal(readFile("expected.json"), &expected); err != nil || len(expected) == 0 {
		t.Fatalf("no expected counts: %v", err)
	}
	for name, want := range expected {
		var got counts
		_, err := sitemap.Read(bytes.NewReader(readFile(name)), func(e *sitemap.Entry) error {
			if e.IsSitemap {
				got.Sitemaps++
			} else if !e.IsAlternate {
				got.Pages++
			}
			return nil
		})
		if got != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
}
