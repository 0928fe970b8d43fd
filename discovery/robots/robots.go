// Package robots reads robots.txt as RFC 9309 defines it, and also its
// Sitemap and Crawl-delay lines. Parse a file once, then ask its Rules about
// any number of URLs, from any number of goroutines.
package robots

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is how much of a robots.txt a caller should read. RFC 9309 asks for
// at least 500 KiB.
const MaxSize = 2 << 20

// maxCrawlDelay keeps an absurd Crawl-delay from overflowing a Duration.
const maxCrawlDelay = 365 * 24 * time.Hour

// Rules is what one robots.txt says to one crawler.
type Rules struct {
	// Sitemaps holds the value of each Sitemap line, as written.
	Sitemaps []string
	// CrawlDelay is the longest Crawl-delay that addresses the crawler, or 0.
	CrawlDelay time.Duration

	index ruleIndex
}

// Allows reports whether the crawler may request the URL with this path and
// query. Nil Rules allow everything.
func (r *Rules) Allows(pathAndQuery string) bool {
	if r == nil || len(r.index.rules) == 0 || pathAndQuery == "/robots.txt" {
		return true
	}
	return r.index.allows(canonical(pathAndQuery))
}

// Parse returns the rules for the crawler with this [Token]. Lines that make
// no sense are skipped.
func Parse(body []byte, token string) *Rules {
	// These decoders replace what they cannot read, and never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	p := parser{token: token}
	for line := range strings.FieldsFuncSeq(string(text), isLineEnd) {
		line, _, _ = strings.Cut(line, "#")
		if key, value, found := strings.Cut(line, ":"); found {
			p.readLine(strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value))
		}
	}
	chosen := p.forAnyone
	if p.named {
		chosen = p.forUs
	}
	return &Rules{Sitemaps: p.sitemaps, CrawlDelay: chosen.delay, index: newRuleIndex(chosen.rules)}
}

// group is the merger of all groups that address one name.
type group struct {
	rules []rule
	delay time.Duration
}

// audience is whom a run of User-agent lines addresses.
type audience struct {
	us, anyone bool
	ended      bool // the next User-agent line starts a new run
}

func (a *audience) add(us, anyone bool) {
	if a.ended {
		*a = audience{}
	}
	a.us, a.anyone = a.us || us, a.anyone || anyone
}

type parser struct {
	token            string
	named            bool // some group names the token, so those for * do not count
	forUs, forAnyone group
	sitemaps         []string
	// RFC 9309 lets only a rule end a run of User-agent lines. Yet a delay is
	// meant for the names just above it, so it has an audience of its own.
	ofRules, ofDelay audience
}

func (p *parser) readLine(key, value string) {
	switch key {
	case "user-agent":
		// A name is letters, _ and -. What follows, such as a version, is ignored.
		name := value[:len(value)-len(strings.TrimLeftFunc(value, isNameRune))]
		us, anyone := name != "" && strings.EqualFold(name, p.token), Token(value) == "*"
		p.named = p.named || us
		p.ofRules.add(us, anyone)
		p.ofDelay.add(us, anyone)
	case "allow", "disallow":
		p.ofRules.ended, p.ofDelay.ended = true, true
		if g := p.groupOf(p.ofRules); g != nil && value != "" {
			g.rules = appendRule(g.rules, value, key == "allow")
		}
	case "crawl-delay":
		p.ofDelay.ended = true
		if g := p.groupOf(p.ofDelay); g != nil {
			g.delay = max(g.delay, parseDelay(value))
		}
	case "sitemap":
		if value != "" {
			p.sitemaps = append(p.sitemaps, value)
		}
	}
}

// groupOf returns nil for lines that address other crawlers.
func (p *parser) groupOf(a audience) *group {
	switch {
	case a.us:
		return &p.forUs
	case a.anyone:
		return &p.forAnyone
	}
	return nil
}

// Token returns a crawler's name in robots.txt: the first word of its User-Agent, up to any slash.
func Token(text string) string {
	text = strings.TrimSpace(text)
	if end := strings.IndexAny(text, "/ \t"); end >= 0 {
		return text[:end]
	}
	return text
}

// parseDelay reads seconds, also as "0,5" or "10s". Anything else is 0.
func parseDelay(value string) time.Duration {
	number := strings.TrimSuffix(Token(value), "s")
	if strings.Trim(number, "0123456789.,") != "" {
		return 0
	}
	seconds, _ := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64) // 0 if malformed
	return time.Duration(min(seconds, maxCrawlDelay.Seconds()) * float64(time.Second))
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

func isNameRune(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || r == '_' || r == '-' }
