package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
)

// requestFlags has a flag for each field of a request. They are never settings:
// a request means the same wherever it runs.
type requestFlags struct {
	Request string `placeholder:"FILE" help:"A request as JSON, or - for stdin. The flags below replace its fields."`

	ID                *string       `placeholder:"ID" help:"The job's id, of up to 64 letters, digits, _ and -. Default: generated."`
	MaxDepth          *int          `placeholder:"N" help:"List URLs at this depth, but do not fetch them."`
	UseSitemap        *bool         `help:"Read sitemaps. On by default; =false turns it off."`
	UseLinks          *bool         `help:"Follow links. On by default; =false turns it off."`
	Limit             *int          `placeholder:"N" help:"Most URLs listed, counted after every filter."`
	MaxPages          *int          `placeholder:"N" help:"Most pages fetched; 0 for no cap. Default: 10000."`
	Timeout           *milliseconds `placeholder:"TIME" help:"Most running time, such as 30s, or in milliseconds."`
	IncludeSubdomains *bool         `help:"Also map the hosts below the start host."`
	PathPrefix        *string       `placeholder:"PATH" help:"Neither list nor fetch other paths."`
	Exclude           []string      `placeholder:"GLOB" sep:"none" help:"Neither list nor fetch these. May be repeated."`
	Include           []string      `placeholder:"GLOB" sep:"none" help:"List only these; other pages are still walked. May be repeated."`
	Search            *string       `placeholder:"TEXT" help:"List only URLs with this in their address or in the text of a link to them."`
	IgnoreParams      []string      `placeholder:"GLOB" help:"Parameters to drop, beside jsessionid and phpsessid; * drops all."`
	CutTraps          *bool         `help:"Stop at endless URL spaces. On by default; =false turns it off."`
	Retries           *int          `placeholder:"N" help:"Further tries by the stage of a map that failed for a passing reason. Default: 2, or 0 with --wait."`
	Policy            string        `placeholder:"FILE" help:"The policy that selects URLs for a crawl: a file, or the JSON itself."`
	Previous          *string       `placeholder:"ID" help:"An earlier job of the stage, to map again."`
	Meta              string        `placeholder:"JSON" help:"Any JSON up to 4 KiB, echoed in every message."`
}

// read returns the request in the --request file, if any.
func (f *requestFlags) read(con *console) (discovery.Request, error) {
	if f.Request == "" {
		return discovery.Request{}, nil
	}
	data, err := con.readText(f.Request, discovery.MaxRequestSize)
	if err != nil {
		return discovery.Request{}, fmt.Errorf("--request: %w", err)
	}
	if text := bytes.TrimSpace(data); bytes.ContainsRune(text, '\n') && text[0] != '{' {
		return discovery.Request{}, fmt.Errorf("%s must be one JSON object, with no comment or other text before its {", f.Request)
	}
	return discovery.ParseRequest(data)
}

// overrides returns a function that sets the fields for which there are flags.
func (f *requestFlags) overrides(con *console) (func(*discovery.Request), error) {
	policy := []byte(f.Policy)
	if f.Policy != "" && !strings.HasPrefix(strings.TrimSpace(f.Policy), "{") {
		var err error
		if policy, err = readPolicyJSON(con, f.Policy); err != nil {
			return nil, err
		}
	}
	if f.Meta != "" && !json.Valid([]byte(f.Meta)) {
		return nil, fmt.Errorf(`--meta: want JSON, such as '{"client": "acme"}' or '"text"'`)
	}
	return func(r *discovery.Request) {
		r.MaxDepth = cmp.Or(f.MaxDepth, r.MaxDepth)
		r.UseSitemap = cmp.Or(f.UseSitemap, r.UseSitemap)
		r.UseLinks = cmp.Or(f.UseLinks, r.UseLinks)
		r.Limit = cmp.Or(f.Limit, r.Limit)
		r.MaxPages = cmp.Or(f.MaxPages, r.MaxPages)
		r.Timeout = cmp.Or((*int)(f.Timeout), r.Timeout)
		r.CutTraps = cmp.Or(f.CutTraps, r.CutTraps)
		r.Retries = cmp.Or(f.Retries, r.Retries)
		r.ID = *cmp.Or(f.ID, &r.ID)
		r.IncludeSubdomains = *cmp.Or(f.IncludeSubdomains, &r.IncludeSubdomains)
		r.PathPrefix = *cmp.Or(f.PathPrefix, &r.PathPrefix)
		r.Search = *cmp.Or(f.Search, &r.Search)
		r.Previous = *cmp.Or(f.Previous, &r.Previous)
		replace(&r.Exclude, f.Exclude)
		replace(&r.Include, f.Include)
		replace(&r.IgnoreParams, f.IgnoreParams)
		replace(&r.Policy, policy)
		replace(&r.Meta, []byte(f.Meta))
	}, nil
}

// readPolicyJSON reads a policy file that is to travel in requests.
func readPolicyJSON(con *console, name string) (json.RawMessage, error) {
	data, err := con.readText(name, discovery.MaxRequestSize)
	if err != nil {
		return nil, fmt.Errorf("--policy: %w", err)
	}
	if _, err := planner.ParsePolicy(data); err != nil {
		return nil, fmt.Errorf("--policy %s: %w", name, err)
	}
	return bytes.TrimSpace(data), nil
}

func replace[S ~[]E, E any](field *S, flag []E) {
	if len(flag) > 0 {
		*field = flag
	}
}

// milliseconds is typed as a number of them, or with a unit.
type milliseconds int

func (m *milliseconds) UnmarshalText(text []byte) error {
	if n, err := strconv.Atoi(string(text)); err == nil {
		*m = milliseconds(n)
		return nil
	}
	d, err := time.ParseDuration(string(text))
	if err != nil || d != 0 && d < time.Millisecond {
		return fmt.Errorf("want a time such as 30s or 5m, or a number of milliseconds, not %q", text)
	}
	*m = milliseconds(d.Milliseconds())
	return nil
}
