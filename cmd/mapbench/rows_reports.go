package main

import (
	"context"
	"errors"
	"fmt"
)

var reportNames = []string{"`plan`", "`diff`", "`audit`", "`export`", "`result`"}

// reports measures the commands that read a finished map, at two sizes.
func (b *bench) reports(ctx context.Context) error {
	urls := b.scaled(million)
	small, err := b.reportsOn(ctx, max(urls/10, 2))
	if err != nil {
		return err
	}
	large, err := b.reportsOn(ctx, urls)
	if err != nil {
		return err
	}
	for i, name := range reportNames {
		b.table.add("A map of "+count(urls)+" rows", name, large[i],
			atMost(large[i].wall(), 3, " s"), atMost(large[i].wall()/small[i].wall(), 12, "x the time of a tenth"))
	}
	return nil
}

// reportsOn returns the runs of each of reportNames.
func (b *bench) reportsOn(ctx context.Context, urls int) (runs []series, err error) {
	added := max(urls/100, 1)
	earlier, err := b.saveMap(ctx, urls-added)
	if err != nil {
		return nil, err
	}
	saved, err := b.saveMap(ctx, urls)
	if err != nil {
		return nil, err
	}
	site, err := b.serveSitemaps(urls, ".xml")
	if err != nil {
		return nil, err
	}
	defer site.Close()
	_, err = b.withWorkers(ctx, 1, []string{connectTo(site.origin)}, func(w *workers) (s sample, err error) {
		if s, err = w.runJobs(ctx, []string{listingRequest}, urls+1); err != nil {
			return s, err
		}
		runs, err = inTurn(ctx, b.Runs,
			b.trialOf(b.mapstage("plan", saved), names(urls)),
			b.trialOf(b.mapstage("diff", earlier, saved, "--format=json"), names(added)),
			// The home page links to one page, which is therefore no orphan.
			b.trialOf(b.mapstage("audit", saved, "--format=json"), names(urls-1)),
			b.trialOf(b.mapstage("export", saved, "--format=csv"), names(urls)),
			b.trialOf(b.mapstage("result", listingID, "--format=json", "--nats-url="+w.natsURL), names(urls)))
		return s, err
	})
	return runs, err
}

// saveMap returns a file that holds the map of a site of so many URLs.
func (b *bench) saveMap(ctx context.Context, urls int) (string, error) {
	site, err := b.serveSitemaps(urls, ".xml")
	if err != nil {
		return "", err
	}
	file := b.scratchFile(fmt.Sprintf("map-%d.json", urls))
	_, err = b.listing(site, "--format=json").run(ctx, file)
	return file, errors.Join(err, site.Close())
}
