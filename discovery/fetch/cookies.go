package fetch

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"
)

// A site that sets a new cookie on every page must not make each request
// larger than the last, until its own server refuses them.
const (
	maxCookies      = 1000
	maxCookieSize   = 4096
	maxCookieHeader = 8000
)

// cookieJar is a bounded jar that costs nothing until a cookie is set.
type cookieJar struct {
	mu    sync.Mutex
	jar   *cookiejar.Jar
	known map[cookieID]bool
}

type cookieID struct{ domain, path, name string }

func (j *cookieJar) store(u *url.URL, resp *http.Response) {
	if len(resp.Header["Set-Cookie"]) == 0 {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.jar == nil {
		j.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
		j.known = map[cookieID]bool{}
	}
	for _, line := range resp.Header["Set-Cookie"] {
		if cookie := parseCookie(line); cookie != nil && j.admit(u, cookie) {
			j.jar.SetCookies(u, []*http.Cookie{cookie})
		}
	}
}

// parseCookie returns a cookie with its name and value escaped, or nil. As they
// stand, net/http refuses some that browsers keep, such as JSON or "cart[id]".
func parseCookie(line string) *http.Cookie {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, ok := strings.Cut(pair, "=")
	if !ok || len(line) > maxCookieSize {
		return nil
	}
	escape := func(text string) string { return url.QueryEscape(strings.Trim(text, " \t")) }
	cookie, _ := http.ParseSetCookie(escape(name) + "=" + escape(value) + ";" + attributes)
	return cookie
}

// admit reports whether there is room for a cookie, and counts it.
func (j *cookieJar) admit(u *url.URL, cookie *http.Cookie) bool {
	id := cookieID{cookie.Domain, cookie.Path, cookie.Name}
	if id.domain == "" {
		id.domain = u.Host
	}
	if !strings.HasPrefix(id.path, "/") {
		id.path = path.Dir(u.Path)
	}
	if !j.known[id] && len(j.known) == maxCookies {
		return false
	}
	j.known[id] = true
	return true
}

// header returns the Cookie header for a URL, or "".
func (j *cookieJar) header(u *url.URL) string {
	j.mu.Lock()
	jar := j.jar
	j.mu.Unlock()
	if jar == nil {
		return ""
	}
	var pairs []string
	size := 0
	for _, cookie := range jar.Cookies(u) {
		pair, _ := url.QueryUnescape(cookie.Name + "=" + cookie.Value) // parseCookie escaped it
		if size += len(pair) + len("; "); size > maxCookieHeader {
			break
		}
		pairs = append(pairs, pair)
	}
	return strings.Join(pairs, "; ")
}
