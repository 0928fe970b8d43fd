package stage_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
)

func ExampleNames() {
	names := stage.Names{Prefix: "acme.map"}
	fmt.Println(names.RequestSubject(), names.URLs("docs"), names.Done("*"), names.ResultStream())
	// Output: acme.map.request acme.map.urls.docs acme.map.done.* MAP_RESULTS
}

func TestACompletionRecordAlwaysFits(t *testing.T) {
	long := "https://example.com/" + strings.Repeat("x", 8000)
	summary := discovery.Summary{
		Error:       &discovery.Error{Code: discovery.CodeUnreachable, Message: strings.Repeat("é", 9000)},
		Request:     discovery.Request{URL: long, ID: "a", Meta: []byte(`"` + strings.Repeat("<", 4000) + `"`), Search: strings.Repeat("s", 50000)},
		Origin:      "https://example.com",
		Sitemaps:    slices.Repeat([]discovery.Sitemap{{URL: long}}, 50000),
		Removed:     slices.Repeat([]string{long}, 5000),
		Unconfirmed: []string{long},
	}
	for _, reason := range discovery.GapReasons {
		summary.Gaps = append(summary.Gaps, discovery.Gap{Reason: reason, Count: 9, Examples: []string{long, long, long}, Message: long})
	}
	for _, size := range []int{12 << 10, 100 << 10, 1 << 20} {
		data, err := stage.NewCompletion(summary).Encode(size)
		var got stage.Completion
		if err != nil || len(data) > size || json.Unmarshal(data, &got) != nil {
			t.Fatalf("%d bytes for a message of %d: %v", len(data), size, err)
		}
		if len(got.Sitemaps)+got.Omitted["sitemaps"] != 50000 || len(got.Removed)+got.Omitted["removed"] != 5000 ||
			len(got.Gaps) != len(summary.Gaps) || len(got.Meta) != 4002 || got.ID != "a" {
			t.Errorf("in %d bytes it has lost more than it admits: %v", size, got.Omitted)
		}
	}
	if len(summary.Gaps[0].Examples) != 3 {
		t.Error("the summary was changed")
	}
}
