//go:build unix

package main

import (
	"context"
	"maps"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/sync/errgroup"
)

// referenceWalk lists a site's URLs with whole parsers and none of mapstage's
// code. It is for sites like the manuals: no robots.txt, sitemap, <base> or trap.
func referenceWalk(ctx context.Context, root string) ([]string, error) {
	transport := &http.Transport{MaxIdleConnsPerHost: runtime.GOMAXPROCS(0)}
	defer transport.CloseIdleConnections()

	listed := map[string]bool{root: true}
	for level := []string{root}; len(level) > 0; {
		found := make([][]string, len(level))
		var pages errgroup.Group
		pages.SetLimit(runtime.GOMAXPROCS(0))
		for i, url := range level {
			pages.Go(func() (err error) {
				found[i], err = referenceVisit(ctx, transport, url)
				return err
			})
		}
		if err := pages.Wait(); err != nil {
			return nil, err
		}
		level = nil
		for _, url := range slices.Concat(found...) {
			if strings.HasPrefix(url, root) && !listed[url] {
				listed[url], level = true, append(level, url)
			}
		}
	}
	return slices.Sorted(maps.Keys(listed)), nil
}

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// referenceVisit returns the URLs that a page links or redirects to.
func referenceVisit(ctx context.Context, transport http.RoundTripper, url string) (urls []string, err error) {
	base, err := whatwg.Parse(url)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()

	refs := resp.Header.Values("Location")
	if contentType := resp.Header.Get("Content-Type"); resp.StatusCode == http.StatusOK && strings.HasPrefix(contentType, "text/html") {
		text, err := charset.NewReader(resp.Body, contentType)
		if err != nil {
			return nil, err
		}
		tree, err := html.ParseWithOptions(text, html.ParseOptionEnableScripting(false))
		if err != nil {
			return nil, err
		}
		for node := range tree.Descendants() {
			if ref, found := referenceLink(node); found {
				ref, _, _ = strings.Cut(ref, "#")
				refs = append(refs, ref)
			}
		}
	}
	slices.Sort(refs)
	for _, ref := range slices.Compact(refs) {
		if target, err := base.Parse(ref); err == nil {
			urls = append(urls, percentEscape.ReplaceAllStringFunc(target.Href(true), strings.ToUpper))
		}
	}
	return urls, nil
}

var refreshTarget = regexp.MustCompile(`(?i)^[\d.\s]+[;,]\s*url\s*=\s*['"]?([^'"]+)`)

func referenceLink(node *html.Node) (ref string, found bool) {
	attribute := func(key string) (string, bool) {
		for _, a := range node.Attr {
			if a.Key == key {
				return a.Val, true
			}
		}
		return "", false
	}
	switch node.Data {
	case "a", "area":
		return attribute("href")
	case "frame", "iframe":
		return attribute("src")
	case "link":
		rels, _ := attribute("rel")
		_, translated := attribute("hreflang")
		for rel := range strings.FieldsSeq(strings.ToLower(rels)) {
			if rel == "canonical" || rel == "next" || rel == "prev" || rel == "alternate" && translated {
				return attribute("href")
			}
		}
	case "meta":
		header, _ := attribute("http-equiv")
		content, _ := attribute("content")
		if match := refreshTarget.FindStringSubmatch(content); match != nil && strings.EqualFold(header, "refresh") {
			return match[1], true
		}
	}
	return "", false
}
