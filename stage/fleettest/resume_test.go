//go:build linux

package fleettest

import (
	"testing"
	"time"
)

func TestALargeJobKilledTwiceGoesOn(t *testing.T) {
	t.Parallel()
	const pages = 3000
	sites, url, listen := startSites(t), siteURL("large", pages), freeAddress(t)
	want := sites.mapUndisturbed(t, url)
	sites.reset(15 * time.Millisecond)

	w := startWorker(t, sites, nil, "--nats-listen", listen, "--data-dir", t.TempDir(), "--rate=0", "--ack-wait", ackWait.String())
	w.awaitReady()
	o := connect(t, listen)
	o.submit("large", url)
	for _, fetched := range []int{pages / 3, pages * 2 / 3} {
		sites.awaitFetched(t, fetched)
		w.kill() // and the embedded broker with it
		w.restart()
	}

	o.verify(map[string][]string{"large": want})
	fetched, again := sites.fetched()
	t.Logf("%d pages, %d fetched again", fetched, again)
	if fetched != pages || again >= pages/5 {
		t.Errorf("want %d pages, and under 20%% of them again", pages)
	}
}

func TestSIGTERMHandsJobsOver(t *testing.T) {
	t.Parallel()
	const pages, concurrency = 600, 8
	sites, url, broker := startSites(t), siteURL("handed", pages), startBroker(t, "")
	want := sites.mapUndisturbed(t, url)
	sites.reset(30 * time.Millisecond)

	// With this ack wait, only a hand-over can move the job in time.
	flags := []string{"--nats-url", broker.url, "--rate=0", "--ack-wait=1h"}
	leaving := startWorker(t, sites, nil, flags...)
	leaving.awaitReady()
	o := connect(t, broker.url)
	o.submit("handed", url)
	sites.awaitFetched(t, pages/4)
	leaving.terminate()
	staying := startWorker(t, sites, nil, flags...)

	o.verify(map[string][]string{"handed": want})
	if got := staying.metric(`mapstage_fetches_total{result="ok"}`); got == 0 {
		t.Error("the second worker fetched nothing")
	}
	_, again := sites.fetched()
	t.Logf("%d pages, %d fetched again", pages, again)
	if again > 2*concurrency {
		t.Error("more pages were fetched again than can have been under way")
	}
}
