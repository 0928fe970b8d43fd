package planner

import (
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/glob"
)

// minCrawlDepth serves where the map gives no depths, or only a sitemap's.
const minCrawlDepth = 2

// CrawlRequest bounds a crawler that follows links itself. It keeps that
// crawler inside the policy, but cannot name the selected URLs one by one.
type CrawlRequest struct {
	// URL is the first selected URL. It matches Include and not Exclude.
	URL string `json:"url"`
	// Limit is the number of selected URLs.
	Limit int `json:"limit"`
	// MaxDepth is the most clicks or depth of a selected row, and 2 at least.
	MaxDepth int      `json:"maxDepth"`
	Include  []string `json:"include"`
	Exclude  []string `json:"exclude"`
}

// CrawlRequest returns a request for a crawl of what the report selected, or nil if that is nothing.
func (r *Report) CrawlRequest() *CrawlRequest {
	if len(r.Selected) == 0 {
		return nil
	}
	request := &CrawlRequest{
		URL: r.Selected[0], Limit: len(r.Selected), MaxDepth: minCrawlDepth,
		Include: r.Policy.includeGlobs(), Exclude: append([]string{}, r.Policy.Exclude...),
	}
	if r.Policy.Query == Review {
		request.Exclude = append(request.Exclude, "*?*")
	}
	// A glob cannot tell a % in the path from one in a query that was allowed.
	if r.Policy.Encoded == Review && !slices.ContainsFunc(r.Selected, func(url string) bool { return strings.Contains(url, "%") }) {
		request.Exclude = append(request.Exclude, "*%*")
	}
	var row discovery.Row
	for _, decision := range r.Decisions {
		if decision.Disposition != Selected {
			continue
		}
		decision.Input.Decode(&row)
		request.MaxDepth = max(request.MaxDepth, row.Depth)
		if row.Clicks != nil {
			request.MaxDepth = max(request.MaxDepth, *row.Clicks)
		}
	}
	return request
}

// includeGlobs joins the prefix and Include, which must both hold, into globs of which any one may.
func (p *Policy) includeGlobs() []string {
	if len(p.Include) == 0 {
		return []string{p.PathPrefix + "*"}
	}
	var globs []string
	for _, pattern := range p.Include {
		prefix := p.PathPrefix
		if !strings.HasPrefix(pattern, "/") {
			prefix = p.Origin + prefix
		}
		// Cut the pattern wherever its front matches the prefix. A star at the cut may go on matching.
		for cut := range len(pattern) + 1 {
			front, rest := pattern[:cut], pattern[cut:]
			if strings.HasSuffix(front, "*") {
				rest = "*" + rest
			}
			if glob.Match(front, prefix) {
				globs = append(globs, prefix+rest)
			}
		}
	}
	return asSet(globs)
}
