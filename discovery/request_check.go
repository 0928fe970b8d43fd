package discovery

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mapstage/mapstage/discovery/weburl"
)

const (
	maxMetaSize = 4 << 10
	maxRetries  = 10
)

var (
	sessionParams = []string{"jsessionid", "phpsessid"}
	// A colon before a digit starts a port, as in localhost:8080.
	hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:\D`)
)

// ValidID reports whether id can name a job: 1 to 64 letters, digits, _ and -.
func ValidID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return id != "" && len(id) <= 64 && strings.Trim(id, allowed) == ""
}

// Normalize checks the request and returns it as it would run, with its
// defaults filled in. The error is an *Error that names the field, and the
// request then holds no more than a valid ID and Meta.
func (r Request) Normalize() (Request, error) {
	r.Meta, r.Policy = compact(r.Meta), compact(r.Policy)
	start, err := startURL(r.URL)
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return r.label(), err
	}
	r.URL = start
	r.UseSitemap, r.UseLinks, r.CutTraps = or(r.UseSitemap, true), or(r.UseLinks, true), or(r.CutTraps, true)
	r.MaxPages, r.Retries = or(r.MaxPages, 10000), or(r.Retries, 2)
	params := slices.Clone(sessionParams)
	for _, name := range r.IgnoreParams {
		if !slices.Contains(params, name) {
			params = append(params, name)
		}
	}
	r.IgnoreParams = params
	return r, nil
}

func startURL(typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	switch {
	case typed == "":
		return "", invalid("url is required")
	case strings.ContainsAny(typed, "\r\n"):
		return "", invalid("url must be one line: a request names one site")
	case strings.HasPrefix(typed, "//"):
		typed = "https:" + typed
	case strings.HasPrefix(typed, "/"):
		return "", invalid("url must name a host, as in https://example.com/docs/")
	case !hasScheme.MatchString(typed):
		typed = "https://" + typed
	}
	if weburl.HasCredentials(typed) {
		return "", invalid("url must not hold credentials: have the operator send them in a header")
	}
	url, err := weburl.Parse(typed)
	if err != nil {
		return "", invalid("url is not a valid http or https address: %v", err)
	}
	if len(url) > weburl.MaxLength {
		return "", invalid("url has %d bytes, and may have at most 8 KiB", len(url))
	}
	return url, nil
}

func (r *Request) check() error {
	for _, number := range []struct {
		name        string
		value       *int
		least, most int
	}{
		{"maxDepth", r.MaxDepth, 0, math.MaxInt32},
		{"limit", r.Limit, 1, math.MaxInt32},
		{"maxPages", r.MaxPages, 0, math.MaxInt32},
		{"timeout", r.Timeout, 1, math.MaxInt32},
		{"retries", r.Retries, 0, maxRetries},
	} {
		if number.value != nil && (*number.value < number.least || *number.value > number.most) {
			return invalid("%s must be from %d to %d, not %d", number.name, number.least, number.most, *number.value)
		}
	}
	switch {
	case r.ID != "" && !ValidID(r.ID):
		return invalid("id must be 1 to 64 letters, digits, _ and -")
	case r.Previous != "" && !ValidID(r.Previous):
		return invalid("previous must be a job's id: 1 to 64 letters, digits, _ and -")
	case r.Previous != "" && r.Previous == r.ID:
		return invalid("previous must name an earlier job, not this one")
	case r.PathPrefix != "" && (r.PathPrefix[0] != '/' || strings.ContainsAny(r.PathPrefix, "?#")):
		return invalid("pathPrefix must be a path that starts with /, as in /docs/")
	case slices.Contains(r.Include, ""):
		return invalid("include holds an empty glob")
	case slices.Contains(r.Exclude, ""):
		return invalid("exclude holds an empty glob")
	case slices.Contains(r.IgnoreParams, ""):
		return invalid("ignoreParams holds an empty name")
	case strings.ContainsFunc(r.Search, unicode.IsControl):
		return invalid("search holds a control character")
	case r.Policy != nil && (!json.Valid(r.Policy) || r.Policy[0] != '{'):
		return invalid("policy must be a JSON object")
	case r.Meta != nil && !json.Valid(r.Meta):
		return invalid("meta must be JSON")
	case len(r.Meta) > maxMetaSize:
		return invalid("meta has %d bytes, and may have at most 4 KiB", len(r.Meta))
	}
	return nil
}

// compact gives equal JSON equal bytes, and null the same as none. It leaves
// what is not JSON for check to refuse.
func compact(value json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	if len(value) > 0 && json.Compact(&out, value) != nil {
		return value
	}
	if out.Len() == 0 || out.String() == "null" {
		return nil
	}
	return out.Bytes()
}

func or[T bool | int](given *T, fallback T) *T {
	if given == nil {
		return &fallback
	}
	return given
}
