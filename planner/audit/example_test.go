package audit_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/audit"
)

func Example() {
	saved, err := planner.ReadMap(strings.NewReader(`{"version": 1, "coverage": "exhaustive", "urls": [
		{"url": "https://example.com/", "sources": ["start", "sitemap"], "clicks": 0, "status": 200},
		{"url": "https://example.com/forgotten", "sources": ["sitemap"], "status": 200}]}`))
	if err != nil {
		log.Fatal(err)
	}
	report, err := audit.New(saved)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Conclusive, report.Orphans[0].URL)
	// Output: true https://example.com/forgotten
}
