package discovery_test

import (
	"testing"

	"github.com/mapstage/mapstage/discovery"
)

func TestCompare(t *testing.T) {
	type row = discovery.Row
	for name, c := range map[string]struct {
		earlier, later row
		want           discovery.Change
	}{
		"the same tag":           {row{Status: 200, ETag: "a", LastModified: "1"}, row{Status: 200, ETag: "a", LastModified: "2"}, discovery.Same},
		"another tag":            {row{Status: 200, ETag: "a"}, row{Status: 200, ETag: "b"}, discovery.Changed},
		"another date":           {row{Status: 200, LastModified: "1"}, row{Status: 200, LastModified: "2"}, discovery.Changed},
		"no validators":          {row{Status: 200, Lastmod: "1"}, row{Status: 200, Lastmod: "1"}, ""},
		"another status":         {row{Status: 404}, row{Status: 200}, discovery.Changed},
		"still gone":             {row{Status: 404}, row{Status: 404}, discovery.Same},
		"redirected elsewhere":   {row{Status: 301, Redirect: "a"}, row{Status: 301, Redirect: "b"}, discovery.Changed},
		"unfetched, same date":   {row{Status: 200, Lastmod: "1"}, row{Lastmod: "1"}, discovery.Same},
		"unfetched, later date":  {row{Lastmod: "1"}, row{Lastmod: "2"}, discovery.Changed},
		"unfetched, was broken":  {row{Status: 500, Lastmod: "1"}, row{Lastmod: "1"}, ""},
		"no longer disallowed":   {row{Disallowed: true, Lastmod: "1"}, row{Status: 200, Lastmod: "1"}, discovery.Changed},
		"no longer out of reach": {row{Error: "timeout"}, row{Status: 200}, discovery.Changed},
	} {
		if got := discovery.Compare(&c.earlier, &c.later); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
