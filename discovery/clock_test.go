package discovery_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/mapstage/mapstage/discovery"
)

func TestWaitingForTheCallerIsNotRunningTime(t *testing.T) {
	t.Parallel()
	const timeout = 5 * time.Second
	files := make([]string, 100_000) // more than a run gets ahead of its caller
	for i := range files {
		files[i] = fmt.Sprintf("/%d.pdf", i)
	}
	s := serve(t, routes{"/": page("/a"), "/a": page(), "/sitemap.xml": urlset(files...)})
	stall := sync.OnceFunc(func() { time.Sleep(timeout) })
	state, err := s.mapper(t).Run(t.Context(), discovery.Request{URL: home, Timeout: new(int(timeout.Milliseconds()))}, discovery.Options{
		OnURLs: func([]discovery.Record) error { stall(); return nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	if summary := state.Summary(); summary.Coverage != discovery.Exhaustive || summary.Total != len(files)+2 {
		t.Errorf("%d URLs, with gaps %v", summary.Total, summary.Gaps)
	}
}
