package planner

import (
	"iter"
	"strings"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/glob"
	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/planner/internal/health"
	"github.com/mapstage/mapstage/planner/internal/urlindex"
)

// Disposition is what a policy makes of one row.
type Disposition string

// A row gets the first of these that fits.
const (
	Malformed     Disposition = "malformed"
	OtherOrigin   Disposition = "otherOrigin"
	OutsidePrefix Disposition = "outsidePrefix"
	Excluded      Disposition = "excluded"
	Duplicate     Disposition = "duplicate"
	Disallowed    Disposition = "disallowed"
	Broken        Disposition = "broken"
	Redirect      Disposition = "redirect"
	ReviewQuery   Disposition = "reviewQuery"
	ReviewEncoded Disposition = "reviewEncoded"
	Unchanged     Disposition = "unchanged"
	Deferred      Disposition = "deferred"
	Selected      Disposition = "selected"
)

var dispositions = []Disposition{
	Malformed, OtherOrigin, OutsidePrefix, Excluded, Duplicate, Disallowed, Broken, Redirect,
	ReviewQuery, ReviewEncoded, Unchanged, Deferred, Selected,
}

// Select calls selected for each row that Plan would select, in order, and
// returns the number of rows by disposition. An error from selected ends it.
func Select(policy Policy, summary discovery.Summary, rows iter.Seq[*discovery.Row], selected func(*discovery.Row) error) (map[Disposition]int, error) {
	judge, err := newJudge(policy, &summary, summary.Total)
	if err != nil {
		return nil, err
	}
	for row := range rows {
		if judge.decide(row).Disposition != Selected {
			continue
		}
		if err := selected(row); err != nil {
			return nil, err
		}
	}
	return judge.counts, nil
}

// judge applies a policy to the rows of one map, in order.
type judge struct {
	policy   Policy
	next     int
	firstRow *urlindex.Index
	counts   map[Disposition]int
}

func newJudge(policy Policy, summary *discovery.Summary, rows int) (*judge, error) {
	policy, err := policy.normalize()
	if err != nil {
		return nil, err
	}
	if policy.Origin == "" {
		if policy.Origin = originOf(summary); policy.Origin == "" {
			return nil, invalidPolicy("it has no origin, and the map names none: give one with --origin, such as https://example.com")
		}
	}
	counts := map[Disposition]int{}
	for _, disposition := range dispositions {
		counts[disposition] = 0
	}
	return &judge{policy: policy, firstRow: urlindex.New(rows), counts: counts}, nil
}

func (j *judge) decide(row *discovery.Row) Decision {
	decision := Decision{Index: j.next, URL: normalURL(row.URL)}
	j.next++
	if decision.Disposition = j.policy.ruleOut(decision.URL); decision.Disposition == "" {
		if first, seen := j.firstRow.Add(decision.URL, decision.Index); seen {
			decision.Disposition, decision.DuplicateOf = Duplicate, new(first)
		} else {
			decision.Disposition = j.weigh(decision.URL, row)
		}
	}
	j.counts[decision.Disposition]++
	return decision
}

// ruleOut gives the disposition of a URL that is outside the policy, or "".
func (p *Policy) ruleOut(url string) Disposition {
	if url == "" {
		return Malformed
	}
	switch origin, path := weburl.Split(url); {
	case origin != p.Origin:
		return OtherOrigin
	case !strings.HasPrefix(path, p.PathPrefix):
		return OutsidePrefix
	case glob.MatchURL(p.Exclude, url), len(p.Include) > 0 && !glob.MatchURL(p.Include, url):
		return Excluded
	}
	return ""
}

// weigh gives the disposition of a URL inside the policy that is met for the first time.
func (j *judge) weigh(url string, row *discovery.Row) Disposition {
	beforeQuery, _, hasQuery := strings.Cut(url, "?")
	switch {
	case row.Disallowed:
		return Disallowed
	case health.IsBroken(row):
		return Broken
	case health.IsRedirect(row):
		return Redirect
	case hasQuery && j.policy.Query == Review:
		return ReviewQuery
	case strings.Contains(beforeQuery, "%") && j.policy.Encoded == Review:
		return ReviewEncoded
	case j.policy.OnlyChanged && row.Change == discovery.Same:
		return Unchanged
	case j.policy.MaxURLs != nil && j.counts[Selected] == *j.policy.MaxURLs:
		return Deferred
	}
	return Selected
}

// normalURL returns "" for what is not an absolute http(s) URL, or has credentials.
func normalURL(given string) string {
	url, err := weburl.Parse(given)
	if err != nil || url != given && weburl.HasCredentials(given) {
		return ""
	}
	return url
}

// originOf returns a map's own origin, or its request's, or "".
func originOf(summary *discovery.Summary) string {
	start := summary.Request.URL
	if !strings.Contains(start, "://") {
		start = "https://" + start
	}
	for _, given := range []string{summary.Origin, start} {
		if url, err := weburl.Parse(given); err == nil {
			origin, _ := weburl.Split(url)
			return origin
		}
	}
	return ""
}
