package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

// filters are at work on every URL and link, and leave out no generated page.
var filters = []string{"--exclude=*?*", "--exclude=/basket/*", "--include=/catalogue/*", "--search=item", "--ignore-params=utm_*"}

// paths holds other ways of mapping one site against the plainest.
func (b *bench) paths(ctx context.Context) error {
	// A path counts as far behind if it takes more than this many times as long.
	const farBehind = 2
	pages := b.scaled(10_000)
	plain, err := b.servePages(pages, false)
	if err != nil {
		return err
	}
	defer plain.Close()
	secure, err := b.servePages(pages, true)
	if err != nil {
		return err
	}
	defer secure.Close()

	whole := func(s *site, flags ...string) trial {
		c := b.mapping(s.origin, flags...)
		c.env = []string{"SSL_CERT_FILE=" + s.CertFile}
		return b.trialOf(c, names(pages-1), s.log.served(pages))
	}
	journal := b.scratchFile("journal")
	again := func(ctx context.Context) (sample, error) {
		s, err := whole(plain, "--journal="+journal)(ctx)
		return s, errors.Join(err, os.Remove(journal))
	}
	programs := []string{"`map`", "HTTPS, HTTP/2 and gzip", "`POST /v1/map`", "`--journal`", "`--journal`, again", "filters"}
	runs, err := inTurn(ctx, b.Runs, whole(plain), whole(secure), b.posting(plain, pages), whole(plain, "--journal="+journal), again, whole(plain, filters...))
	if err != nil {
		return err
	}
	work := count(pages) + " generated pages"
	b.table.add(work, programs[0], runs[0])
	for i := 1; i < len(runs); i++ {
		b.table.add(work, programs[i], runs[i], atMost(runs[i].wall()/runs[0].wall(), farBehind, "x the time of `map`"))
	}
	return b.politePath(ctx)
}

// posting maps a site through a worker's HTTP door.
func (b *bench) posting(s *site, pages int) trial {
	request := fmt.Sprintf(`{"url": %q, "limit": 100000, "maxPages": 0, "timeout": %d}`, s.origin, patience.Milliseconds())
	return func(ctx context.Context) (sample, error) {
		return b.withWorkers(ctx, 1, []string{connectTo(s.origin), "--concurrency=16"}, func(w *workers) (sample, error) {
			started := time.Now()
			resp, err := http.Post(w.httpURL+"/v1/map", "application/json", strings.NewReader(request))
			if err != nil {
				return sample{}, err
			}
			defer resp.Body.Close()
			body, err := io.ReadAll(resp.Body)
			took := sample{wall: time.Since(started).Seconds()}
			if err != nil || resp.StatusCode != http.StatusOK {
				return took, errors.Join(err, fmt.Errorf("POST /v1/map: %s: %.300s", resp.Status, body))
			}
			return took, errors.Join(namesIn(bytes.NewReader(body), pages-1), s.log.served(pages)(""))
		})
	}
}

// politePath shows whether a map at the default rate uses all of that rate.
func (b *bench) politePath(ctx context.Context) error {
	const defaultRate = 40
	pages := b.scaled(200)
	site, err := b.servePages(pages, false)
	if err != nil {
		return err
	}
	defer site.Close()
	runs, err := inTurn(ctx, b.Runs, b.trialOf(b.mapstage(append([]string{"map", site.origin}, filters...)...), names(pages-1), site.log.served(pages)))
	if err != nil {
		return err
	}
	b.table.add(count(pages)+" generated pages", "the default `--rate`, filters", runs[0],
		atMost(runs[0].wall()/(float64(pages)/defaultRate), 1.15, "x the pages over 40"))
	return nil
}
