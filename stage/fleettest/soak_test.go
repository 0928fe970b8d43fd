//go:build linux

package fleettest

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/mapstage/mapstage/stage/internal/stagetest"
)

var soakJobs = flag.Int("soak", 2000, "the number of jobs in TestSoak")

// footprint is what an idle worker holds on to.
type footprint struct {
	goroutines, files float64
	// heapGoal is twice the heap that was live at the last collection.
	heapGoal, resident float64
}

func (w *worker) footprint() footprint {
	return footprint{
		w.metric("go_goroutines"), w.metric("process_open_fds"),
		w.metric("go_memstats_next_gc_bytes"), w.metric("process_resident_memory_bytes"),
	}
}

func (f footprint) String() string {
	return fmt.Sprintf("%.0f goroutines, %.0f open files and connections, heap goal %.1f MB, resident %.1f MB",
		f.goroutines, f.files, f.heapGoal/1e6, f.resident/1e6)
}

// settled makes the worker collect its garbage twice, which also empties its
// pools. Scrapes are the only source of garbage that an outsider has.
func (w *worker) settled() footprint {
	w.t.Helper()
	const collections = "go_gc_duration_seconds_count"
	for enough := w.metric(collections) + 3; w.metric(collections) < enough; {
		time.Sleep(time.Millisecond)
	}
	return w.footprint()
}

func TestSoak(t *testing.T) {
	t.Parallel()
	sites, broker := startSites(t), startBroker(t, "")
	w := startWorker(t, sites, nil, "--nats-url", broker.url, "--rate=1000")
	w.awaitReady()
	o, want := connect(t, broker.url), map[string][]string{}
	runUpTo := func(jobs int) {
		for len(want) < jobs {
			id := fmt.Sprint("job", len(want))
			url := siteURL(id, 2) // each on a host of its own
			want[id] = []string{url, url + "page/1"}
			o.submit(id, url)
			if len(want)%2000 == 0 {
				o.awaitIdle()
			}
		}
		o.awaitIdle()
	}

	runUpTo(*soakJobs / 10)
	early := w.settled()
	t.Logf("after %d jobs: %v", len(want), early)
	runUpTo(*soakJobs)
	var late footprint
	defer func() { t.Logf("after %d jobs: %v", len(want), late) }()
	stagetest.Eventually(t, "the worker is back where it was", func() bool {
		late = w.settled()
		return late.goroutines <= early.goroutines+5 && late.files <= early.files+2 && late.heapGoal <= early.heapGoal+4e6
	})
	o.verify(want)
}
