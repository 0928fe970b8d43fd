package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mapstage/mapstage/stage/metrics"
)

func Example() {
	m := metrics.New("1.2.3")
	job := m.StartJob()
	defer job.Stop()
	job.SetFrontier(42)

	page := httptest.NewRecorder()
	m.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "mapstage_frontier_size") {
			fmt.Print(line)
		}
	}
	// Output: mapstage_frontier_size 42
}
