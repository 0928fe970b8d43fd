package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"
)

const (
	listingID      = "listing"
	listingRequest = `{"id": "` + listingID + `", "url": "` + sitemapOrigin + `", "maxDepth": 1}`
	defaultSlots   = 128
)

// jobs is a trial of fresh workers, whose requests all go to one server.
func (b *bench) jobs(workerCount int, origin string, requests []string, urlsEach int) trial {
	return func(ctx context.Context) (sample, error) {
		return b.withWorkers(ctx, workerCount, []string{connectTo(origin)}, func(w *workers) (sample, error) {
			return w.runJobs(ctx, requests, urlsEach)
		})
	}
}

// manySites returns a request for each of n hosts.
func manySites(n int) []string {
	requests := make([]string, n)
	for i := range requests {
		requests[i] = fmt.Sprintf("http://shop-%d.test/", i)
	}
	return requests
}

// stream sends a million URLs through a worker.
func (b *bench) stream(ctx context.Context) error {
	urls := b.scaled(million)
	site, err := b.serveSitemaps(urls, ".xml")
	if err != nil {
		return err
	}
	defer site.Close()
	runs, err := inTurn(ctx, b.Runs,
		b.jobs(1, site.origin, []string{listingRequest}, urls+1),
		b.trialOf(b.listing(site, "--format=jsonl"), names(urls)))
	if err != nil {
		return err
	}
	work := count(urls) + " URLs, streamed"
	b.table.add(work, "`worker`", runs[0], atMost(runs[0].wall()/runs[1].wall(), 2, "x the time of `map`"))
	b.table.add(work, "`map --format jsonl`", runs[1])
	return nil
}

// smallJobs measures what a job costs apart from its pages.
func (b *bench) smallJobs(ctx context.Context) error {
	site, err := b.servePages(1, false)
	if err != nil {
		return err
	}
	defer site.Close()
	jobs := b.scaled(1000)
	runs, err := inTurn(ctx, b.Runs, b.jobs(1, site.origin, manySites(jobs), 1))
	if err != nil {
		return err
	}
	b.table.add(count(jobs)+" one-page jobs", "`worker`", runs[0], atLeast(float64(jobs)/runs[0].wall(), 300, " jobs a second"))
	return nil
}

// fleet shows what limits workers on many slow sites. It is the CPU if that is
// nearly always busy, and the slots if a job takes about as long as it does alone.
func (b *bench) fleet(ctx context.Context) error {
	const pages, nearlyAll = 50, 85
	site := serveSlowly(pages, func(int) time.Duration { return 50 * time.Millisecond })
	defer site.Close()
	sites := b.scaled(1000)
	runs, err := inTurn(ctx, b.Runs,
		b.jobs(1, site.URL, manySites(1), pages),
		b.jobs(1, site.URL, manySites(sites), pages),
		b.jobs(2, site.URL, manySites(sites), pages))
	if err != nil {
		return err
	}
	work, alone := count(sites)+" sites of 50 pages at 50 ms", runs[0]
	for i, program := range []string{"one `worker`", "two workers"} {
		r := runs[1+i]
		cpuUse := 100 * median(r.sorted(func(s sample) float64 { return (s.cpu + s.ownCPU) / s.wall })) / float64(runtime.NumCPU())
		rounds := math.Ceil(float64(sites) / float64((1+i)*defaultSlots))
		slotUse := 100 * rounds * alone.wall() / r.wall()
		b.table.add(work, program, r, reported(float64(sites*pages)/r.wall(), " pages a second"), goal{
			figure: fmt.Sprintf("%.0f%% of the CPU with the sites' server, %.0f%% of what the slots allow", cpuUse, slotUse),
			bound:  fmt.Sprint("either at least ", nearlyAll),
			met:    max(cpuUse, slotUse) >= nearlyAll,
		})
	}
	b.table.add(work, "one site alone", alone)
	return nil
}
