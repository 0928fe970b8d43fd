package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// Host holds the settings of one host.
type Host struct {
	// Rate, if set, replaces [Config.Rate].
	Rate *float64
	// Concurrency, if not 0, replaces [Config.Concurrency].
	Concurrency int
	// Headers go to this exact host, and over https only unless its key starts
	// with "http://".
	Headers map[string]string
}

// origin is a normalised origin in parts.
type origin struct {
	scheme    string
	host      string // an IPv6 address has no brackets
	port      string // never empty
	authority string // as in the Host header
}

func parseOrigin(text string) origin {
	scheme, host, port := weburl.SplitOrigin(text)
	if port == "" {
		port = "443"
		if scheme == "http" {
			port = "80"
		}
	}
	return origin{scheme, strings.Trim(host, "[]"), port, strings.TrimPrefix(text, scheme+"://")}
}

// parseAuthority normalises a host and optional port that a person typed.
func parseAuthority(scheme, authority string) (origin, bool) {
	url, err := weburl.Parse(scheme + "://" + authority)
	if err != nil || strings.ContainsAny(authority, "@*") {
		return origin{}, false
	}
	text, path := weburl.Split(url)
	return parseOrigin(text), path == "/"
}

// hostKey is a key of [Config.Hosts]. An empty port stands for every port.
type hostKey struct{ scheme, host, port string }

type hostSettings map[hostKey]Host

func parseHosts(hosts map[string]Host) (hostSettings, error) {
	settings := hostSettings{}
	for text, host := range hosts {
		key, err := parseHostKey(text)
		if err != nil {
			return nil, err
		}
		if _, twice := settings[key]; twice {
			return nil, fmt.Errorf("hosts: %s is named twice; merge its entries", key.host)
		}
		if err := host.check(); err != nil {
			return nil, fmt.Errorf("hosts: %s: %w", key.host, err)
		}
		settings[key] = host
	}
	return settings, nil
}

func parseHostKey(text string) (hostKey, error) {
	if strings.Contains(text, "@") {
		return hostKey{}, errors.New("hosts: a key must not hold credentials; put them in its headers")
	}
	scheme, authority, found := strings.Cut(strings.TrimSpace(text), "://")
	if !found {
		scheme, authority = "https", scheme
	}
	o, ok := parseAuthority(scheme, authority)
	if !ok {
		return hostKey{}, fmt.Errorf("hosts: %q is not a host; write it like example.com or http://example.com:8080", text)
	}
	if _, _, err := net.SplitHostPort(authority); err != nil {
		o.port = ""
	}
	return hostKey{o.scheme, o.host, o.port}, nil
}

func (h Host) check() error {
	for name, value := range h.Headers {
		// Neither is quoted: a mistyped line may hold a secret in either.
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("a header needs a name without spaces or colons, and a value of one line")
		}
	}
	return checkLimits(*cmp.Or(h.Rate, new(0.0)), h.Concurrency)
}

func checkLimits(rate float64, concurrency int) error {
	if rate < 0 || math.IsNaN(rate) {
		return fmt.Errorf("rate is %v; give the requests a second, or 0 for no cap", rate)
	}
	if concurrency < 0 {
		return fmt.Errorf("concurrency is %d; it must be at least 1", concurrency)
	}
	return nil
}

// of returns an origin's settings. The closest key wins.
func (s hostSettings) of(o origin) Host {
	for _, scheme := range [...]string{o.scheme, "http", "https"} {
		for _, port := range [...]string{o.port, ""} {
			host, ok := s[hostKey{scheme, o.host, port}]
			if !ok {
				continue
			}
			if scheme == "https" && o.scheme == "http" {
				host.Headers = nil
			}
			return host
		}
	}
	return Host{}
}

// connectRule is one of [Config.ConnectTo]. Any part may be empty.
type connectRule struct{ host, port, toHost, toPort string }

type connectRules []connectRule

func parseConnectRules(texts []string) (connectRules, error) {
	var rules connectRules
	for _, text := range texts {
		rule, ok := parseConnectRule(text)
		if !ok {
			return nil, fmt.Errorf("connect-to: %q is not HOST:PORT:ADDR:PORT; write it like example.com:443:10.0.0.5:8443", text)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseConnectRule(text string) (rule connectRule, ok bool) {
	const hostAndPort = `(\[[^\]]+\]|[^:]*):(\d*)`
	parts := regexp.MustCompile("^" + hostAndPort + ":" + hostAndPort + "$").FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return rule, false
	}
	var fromOK, toOK bool
	rule.host, rule.port, fromOK = parseEndpoint(parts[1], parts[2])
	rule.toHost, rule.toPort, toOK = parseEndpoint(parts[3], parts[4])
	return rule, fromOK && toOK
}

// parseEndpoint normalises those of a host and a port that are not empty.
func parseEndpoint(host, port string) (_, _ string, ok bool) {
	if port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return "", "", false
		}
		port = strconv.FormatUint(number, 10)
	}
	if host == "" {
		return "", port, true
	}
	o, ok := parseAuthority("http", host)
	return o.host, port, ok
}

// match returns the first rule for an origin, or the zero rule.
func (rules connectRules) match(o origin) connectRule {
	for _, rule := range rules {
		if cmp.Or(rule.host, o.host) == o.host && cmp.Or(rule.port, o.port) == o.port {
			return rule
		}
	}
	return connectRule{}
}
