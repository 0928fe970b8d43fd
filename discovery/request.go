package discovery

import (
	"cmp"
	"encoding/json"
	"slices"
)

// MaxRequestSize is the most bytes that a request may have.
const MaxRequestSize = 64 << 10

// Request says what to map. Only URL is required: a nil field takes its default.
type Request struct {
	// URL is the start page. Without a scheme, https is assumed.
	URL string `json:"url"`
	// ID names the job in the stage. Default: generated.
	ID string `json:"id,omitempty"`
	// MaxDepth is the depth at which URLs are listed but not fetched. Default: none.
	MaxDepth *int `json:"maxDepth,omitempty"`
	// UseSitemap reads sitemaps. Default: true.
	UseSitemap *bool `json:"useSitemap,omitempty"`
	// UseLinks follows links. Default: true.
	UseLinks *bool `json:"useLinks,omitempty"`
	// Limit is the most URLs listed, counted after every filter. Default: none.
	Limit *int `json:"limit,omitempty"`
	// MaxPages is the most pages fetched, or 0 for no cap. Default: 10000.
	MaxPages *int `json:"maxPages,omitempty"`
	// Timeout is the most running time, in milliseconds. Default: none.
	Timeout *int `json:"timeout,omitempty"`
	// IncludeSubdomains also maps the hosts below the start host.
	IncludeSubdomains bool `json:"includeSubdomains"`
	// PathPrefix keeps other paths from being listed or fetched.
	PathPrefix string `json:"pathPrefix,omitempty"`
	// Exclude holds globs for URLs that are neither listed nor fetched.
	Exclude []string `json:"exclude,omitempty"`
	// Include holds globs for the only URLs to list. Other pages are still walked.
	Include []string `json:"include,omitempty"`
	// Search lists only URLs that hold it, ignoring case, in their address or in the text of a link to them.
	Search string `json:"search,omitempty"`
	// IgnoreParams holds globs for parameters to drop, beside jsessionid and phpsessid.
	IgnoreParams []string `json:"ignoreParams,omitempty"`
	// CutTraps stops at endless URL spaces. Default: true.
	CutTraps *bool `json:"cutTraps,omitempty"`
	// Retries is how often the stage tries a map again that failed with a retryable error. Default: 2.
	Retries *int `json:"retries,omitempty"`
	// Policy is for the planner, which also checks it.
	Policy json.RawMessage `json:"policy,omitempty"`
	// Previous is the id of an earlier job in the stage to map again.
	Previous string `json:"previous,omitempty"`
	// Meta is any JSON, which the stage echoes in every message.
	Meta json.RawMessage `json:"meta,omitempty"`
}

// Filtered reports whether the request leaves out URLs of its scope on
// purpose, so that even an exhaustive map is not the whole site.
func (r *Request) Filtered() bool {
	return r.PathPrefix != "" && r.PathPrefix != "/" || len(r.Exclude) > 0 || len(r.Include) > 0 || r.Search != ""
}

// SameFilters reports whether two requests ask for the same URLs of an origin,
// so that their maps can be compared. Caps do not count, nor does turning
// sitemaps or links off: those make a map partial.
func (r *Request) SameFilters(other *Request) bool {
	return r.IncludeSubdomains == other.IncludeSubdomains && r.Search == other.Search &&
		cmp.Or(r.PathPrefix, "/") == cmp.Or(other.PathPrefix, "/") &&
		sameSet(r.Include, other.Include) && sameSet(r.Exclude, other.Exclude) &&
		sameSet(slices.Concat(r.IgnoreParams, sessionParams), slices.Concat(other.IgnoreParams, sessionParams))
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}
