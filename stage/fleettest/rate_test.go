//go:build linux

package fleettest

import (
	"flag"
	"fmt"
	"testing"
)

var leastRate = flag.Float64("least-rate", 0, "the rate that TestTwoWorkersKeepOneRate must reach; for a quiet machine")

func TestTwoWorkersKeepOneRate(t *testing.T) {
	t.Parallel()
	sites, url, broker := startSites(t), siteURL("shared", 60), startBroker(t, "")
	urls := sites.mapUndisturbed(t, url)
	sites.reset(0)

	// Two slots each, so that both must take part.
	flags := []string{"--nats-url", broker.url, "--rate=40", "--slots=2"}
	workers := []*worker{startWorker(t, sites, nil, flags...), startWorker(t, sites, nil, flags...)}
	for _, w := range workers {
		w.awaitReady()
	}
	o, want := connect(t, broker.url), map[string][]string{}
	for i := range 4 {
		id := fmt.Sprint("job", i)
		want[id] = urls
		o.submit(id, url)
	}

	o.verify(want)
	for i, w := range workers {
		if w.metric(`mapstage_fetches_total{result="ok"}`) == 0 {
			t.Errorf("worker %d fetched nothing", i)
		}
	}
	times := sites.requestTimes()
	rate := float64(len(times)-1) / times[len(times)-1].Sub(times[0]).Seconds()
	t.Logf("%d requests at %.1f a second", len(times), rate)
	if rate < *leastRate || rate > 44 {
		t.Errorf("want %v to 44", *leastRate)
	}
}
