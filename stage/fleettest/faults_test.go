//go:build linux

package fleettest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	faultCount = flag.Int("faults", len(faultKinds), "the number of faults in TestFaults")
	seed       = flag.Uint64("seed", 1, "the seed of TestFaults' sites and faults")
)

const ackWait = 2 * time.Second

// fleet is three workers on a cluster of three.
type fleet struct {
	outsider
	random  *rand.Rand
	workers []*worker
	brokers []*broker
}

// startFleet starts the workers at the same moment, so that they race to create the streams.
func startFleet(t *testing.T, sites *sites, random *rand.Rand) *fleet {
	brokers, servers := startCluster(t)
	f := &fleet{outsider: connect(t, servers), random: random, brokers: brokers}
	for range 3 {
		f.workers = append(f.workers, startWorker(t, sites, nil, "--nats-url", servers, "--replicas=3",
			"--ack-wait", ackWait.String(), "--batch-size=10", "--concurrency=2", "--rate=200"))
	}
	for _, w := range f.workers {
		w.awaitReady()
	}
	return f
}

// faultKind is one way to hurt a fleet. The function that inject returns heals it.
type faultKind struct {
	name   string
	inject func(*fleet) (heal func())
}

var faultKinds = []faultKind{
	{"kill a worker", (*fleet).killWorker},
	{"freeze a worker", (*fleet).freezeWorker},
	{"terminate a worker", func(f *fleet) func() {
		w := f.busyWorker()
		w.terminate()
		return w.restart
	}},
	{"kill a server", func(f *fleet) func() { return killBroker(f.brokers[f.random.IntN(len(f.brokers))]) }},
	{"kill the results' leader", func(f *fleet) func() { return killBroker(f.leader("MAP_RESULTS")) }},
	{"kill a worker and the requests' leader", func(f *fleet) func() {
		healWorker, healBroker := f.killWorker(), killBroker(f.leader("MAP_REQUESTS"))
		return func() { healBroker(); healWorker() }
	}},
	{"kill every server", (*fleet).killCluster},
}

// busyWorker picks a worker at random, and passes over those with no job.
func (f *fleet) busyWorker() (w *worker) {
	for _, i := range f.random.Perm(len(f.workers)) {
		if w = f.workers[i]; w.metric("mapstage_requests_in_progress") > 0 {
			break
		}
	}
	return w
}

func (f *fleet) killWorker() (heal func()) {
	w := f.busyWorker()
	w.kill()
	return w.restart
}

// freezeWorker lasts until its jobs are due to be taken over, so that it wakes as a rival.
func (f *fleet) freezeWorker() (heal func()) {
	w := f.busyWorker()
	w.signal(syscall.SIGSTOP)
	time.Sleep(ackWait)
	return func() { w.signal(syscall.SIGCONT) }
}

func killBroker(b *broker) (heal func()) {
	b.kill()
	return b.restart
}

func (f *fleet) killCluster() (heal func()) {
	for _, b := range f.brokers {
		b.kill()
	}
	return func() {
		for _, b := range f.brokers {
			b.start() // none is ready until two run
		}
		for _, b := range f.brokers {
			b.awaitReady()
		}
	}
}

func (f *fleet) leader(stream string) *broker {
	name := f.stream(stream).CachedInfo().Cluster.Leader
	return f.brokers[slices.IndexFunc(f.brokers, func(b *broker) bool { return b.name == name })]
}

// planJobs gives each job a host of its own, and returns the start URLs and, by
// id, what an undisturbed map of a site of that size finds.
func planJobs(t *testing.T, sites *sites, random *rand.Rand, jobs int) (starts []string, want map[string][]string) {
	sizes := []int{20, 40, 70, 120}
	undisturbed := map[int]string{}
	for _, pages := range sizes {
		undisturbed[pages] = strings.Join(sites.mapUndisturbed(t, siteURL("model", pages)), " ")
	}
	want = map[string][]string{}
	for i := range jobs {
		id, pages := fmt.Sprint("job", i), sizes[random.IntN(len(sizes))]
		starts = append(starts, siteURL(id, pages))
		want[id] = strings.Fields(strings.ReplaceAll(undisturbed[pages], "model", id))
	}
	return starts, want
}

func TestFaults(t *testing.T) {
	t.Parallel()
	const jobs = 200
	random := rand.New(rand.NewPCG(*seed, 0))
	sites := startSites(t)
	urls, want := planJobs(t, sites, random, jobs)
	sites.reset(100 * time.Millisecond) // a job now takes from one to six seconds

	f := startFleet(t, sites, random)
	start, submitted, duringJobs := time.Now(), 0, 0
	var round []int
	for n := range *faultCount {
		// Each fault gets its share of the jobs, and strikes while they run.
		for ; submitted < (n+1)*jobs / *faultCount; submitted++ {
			f.submit(fmt.Sprint("job", submitted), urls[submitted])
		}
		time.Sleep(f.upTo(time.Second))
		if len(round) == 0 {
			round = random.Perm(len(faultKinds))
		}
		kind := faultKinds[round[0]]
		round = round[1:]
		open := f.stream("MAP_REQUESTS").CachedInfo().State.Msgs
		duringJobs += int(min(open, 1))
		t.Logf("%s fault %d, with %d jobs open: %s", time.Now().Format("15:04:05.000"), n+1, open, kind.name)
		heal := kind.inject(f)
		time.Sleep(f.upTo(2 * time.Second))
		heal()
	}

	f.verify(want)
	f.stream("KV_MAP_REQUESTS_HOSTS") // the fleet's rate, which is only in memory, has survived too
	pages, again := sites.fetched()
	t.Logf("seed %d: %d faults, %d of them with jobs open; %d jobs, %d pages, %d fetched again; %s",
		*seed, *faultCount, duringJobs, jobs, pages, again, time.Since(start).Round(time.Second))
	if again == 0 {
		t.Error("no page was fetched again, so no fault struck a running job")
	}
}

func (f *fleet) upTo(d time.Duration) time.Duration { return time.Duration(f.random.Int64N(int64(d))) }
