package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/mapstage/mapstage/cmd/internal/nginx"
	"github.com/mapstage/mapstage/discovery"
)

type manual struct{ name, debianPackage, dir string }

var debianManuals = []manual{
	{"JDK 17", "openjdk-17-doc", "/usr/share/doc/openjdk-17-jre-headless/api"},
	{"Linux 6.1", "linux-doc-6.1", "/usr/share/doc/linux-doc-6.1/html"},
	{"Rust 1.63", "rust-doc", "/usr/share/doc/rust-doc/html"},
}

// manuals follows the links of real sites, beside wget2.
func (b *bench) manuals(ctx context.Context) error {
	var failures []error
	for _, m := range debianManuals {
		if _, err := os.Stat(m.dir); err != nil {
			b.table.addNote(m.name+" manual", "not measured: install "+m.debianPackage)
		} else if err := b.manual(ctx, m); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", m.name, err))
		}
	}
	return errors.Join(failures...)
}

func (b *bench) manual(ctx context.Context, m manual) error {
	site, err := b.serve(nginx.Site{Root: m.dir})
	if err != nil {
		return err
	}
	defer site.Close()
	start := site.origin + "/index.html"

	// A first map warms the page cache, and tells how large the job is.
	if _, err := b.trialOf(b.mapping(start, "--format=json"), hasNoGap)(ctx); err != nil {
		return err
	}
	pages, err := site.log.pages()
	if err = errors.Join(err, site.log.clear()); err != nil {
		return err
	}

	trials := []trial{b.trialOf(b.mapping(start), site.log.served(len(pages)))}
	if _, err := exec.LookPath("wget2"); err == nil {
		trials = append(trials, b.trialOf(wget2(start), site.log.served(len(pages))))
	}
	runs, err := inTurn(ctx, b.Runs, trials...)
	if err != nil {
		return err
	}
	work, ours := fmt.Sprintf("%s manual, %s pages", m.name, count(len(pages))), runs[0]
	small := atMost(ours.memory(), 150, " MB")
	if len(runs) == 1 {
		b.table.add(work, "`map`", ours, small)
		b.table.addNote(work, "not compared: install wget2")
		return nil
	}
	peer := runs[1]
	b.table.add(work, "`map`", ours, atLeast(peer.wall()/ours.wall(), 2, "x wget2 in wall time"), atLeast(peer.cpu()/ours.cpu(), 2, "x in CPU time"), small)
	b.table.add(work, "wget2", peer)
	return nil
}

func wget2(url string) command {
	const someLinkIsBroken = 8
	return command{
		args:     []string{"wget2", "--no-config", "-q", "-r", "-l", "0", "-O", os.DevNull, "--max-threads=16", "-e", "robots=off", "--follow-tags=a/href", url},
		alsoFine: someLinkIsBroken,
	}
}

func hasNoGap(output string) error {
	data, err := os.ReadFile(output)
	if err != nil {
		return err
	}
	var result discovery.Result
	if err := json.Unmarshal(data, &result); err != nil {
		return err
	}
	return checkSummary(result.Summary, len(result.URLs))
}

// delays shows whether slow pages leave connections idle.
func (b *bench) delays(ctx context.Context) error {
	const connections = 16
	delayOf := func(page int) time.Duration {
		if page%50 == 49 {
			return 400 * time.Millisecond
		}
		return 40 * time.Millisecond
	}
	pages := b.scaled(2000)
	var sum time.Duration
	for n := range pages {
		sum += delayOf(n)
	}
	site := serveSlowly(pages, delayOf)
	defer site.Close()
	fetchedAll := func(string) error {
		if served := int(site.served.Swap(0)); served != pages {
			return fmt.Errorf("it fetched %d pages, not %d", served, pages)
		}
		return nil
	}

	runs, err := inTurn(ctx, b.Runs, b.trialOf(b.mapping(site.URL), names(pages-1), fetchedAll))
	if err != nil {
		return err
	}
	b.table.add(count(pages)+" pages at 40 ms, one in fifty at 400 ms", "`map`", runs[0],
		atMost(runs[0].wall()/(sum.Seconds()/connections), 1.15, "x the delays over 16"))
	return nil
}

// start measures a whole process on a site that is next to no work.
func (b *bench) start(ctx context.Context) error {
	const pages, moreRuns = 10, 10
	site, err := b.servePages(pages, false)
	if err != nil {
		return err
	}
	defer site.Close()
	runs, err := inTurn(ctx, moreRuns*b.Runs, b.trialOf(b.mapping(site.origin), names(pages-1), site.log.served(pages)))
	if err != nil {
		return err
	}
	b.table.add("10 pages, start to exit", fmt.Sprintf("`map`, %d runs", len(runs[0])), runs[0], atMost(1000*runs[0].wall(), 30, " ms"))
	return nil
}
