package robots_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery/robots"
)

// The lines of google/robotstxt-spec-test where Google departs from RFC 9309.
var googlesOwnReading = []int{
	194, 200, 204, 345, // /robots.txt itself can be disallowed
	111, 113, 114, // %62 does not match b
	2, 3, // part of a byte order mark is skipped
	8, 38, // a missing colon is forgiven; index.html allows its directory
}

func TestPublicSuite(t *testing.T) {
	dir := os.Getenv("MAPSTAGE_PUBLIC_DATA")
	if dir == "" {
		t.Skip("MAPSTAGE_PUBLIC_DATA does not name the public test data")
	}
	data, err := os.ReadFile(filepath.Join(dir, "robots-cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range bytes.Split(bytes.TrimSpace(data), []byte("\n")) {
		var c struct {
			Robots     []byte `json:"robots_b64"`
			Agent, URL string
			Allowed    bool
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		_, rest, _ := strings.Cut(c.URL, "://")
		_, path, _ := strings.Cut(rest, "/")
		got := robots.Parse(c.Robots, c.Agent).Allows("/" + path)
		if got != c.Allowed && !slices.Contains(googlesOwnReading, i+1) {
			t.Errorf("line %d: %q may request %s: got %v under\n%.500s", i+1, c.Agent, c.URL, got, c.Robots)
		}
	}
}
