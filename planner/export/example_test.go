package export_test

import (
	"log"
	"os"
	"strings"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/export"
)

func ExampleTree() {
	saved, err := planner.ReadMap(strings.NewReader(`
		https://example.com/docs/setup
		https://example.com/docs/api/v1
		https://example.com/docs-old
		https://example.com/docs/
		https://example.com/search?in=docs/api
		https://example.com/docs/setup#again
		https://shop.example.com/`))
	if err != nil {
		log.Fatal(err)
	}
	if err := export.Tree(os.Stdout, saved); err != nil {
		log.Fatal(err)
	}
	// Output:
	// https://example.com/ (5)
	// ├── docs-old
	// ├── docs/ (3)
	// │   ├── api/ (1)
	// │   │   └── v1
	// │   └── setup
	// └── search?in=docs/api
	// https://shop.example.com/
}
