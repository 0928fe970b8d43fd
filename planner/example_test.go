package planner_test

import (
	"fmt"
	"log"
	"os"

	"github.com/mapstage/mapstage/planner"
)

func Example() {
	file, err := os.Open("../testdata/example-map.json")
	if err != nil {
		log.Fatal(err)
	}
	saved, err := planner.ReadMap(file)
	file.Close()
	if err != nil {
		log.Fatal(err)
	}
	report, err := planner.Plan(saved, planner.Policy{PathPrefix: "/docs/", MaxURLs: new(2)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("coverage:", report.Coverage)
	for _, decision := range report.Decisions {
		fmt.Printf("%-13s %s\n", decision.Disposition, decision.Input)
	}
	// Output:
	// coverage: unproven
	// selected      "https://example.com/docs/intro"
	// duplicate     "https://example.com/docs/intro#install"
	// selected      {"url": "https://example.com/docs/setup", "title": "Setup"}
	// deferred      "https://example.com/docs/reference"
	// reviewQuery   "https://example.com/docs/search?q=setup"
	// reviewEncoded "https://example.com/docs/release%20notes"
	// otherOrigin   "https://docs.example.com/docs/intro"
	// otherOrigin   "http://example.com/docs/intro"
	// outsidePrefix "https://example.com/docs-old/intro"
	// malformed     "/docs/relative"
}
