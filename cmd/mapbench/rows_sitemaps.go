package main

import (
	"context"
	"fmt"
)

const million = 1_000_000

func sitemapWork(urls int) string {
	return fmt.Sprintf("%s URLs in %d sitemaps", count(urls), (urls+urlsPerSitemap-1)/urlsPerSitemap)
}

// listing maps a site from serveSitemaps without fetching the pages it lists.
func (b *bench) listing(s *site, flags ...string) command {
	return b.mapstage(append([]string{"map", sitemapOrigin, connectTo(s.origin), "--rate=0", "--max-depth=1"}, flags...)...)
}

// sitemaps lists a million URLs, beside colly.
func (b *bench) sitemaps(ctx context.Context) error {
	colly, err := b.build(ctx, "cmd/mapbench/colly")
	if err != nil {
		return err
	}
	urls := b.scaled(million)
	for _, extension := range []string{".xml", ".xml.gz"} {
		site, err := b.serveSitemaps(urls, extension)
		if err != nil {
			return err
		}
		defer site.Close()
		runs, err := inTurn(ctx, b.Runs,
			b.trialOf(b.listing(site), names(urls)),
			b.trialOf(command{args: []string{colly, addressOf(site.origin), sitemapOrigin + "/sitemap.xml"}}, names(urls)))
		if err != nil {
			return err
		}
		work, ours, peer := sitemapWork(urls), runs[0], runs[1]
		goals := []goal{atLeast(peer.wall()/ours.wall(), 10, "x colly"), atMost(ours.memory(), 250, " MB")}
		if extension != ".xml" {
			work, goals = work+", gzipped", []goal{reported(peer.wall()/ours.wall(), "x colly")}
		}
		b.table.add(work, "`map`", ours, goals...)
		b.table.add(work, "colly", peer)
	}
	return nil
}

// growth holds ten million URLs against one million.
func (b *bench) growth(ctx context.Context) error {
	sizes := []int{b.scaled(million), 10 * b.scaled(million)}
	var trials []trial
	for _, urls := range sizes {
		site, err := b.serveSitemaps(urls, ".xml")
		if err != nil {
			return err
		}
		defer site.Close()
		trials = append(trials, b.trialOf(b.listing(site, fmt.Sprint("--max-job-urls=", 2*sizes[1])), names(urls)))
	}
	runs, err := inTurn(ctx, b.Runs, trials...)
	if err != nil {
		return err
	}
	work, small, large := sitemapWork(sizes[1]), runs[0], runs[1]
	b.table.add(work, "`map`", large, atMost(large.wall()/small.wall(), 12, "x the time of a tenth"), atMost(large.memory()/small.memory(), 10, "x its memory"))
	b.table.add(work, "`map`, a tenth", small)
	return nil
}
