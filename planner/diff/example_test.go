package diff_test

import (
	"log"
	"os"
	"strings"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/diff"
)

// A plain list cannot prove that a page is gone.
func ExampleMaps() {
	earlier, err := planner.ReadMap(strings.NewReader("https://example.com/\nhttps://example.com/old"))
	if err != nil {
		log.Fatal(err)
	}
	later, err := planner.ReadMap(strings.NewReader("https://example.com/\nhttps://example.com/new"))
	if err != nil {
		log.Fatal(err)
	}
	if err := diff.Maps(earlier, later).WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// added       https://example.com/new
	// unconfirmed https://example.com/old
}
