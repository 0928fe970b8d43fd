//go:build unix

package audit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mapstage/mapstage/discovery"
)

const markup = `</script><img src=/injected onerror="injected=1"><!--<script>`

func TestPageInABrowser(t *testing.T) {
	quoted := fmt.Sprintf("%q", markup)
	var site strings.Builder
	site.WriteString(`{"url": "~/", "sitemap": "~/s.xml", "clicks": 0, "status": 200},
		{"url": "~/<b>bold</b>?'&amp;", "clicks": 12, "status": 200, "parent": "javascript:injected=1", "title": ` + quoted + `},
		{"url": "~/a", "clicks": 1, "status": 404, "inlinks": 10, "text": "Sale"},
		{"url": "~/b", "clicks": 1, "status": 500, "inlinks": 1200, "text": "Spring sale"},
		{"url": "~/c", "clicks": 3, "status": 410, "inlinks": 9, "text": ` + quoted + `}`)
	for i := range 100_000 {
		fmt.Fprintf(&site, `,{"url": "~/shop/p%05d", "sitemap": "~/s.xml", "status": 200}`, i)
	}
	report := newReport(t, `"coverage": "exhaustive"`, site.String())
	report.Gaps = append(report.Gaps, discovery.Gap{Reason: "trap", Count: 1, Message: markup})

	saw := visit(t, written(t, report.WriteHTML))
	want := map[string]string{
		"verdict": "100,004 of 100,005 URLs need attention", "cards": "3|0|100,000|1|0",
		"styled": "grid", "background": "rgb(245, 246, 248)", "gap": "trap (1) " + markup,

		"unsorted": "10|1,200|9", "ascending": "9|10|1,200", "descending": "1,200|10|9",
		"filteredInOrder": "1,200|10", "filteredOut": "No row matches.",

		"firstPage": "1–25 of 100,000 /shop/p00000", "secondPage": "26–50 of 100,000 /shop/p00025",
		"lastFirst": "1–25 of 100,000 /shop/p99999", "filtered": "1–10 of 10 /shop/p99999",

		"title": markup, "url": "/%3Cb%3Ebold%3C/b%3E?%27&amp;", "parent": "javascript:injected=1", "otherLinks": "", "injected": "",

		"directories": "https://a.test/100,005|shop/100,000|%3Cb%3Ebold%3C/1", "opened": "400 Show more (99,600 left)",
		"chart": "Start page|1|1 click|2|2 clicks|0|3 clicks|1|4 clicks|0|5 clicks|0|6 clicks|0|7 clicks|0|8 clicks|0|9 clicks|0|10 or more|1|No route|100,000",

		"small": "true", "fetch": "refused", "error": "",
	}
	for step := range want {
		if saw[step] != want[step] {
			t.Errorf("%s: saw %q, want %q", step, saw[step], want[step])
		}
	}
}

// visit has testdata/visitor.html use the page in headless Chromium, and returns
// what it saw. Any request that the page makes to its server fails the test.
func visit(t *testing.T, page []byte) map[string]string {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so the page is not tried in a browser")
	}
	results := make(chan map[string]string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.ServeFile(w, r, "testdata/visitor.html")
		case "/audit.html":
			w.Write(page)
		case "/saw":
			var saw map[string]string
			if err := json.NewDecoder(r.Body).Decode(&saw); err != nil {
				t.Error(err)
			}
			results <- saw
		default:
			t.Errorf("the page requested %s", r.URL)
		}
	}))
	defer server.Close()

	// Not t.TempDir, which fails the test if a dying child process still writes there.
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(profile)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--user-data-dir=" + profile,
		"--blink-settings=preferredColorScheme=1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	browser := exec.CommandContext(ctx, chromium, append(args, server.URL)...)
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	browser.Cancel = func() error { return syscall.Kill(-browser.Process.Pid, syscall.SIGKILL) }
	ended := make(chan string, 1)
	go func() {
		output, err := browser.CombinedOutput()
		ended <- fmt.Sprintf("%v\n%s", err, output)
	}()
	select {
	case saw := <-results:
		cancel()
		<-ended
		return saw
	case output := <-ended:
		t.Fatalf("the browser ended before the visit did: %s", output)
		return nil
	}
}
