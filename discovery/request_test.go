package discovery_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery"
)

func readRequest(data string) (discovery.Request, error) {
	request, err := discovery.ParseRequest([]byte(data))
	if err != nil {
		return request, err
	}
	return request.Normalize()
}

func TestRequestDefaults(t *testing.T) {
	const want = `{"url":"https://example.com/","useSitemap":true,"useLinks":true,"maxPages":10000,"includeSubdomains":false,` +
		`"ignoreParams":["jsessionid","phpsessid"],"cutTraps":true,"retries":2}`
	for _, data := range []string{
		want, " Example.com\r\n", "//example.com", "example.com:443#top", "\ufeff" + `{"URL": "example.com", "limit": null, "retries": 2.0, "meta": null}`,
	} {
		request, err := readRequest(data)
		if got, _ := json.Marshal(request); err != nil || string(got) != want {
			t.Errorf("%q gives %s, %v", data, got, err)
		}
	}
}

func TestBadRequestsNameTheCause(t *testing.T) {
	for data, want := range map[string]string{
		``:                                         "url is required",
		`ftp://example.com/`:                       "url is not a valid",
		`mailto:me@example.com`:                    "url",
		`two words`:                                "url is not a valid",
		`/docs/`:                                   "url must name a host",
		"a.example\nb.example":                     "one line",
		`https://me:secret@example.com/`:           "credentials",
		`me:secret@example.com`:                    "url",
		`me:1secret@example.com`:                   "credentials",
		`https://me:secret@exa mple.com/`:          "url",
		`["https://example.com"]`:                  "one JSON object",
		"{\n\"url\": }":                            "line 2",
		`{"url": "a.example"} {}`:                  "not valid JSON",
		`{"url": "a.example", "URL": "b.example"}`: `"URL" is given twice`,
		`{"url": 7}`:                               "url must be text",
		`{"url": "a.example", "depth": 1}`:         `unknown field "depth"`,
		`{"url": "a.example", "maxDepth": 1.5}`:    "maxDepth must be a whole number",
		`{"url": "a.example", "maxDepth": -1}`:     "maxDepth must be from 0",
		`{"url": "a.example", "limit": 0}`:         "limit must be from 1",
		`{"url": "a.example", "useLinks": "no"}`:   "useLinks must be true or false",
		`{"url": "a.example", "include": "/a"}`:    "include must be a list",
		`{"url": "a.example", "exclude": [""]}`:    "exclude",
		`{"url": "a.example", "id": "a.b"}`:        "id must be",
		`{"url": "a.example", "previous": "*"}`:    "previous must be",
		`{"url": "a.example", "pathPrefix": "d/"}`: "pathPrefix",
		`{"url": "a.example", "policy": []}`:       "policy",
		`{"url": "a.example", "meta": "` + strings.Repeat("x", 4096) + `"}`: "meta",
		strings.Repeat("x", 65537): "64 KiB",
	} {
		request, err := readRequest(data)
		failure, _ := errors.AsType[*discovery.Error](err)
		if failure == nil || failure.Code != discovery.CodeInvalidRequest || !strings.Contains(failure.Message, want) {
			t.Errorf("%.50q gives %v, want %q", data, err, want)
		} else if strings.Contains(failure.Message+request.URL, "secret") {
			t.Errorf("%q echoes its credentials", data)
		}
	}
}

func TestARefusedRequestKeepsItsLabel(t *testing.T) {
	for _, fault := range []string{`"aaa": 1`, `"limit": -1`} {
		request, err := readRequest(`{` + fault + `, "url": "a.example", "id": "job-1", "meta": [1]}`)
		if err == nil || request.ID != "job-1" || string(request.Meta) != "[1]" {
			t.Errorf("with %s: %+v, %v", fault, request, err)
		}
	}
}
