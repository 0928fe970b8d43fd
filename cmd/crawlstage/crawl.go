package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/discovery/robots"
	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/stage"
)

// page is a line of the output.
type page struct {
	Job    string `json:"job"`
	URL    string `json:"url"`
	Status int    `json:"status,omitempty"`
	Type   string `json:"type,omitempty"`
	Title  string `json:"title,omitempty"`
	Text   string `json:"text,omitempty"`
	Error  string `json:"error,omitempty"`
}

type crawler struct {
	client        *fetch.Client
	respectRobots bool
	out           *output
}

// crawl returns nil only when every URL of the batch has its line. A page that
// fails gets one too, since an error here would bring the whole batch again.
func (c *crawler) crawl(ctx context.Context, batch *stage.Batch) error {
	session := c.client.NewSession(fetch.SessionConfig{})
	defer session.Close()
	rulesOf := map[string]func() (*robots.Rules, error){}
	var pages errgroup.Group
	firstOrigin, _ := weburl.Split(batch.URLs[0].URL)
	pages.SetLimit(c.client.Concurrency(firstOrigin))
	for _, record := range batch.URLs {
		origin, _ := weburl.Split(record.URL)
		if rulesOf[origin] == nil {
			rulesOf[origin] = sync.OnceValues(func() (*robots.Rules, error) { return c.readRobots(ctx, session, origin) })
		}
		rules := rulesOf[origin]
		pages.Go(func() error {
			p := page{Job: batch.ID, URL: record.URL}
			if err := p.fetch(ctx, session, rules); ctx.Err() != nil {
				return ctx.Err() // stopping is not the page's fault
			} else if err != nil {
				p.Error = err.Error()
			}
			return c.out.write(p)
		})
	}
	if err := pages.Wait(); err != nil {
		return err
	}
	return c.out.sync()
}

// readRobots asks again, since the file may have changed since the map, and a submitted plan may be old.
func (c *crawler) readRobots(ctx context.Context, session *fetch.Session, origin string) (*robots.Rules, error) {
	if !c.respectRobots {
		return nil, nil
	}
	body, _, err := session.Robots(ctx, origin, robots.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("robots.txt: %w", err)
	}
	rules := robots.Parse(body, robots.Token(c.client.UserAgent()))
	if rules.CrawlDelay > discovery.MaxCrawlDelay {
		return nil, fmt.Errorf("robots.txt asks for a Crawl-delay of over %v", discovery.MaxCrawlDelay)
	}
	session.SetCrawlDelay(origin, rules.CrawlDelay)
	return rules, nil
}

// fetch follows no redirect: the map lists a target that is in scope as a URL of its own.
func (p *page) fetch(ctx context.Context, session *fetch.Session, readRules func() (*robots.Rules, error)) error {
	rules, err := readRules()
	if err != nil {
		return err
	}
	if _, path := weburl.Split(p.URL); !rules.Allows(path) {
		return errors.New("robots.txt disallows it")
	}
	response, err := session.Get(ctx, fetch.Request{URL: p.URL}, func(response fetch.Response, body io.Reader) (err error) {
		p.Title, p.Text, err = readText(body, response.Header.Get("Content-Type"))
		return err
	})
	p.Status, p.Type = response.Status, response.Header.Get("Content-Type")
	if err == nil && p.Status >= http.StatusBadRequest {
		return &fetch.StatusError{Status: p.Status}
	}
	return err
}
