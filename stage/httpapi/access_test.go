package httpapi_test

import (
	"strings"
	"testing"

	"github.com/mapstage/mapstage/stage/httpapi"
)

func TestKeys(t *testing.T) {
	d := startDoor(t, options{keys: []string{"full", "read:partial"}, exposed: true})
	request := newSite(t, map[string]string{"/": "<title>Home</title>"}).body("/", `"meta": 1`)
	routes := [][2]string{{"POST", "/v1/map"}, {"GET", "/v1/jobs/a"}, {"GET", "/v1/jobs/a/urls"}, {"POST", "/v1/jobs"}, {"DELETE", "/v1/jobs/a"}, {"GET", "/v1/absent"}}
	refused := [6]int{401, 401, 401, 401, 401, 401}
	for authorization, statuses := range map[string][6]int{
		"Bearer full":         {200, 404, 404, 202, 404, 404},
		"bearer  partial":     {200, 404, 404, 403, 403, 404},
		"":                    refused,
		"Bearer":              refused,
		"Bearer ful":          refused,
		"Bearer FULL":         refused,
		"Bearer read:partial": refused,
		"Basic full":          refused,
	} {
		for i, route := range routes {
			// With a key it does not matter who could have sent the request.
			got := d.call(route[0], route[1], request, "Authorization: "+authorization, "Host: maps.test", "Origin: https://app.test")
			if got.code != statuses[i] || (got.code == 401) != (got.header.Get("WWW-Authenticate") == "Bearer") {
				t.Errorf("%v with %q: status %d, want %d; headers %v", route, authorization, got.code, statuses[i], got.header)
			}
		}
	}
	d.want(d.call("GET", "/healthz", ""), 200)
	d.want(d.call("GET", "/metrics", ""), 200, "mapstage_requests_total")
}

func TestUnusableKeysAreRefused(t *testing.T) {
	for _, key := range []string{"", "read:", "top secret", "read: secret"} {
		err := httpapi.Config{Keys: []string{"sound", key}}.Check()
		if err == nil || !strings.Contains(err.Error(), "key 2") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v", key, err)
		}
	}
}

func TestNoKeyBeyondLoopback(t *testing.T) {
	d := startDoor(t, options{exposed: true})
	d.want(d.call("POST", "/v1/jobs", `{"url": "example.test"}`), 403, "--api-key")
	d.want(d.call("GET", "/v1/jobs/a", "", "Authorization: Bearer any"), 403, "--api-key")
	d.want(d.call("GET", "/healthz", "", "Host: worker:8080"), 200)
	d.want(d.call("GET", "/metrics", "", "Host: worker:8080"), 200)
}

func TestNoKeyAndWebPages(t *testing.T) {
	d := startDoor(t, options{})
	for header, admitted := range map[string]bool{
		"Content-Type: application/json":                  true,
		"Content-Type: application/x-www-form-urlencoded": true, // curl -d
		"Sec-Fetch-Mode: cors":                            true, // Node's fetch
		"Sec-Fetch-Site: none":                            true,
		"Host: LocalHost:8080":                            true,
		"Host: [::1]:8080":                                true,
		"Host: 127.0.0.2":                                 true,

		"Origin: https://page.test":                    false,
		"Origin: null":                                 false,
		"Origin: " + d.url:                             false,
		"Referer: https://page.test/":                  false,
		"Sec-Fetch-Site: cross-site":                   false,
		"Sec-Fetch-Site: same-site":                    false,
		"Sec-Fetch-Site: same-origin":                  false,
		"Host: rebound.test:8080":                      false,
		"Host: localhost.rebound.test":                 false,
		"Host: 127.0.0.1.rebound.test":                 false,
		"Host: 0.0.0.0:8080":                           false,
		"Content-Type: Text/Plain;charset=UTF-8":       false,
		"Content-Type: text/plain; a=1; a=2":           false,
		"Content-Type: multipart/form-data;boundary=x": false,
	} {
		post, get := d.call("POST", "/v1/jobs", `{"url": "example.test"}`, header), d.call("GET", "/v1/jobs/a", "", header)
		want := map[bool][2]int{true: {202, 404}, false: {403, 403}}[admitted]
		if got := [2]int{post.code, get.code}; got != want {
			t.Errorf("with %q, POST and GET give %v, want %v", header, got, want)
		}
	}
}
