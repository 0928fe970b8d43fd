package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/planner/audit"
)

// pipe runs the binary with the given stdin, and returns its stdout.
func pipe(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	cmd, stdout, stderr := binary(t, args...)
	cmd.Stdin = strings.NewReader(stdin)
	if err := cmd.Run(); err != nil {
		t.Fatalf("mapstage %s: %v\n%s", strings.Join(args, " "), err, stderr)
	}
	return stdout.String()
}

func TestPagesThatLinkOnlyToEachOtherAreOrphans(t *testing.T) {
	links := map[string]string{"/": "/near", "/near": "/far", "/far": "/", "/ping": "/pong", "/pong": "/ping"}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch next, isPage := links[r.URL.Path]; {
		case isPage:
			fmt.Fprintf(w, `<!doctype html><a href="%s">Next</a>`, next)
		case r.URL.Path == "/sitemap.xml":
			for path := range links {
				io.WriteString(w, "http://"+r.Host+path+"\n")
			}
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()

	for _, test := range []struct{ flag, orphans, candidates string }{
		{"--max-pages=0", "/ping/pong", ""},
		{"--max-depth=1", "", "/far/ping/pong"},
		{"--exclude=/near", "", "/far/ping/pong"},
	} {
		saved := pipe(t, "", "map", site.URL, "--format=json", test.flag)
		var report audit.Report
		if err := json.Unmarshal([]byte(pipe(t, saved, "audit", "-", "--format=json")), &report); err != nil {
			t.Fatal(err)
		}
		paths := func(findings []*audit.Finding) (joined string) {
			for _, finding := range findings {
				joined += strings.TrimPrefix(finding.URL, site.URL)
			}
			return joined
		}
		whole := test.orphans != ""
		if paths(report.Orphans) != test.orphans || paths(report.OrphanCandidates) != test.candidates ||
			report.Conclusive != whole || (report.Orphans != nil) != whole || (report.UnreadPages == 0) != whole {
			t.Errorf("%s: orphans %q, candidates %q in %+v", test.flag, paths(report.Orphans), paths(report.OrphanCandidates), report)
		}
	}
}
