// Package health reads what a row says of the state of its page, so that plans,
// audits and exported sitemaps agree on it.
package health

import (
	"net/http"

	"github.com/mapstage/mapstage/discovery"
)

// IsBroken reports whether the URL is known not to work.
func IsBroken(row *discovery.Row) bool {
	return row.Error != "" || row.Status >= http.StatusBadRequest
}

// IsRedirect reports whether the URL is known to redirect.
func IsRedirect(row *discovery.Row) bool {
	return row.Redirect != "" || row.Status/100 == 3 && row.Status != http.StatusNotModified
}

// Problems names all that keeps the URL from belonging in a sitemap.
func Problems(row *discovery.Row) []string {
	var problems []string
	if IsBroken(row) {
		problems = append(problems, "broken")
	}
	if IsRedirect(row) {
		problems = append(problems, "redirect")
	}
	if row.Noindex {
		problems = append(problems, "noindex")
	}
	if row.Disallowed {
		problems = append(problems, "disallowed")
	}
	if row.Canonical != "" && row.Canonical != row.URL {
		problems = append(problems, "canonical")
	}
	return problems
}
