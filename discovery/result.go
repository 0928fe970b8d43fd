package discovery

import "time"

// Version is the version of the result format and of the URL records.
const Version = 1

// Result is a finished map.
type Result struct {
	Summary
	// URLs is sorted bytewise and unique.
	URLs []Row `json:"urls"`
}

// Summary is a result without its rows.
type Summary struct {
	Version int  `json:"version"`
	OK      bool `json:"ok"`
	// Error says why the map failed. It is nil when OK is true.
	Error *Error `json:"error,omitempty"`
	// Request is the request as run, with its defaults filled in.
	Request Request `json:"request,omitzero"`
	// Origin is where the start URL's redirects ended.
	Origin     string    `json:"origin,omitempty"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt"`
	// Total is the number of rows.
	Total int `json:"total"`
	// Truncated is true only if the request's limit left out a URL that was found.
	Truncated bool     `json:"truncated"`
	Coverage  Coverage `json:"coverage"`
	Gaps      []Gap    `json:"gaps"`
	// Skipped counts the distinct URLs that were met but are not rows.
	Skipped  map[SkipReason]int `json:"skipped"`
	Sitemaps []Sitemap          `json:"sitemaps"`
	// Notes says why a map that was to build on an earlier one is a fresh one.
	Notes []string `json:"notes,omitempty"`
	// Removed holds the URLs of the earlier map that are gone. It and
	// Unconfirmed are nil unless the site was mapped again.
	Removed []string `json:"removed,omitzero"`
	// Unconfirmed holds those that this map lacks but cannot prove gone.
	Unconfirmed []string `json:"unconfirmed,omitzero"`
}

// Coverage says whether a map is complete.
type Coverage string

// A map is Exhaustive exactly when it did not fail and has no gaps.
const (
	Exhaustive Coverage = "exhaustive"
	Partial    Coverage = "partial"
)

// Row is all that a map knows of one URL.
type Row struct {
	URL     string   `json:"url"`
	Sources []Source `json:"sources"`
	// Depth is 0 for the start page, 1 for a sitemap entry, and else the length of the shortest route.
	Depth int `json:"depth"`
	// Clicks is the number of links from the start page, or nil if there is no such route.
	Clicks *int `json:"clicks,omitempty"`
	// Inlinks is the number of other pages that link here.
	Inlinks int `json:"inlinks,omitempty"`
	// Parent is the shallowest page that links or redirects here, and Text the text of its link.
	Parent string `json:"parent,omitempty"`
	Text   string `json:"text,omitempty"`
	// Status is 0 if the URL was not requested or gave no answer.
	Status       int    `json:"status,omitempty"`
	Title        string `json:"title,omitempty"`
	Disallowed   bool   `json:"disallowed,omitempty"`
	Redirect     string `json:"redirect,omitempty"`
	Canonical    string `json:"canonical,omitempty"`
	Noindex      bool   `json:"noindex,omitempty"`
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`
	// Error says why the page could not be read, where Status alone does not.
	Error string `json:"error,omitempty"`
	// Sitemap is a file that lists the URL. The next three are as published there.
	Sitemap    string `json:"sitemap,omitempty"`
	Lastmod    string `json:"lastmod,omitempty"`
	Changefreq string `json:"changefreq,omitempty"`
	Priority   string `json:"priority,omitempty"`
	// FoundAs is the address in the sitemap, where that was a twin's.
	FoundAs string `json:"foundAs,omitempty"`
	// Change compares the row with the earlier map. It is empty where nothing tells.
	Change Change `json:"change,omitempty"`
}

// Record is what was known of a URL when it was first listed.
type Record struct {
	URL        string `json:"url"`
	Source     Source `json:"source"`
	Depth      int    `json:"depth"`
	Parent     string `json:"parent,omitempty"`
	Text       string `json:"text,omitempty"`
	Lastmod    string `json:"lastmod,omitempty"`
	Disallowed bool   `json:"disallowed,omitempty"`
}

// Source is a way in which a URL was found.
type Source string

// The sources, in the order in which a row gives them.
const (
	SourceStart    Source = "start"
	SourceSitemap  Source = "sitemap"
	SourceLink     Source = "link"
	SourceRedirect Source = "redirect"
)

// Sources holds every Source.
var Sources = []Source{SourceStart, SourceSitemap, SourceLink, SourceRedirect}

// Change is how a row differs from the earlier map's.
type Change string

// The changes.
const (
	Added   Change = "added"
	Changed Change = "changed"
	Same    Change = "same"
)

// SkipReason says why a URL that was met is not a row.
type SkipReason string

// The reasons. Pages that are SkipFiltered, by include or search, are still walked.
const (
	SkipOtherOrigin   SkipReason = "otherOrigin"
	SkipOutsidePrefix SkipReason = "outsidePrefix"
	SkipExcluded      SkipReason = "excluded"
	SkipFiltered      SkipReason = "filtered"
)

// Sitemap is a sitemap file that was read, or should have been.
type Sitemap struct {
	URL    string `json:"url"`
	Status int    `json:"status,omitempty"`
	// Format is urlset, index, text, rss or atom.
	Format   string `json:"format,omitempty"`
	Entries  int    `json:"entries"`
	Redirect string `json:"redirect,omitempty"`
	Error    string `json:"error,omitempty"`
}
