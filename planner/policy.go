package planner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery/glob"
	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/planner/internal/document"
)

// maxPolicySize is the most bytes that a policy may have.
const maxPolicySize = 1 << 20

// Policy says which rows of a map to select. The zero value selects every
// plain URL of the map's own origin.
type Policy struct {
	// Origin is the exact scheme, host and port. Default: the map's own, or its request's.
	Origin string `json:"origin,omitempty"`
	// PathPrefix starts and ends with a slash. Default: "/".
	PathPrefix string `json:"pathPrefix,omitempty"`
	// MaxURLs is the most URLs selected. Default: none.
	MaxURLs *int `json:"maxUrls,omitempty"`
	// Include holds globs for the only URLs to select. Default: all.
	Include []string `json:"include,omitempty"`
	// Exclude holds globs for URLs never to select.
	Exclude []string `json:"exclude,omitempty"`
	// Query says what becomes of a URL with a query. Default: Review.
	Query Handling `json:"query,omitempty"`
	// Encoded says what becomes of a URL with a % in its path. Default: Review.
	Encoded Handling `json:"encoded,omitempty"`
	// OnlyChanged passes over rows that are the same as in the earlier map.
	OnlyChanged bool `json:"onlyChanged,omitempty"`
}

// Handling says what becomes of a doubtful kind of URL.
type Handling string

// Review holds such URLs for a person, and Allow treats them like any other.
const (
	Review Handling = "review"
	Allow  Handling = "allow"
)

// ParsePolicy reads a policy from JSON, checks it and fills in its defaults.
// An unknown field is an error.
func ParsePolicy(data []byte) (Policy, error) {
	if len(data) > maxPolicySize {
		return Policy{}, invalidPolicy("it is larger than the limit of %d MiB", maxPolicySize>>20)
	}
	var policy Policy
	decoder := json.NewDecoder(document.Text(bytes.NewReader(data)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&policy); err != nil {
		return Policy{}, explainPolicy(err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return Policy{}, invalidPolicy("more follows the JSON object")
	}
	return policy.normalize()
}

// ReadPolicy is ParsePolicy for a file.
func ReadPolicy(r io.Reader) (Policy, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxPolicySize+1))
	if err != nil {
		return Policy{}, err
	}
	return ParsePolicy(data)
}

// SameButOnlyChanged reports whether two policies differ in nothing but OnlyChanged.
func (p Policy) SameButOnlyChanged(other Policy) bool {
	p.OnlyChanged, other.OnlyChanged = false, false
	mine, myErr := p.normalize()
	theirs, theirErr := other.normalize()
	mine.Include, theirs.Include = asSet(mine.Include), asSet(theirs.Include)
	mine.Exclude, theirs.Exclude = asSet(mine.Exclude), asSet(theirs.Exclude)
	return myErr == nil && theirErr == nil && reflect.DeepEqual(mine, theirs)
}

func asSet(globs []string) []string { return slices.Compact(slices.Sorted(slices.Values(globs))) }

// normalize checks the values, fills in the defaults but Origin's, and spells
// the origin, the prefix and the globs as a normalised URL does.
func (p Policy) normalize() (Policy, error) {
	var err error
	if p.Origin, err = normalOrigin(p.Origin); err != nil {
		return Policy{}, err
	}
	if p.PathPrefix, err = normalPrefix(p.PathPrefix); err != nil {
		return Policy{}, err
	}
	if p.Query, err = normalHandling("query", p.Query); err != nil {
		return Policy{}, err
	}
	if p.Encoded, err = normalHandling("encoded", p.Encoded); err != nil {
		return Policy{}, err
	}
	p.Include, p.Exclude = glob.EscapeAll(p.Include), glob.EscapeAll(p.Exclude)
	switch {
	case p.MaxURLs != nil && *p.MaxURLs < 1:
		return Policy{}, invalidPolicy("maxUrls is %d: give 1 or more, or leave it out for no cap", *p.MaxURLs)
	case p.MaxURLs != nil && p.OnlyChanged:
		return Policy{}, invalidPolicy("onlyChanged cannot go with maxUrls, as what was deferred would count as unchanged ever after")
	case slices.Contains(p.Include, ""):
		return Policy{}, invalidPolicy("include holds an empty glob")
	case slices.Contains(p.Exclude, ""):
		return Policy{}, invalidPolicy("exclude holds an empty glob")
	}
	return p, nil
}

func normalOrigin(given string) (string, error) {
	if given == "" {
		return "", nil
	}
	if weburl.HasCredentials(given) {
		return "", invalidPolicy("origin has credentials")
	}
	if url, err := weburl.Parse(given); err == nil && !strings.Contains(given, "#") {
		if origin, path := weburl.Split(url); path == "/" {
			return origin, nil
		}
	}
	return "", invalidPolicy("origin must be a scheme and a host with no path, such as https://example.com; a path goes in pathPrefix")
}

func normalPrefix(given string) (string, error) {
	if given == "" {
		return "/", nil
	}
	url, err := weburl.Parse("http://host" + given)
	if err != nil || given[0] != '/' || !strings.HasSuffix(given, "/") || strings.ContainsAny(given, "?#") {
		return "", invalidPolicy("pathPrefix is %q: give a path that starts and ends with /, such as /docs/", given)
	}
	_, prefix := weburl.Split(url)
	return prefix, nil
}

func normalHandling(field string, given Handling) (Handling, error) {
	switch Handling(strings.ToLower(strings.TrimSpace(string(given)))) {
	case "", Review:
		return Review, nil
	case Allow:
		return Allow, nil
	}
	return "", invalidPolicy("%s is %q: give review or allow", field, given)
}

func explainPolicy(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[string]string{
			"":        `a JSON object, such as {"pathPrefix": "/docs/"}`,
			"maxUrls": "a whole number", "onlyChanged": "true or false",
			"include": "a list of globs", "exclude": "a list of globs",
		}
		return invalidPolicy("%s must be %s, not %s", cmp.Or(mismatch.Field, "it"), cmp.Or(want[mismatch.Field], "a string"), mismatch.Value)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return invalidPolicy("it is not valid JSON at byte %d: %v", syntax.Offset, err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return invalidPolicy("its JSON is empty or cut off")
	}
	return invalidPolicy("%s; the fields are origin, pathPrefix, maxUrls, include, exclude, query, encoded and onlyChanged",
		strings.TrimPrefix(err.Error(), "json: "))
}

func invalidPolicy(format string, args ...any) error {
	return fmt.Errorf("invalid policy: "+format, args...)
}
