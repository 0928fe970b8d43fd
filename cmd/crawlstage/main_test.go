package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/testbin"
	"github.com/mapstage/mapstage/stage/worker"
)

func TestMain(m *testing.M) { testbin.Main(m) }

var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestChainOnAGeneratedSite(t *testing.T) {
	files, index := fstest.MapFS{}, "<title>Contents</title>"
	for i := range 90 {
		name := fmt.Sprintf("%s-%c%c.html", []string{"sql", "release", "guide"}[i%3], 'a'+i/26, 'a'+i%26)
		files[name] = &fstest.MapFile{Data: []byte("<title>" + name + "</title><p>Some words.")}
		index += "<a href=" + name + ">Next</a>"
	}
	files["index.html"] = &fstest.MapFile{Data: []byte(index)}
	testChain(t, files, 10)
}

func TestChainOnThePostgreSQLManual(t *testing.T) {
	const manual = "/usr/share/doc/postgresql-doc-15/html"
	if _, err := os.Stat(manual); err != nil {
		t.Skip("needs Debian's package postgresql-doc-15")
	}
	testChain(t, os.DirFS(manual), 100)
}

func TestWithoutAWorkerNothingIsCreated(t *testing.T) {
	c := newChain(t, fstest.MapFS{})
	crawl := c.startCrawl()
	crawl.awaitLog("waiting for the result stream")
	crawl.stop()
	for name := range c.connect().StreamNames(t.Context()).Name() {
		t.Errorf("%s was created before a worker said how many replicas to keep", name)
	}
}

// testChain maps a site twice, once under a policy, and crawls both jobs.
func testChain(t *testing.T, files fs.FS, batchSize int) {
	t.Parallel()
	t.Run("started first", func(t *testing.T) {
		c := newChain(t, files)
		crawl := c.startCrawl()
		crawl.awaitLog("waiting for the result stream")
		c.mapSite(batchSize)
		crawl.awaitLog(`"job crawled" job=all`, `"job crawled" job=planned`)
		c.checkOutput(false)
		crawl.stop()
	})
	t.Run("started late and killed", func(t *testing.T) {
		c := newChain(t, files)
		c.mapSite(batchSize)
		c.hangAfter = batchSize * 5 / 2
		crawl := c.startCrawl()
		<-c.hung
		check(t, crawl.Process.Kill())
		_ = crawl.Wait() // it reports the kill
		close(c.killed)

		crawl = c.startCrawl()
		crawl.awaitLog(`"job crawled" job=all`, `"job crawled" job=planned`)
		c.checkOutput(true)
		crawl.stop()
	})
}

// chain is a site, a broker, and what the crawl stage should and did ask for.
type chain struct {
	t      *testing.T
	broker *embedded.Server
	site   *httptest.Server
	out    string
	want   map[string][]string // URLs by job

	hangAfter    int // if set, the crawl stage's later requests hang until it is killed
	hung, killed chan struct{}

	mu        sync.Mutex
	requested []string
}

func newChain(t *testing.T, files fs.FS) *chain {
	t.Parallel()
	c := &chain{t: t, out: filepath.Join(t.TempDir(), "pages.jsonl"), hung: make(chan struct{}), killed: make(chan struct{})}
	var err error
	c.broker, err = embedded.Start(embedded.Config{Listen: "127.0.0.1:0", DataDir: t.TempDir()})
	check(t, err)
	t.Cleanup(c.broker.Close)
	c.site = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nDisallow: /release-\n")
			return
		}
		if r.UserAgent() == "crawler" {
			c.noteRequest(r)
		}
		http.FileServerFS(files).ServeHTTP(w, r)
	}))
	t.Cleanup(c.site.Close)
	return c
}

func (c *chain) noteRequest(r *http.Request) {
	c.mu.Lock()
	c.requested = append(c.requested, "http://"+r.Host+r.RequestURI)
	count := len(c.requested)
	c.mu.Unlock()
	if count == c.hangAfter {
		close(c.hung)
	}
	if c.hangAfter > 0 && count >= c.hangAfter {
		select {
		case <-c.killed:
		case <-r.Context().Done():
		}
	}
}

func (c *chain) connect() jetstream.JetStream {
	conn, err := c.broker.Connect()
	check(c.t, err)
	c.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	check(c.t, err)
	return js
}

// mapSite runs both jobs on a worker, and works out from their results what is to be crawled.
func (c *chain) mapSite(batchSize int) {
	t, js := c.t, c.connect()
	client, err := fetch.New(fetch.Config{AllowNetworks: loopback})
	check(t, err)
	t.Cleanup(client.Close)
	w, err := worker.New(t.Context(), js, worker.Config{Mapper: &discovery.Mapper{Client: client}, BatchSize: batchSize, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	ended := make(chan error, 1)
	go func() { ended <- w.Run(t.Context()) }()
	t.Cleanup(func() { check(t, <-ended) })

	jobs, disallowed := stage.NewClient(js, stage.Names{}), 0
	c.want = map[string][]string{}
	for id, policy := range map[string]string{"all": "null", "planned": `{"include": ["/sql-*"]}`} {
		_, err := jobs.Submit(t.Context(), discovery.Request{URL: c.site.URL, ID: id, Policy: json.RawMessage(policy)})
		check(t, err)
		_, err = jobs.Wait(t.Context(), id)
		check(t, err)
		result, err := jobs.Result(t.Context(), id)
		check(t, err)
		for url := range result.URLs() {
			if strings.HasPrefix(url, c.site.URL+"/release-") {
				disallowed++
			} else if id == "all" || strings.HasPrefix(url, c.site.URL+"/sql-") {
				c.want[id] = append(c.want[id], url)
			}
		}
	}
	if all, planned := len(c.want["all"]), len(c.want["planned"]); disallowed == 0 || planned < batchSize || all < 2*planned {
		t.Fatalf("%d allowed, %d planned and %d disallowed URLs are too few to test with", all, planned, disallowed)
	}
}

func (c *chain) checkOutput(killed bool) {
	t := c.t
	data, err := os.ReadFile(c.out)
	check(t, err)
	got, torn := map[string][]string{}, 0
	for line := range bytes.Lines(data) {
		var p page
		if json.Unmarshal(line, &p) != nil {
			torn++
			continue
		}
		got[p.Job] = append(got[p.Job], p.URL)
		if strings.Contains(p.URL, "/sql-") && (p.Status != 200 || p.Title == "" || p.Text == "" || p.Error != "" || !strings.HasPrefix(p.Type, "text/html")) {
			t.Errorf("got the line %.300s", line)
		}
	}
	if torn > 1 || torn > 0 && !killed {
		t.Errorf("%d lines are not JSON", torn)
	}
	for job, urls := range got {
		if slices.Sort(urls); killed {
			got[job] = slices.Compact(urls)
		}
	}
	if !maps.EqualFunc(got, c.want, slices.Equal) {
		t.Errorf("crawled %d and %d URLs, want exactly the %d allowed and the %d planned", len(got["all"]), len(got["planned"]), len(c.want["all"]), len(c.want["planned"]))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if requested := slices.Compact(slices.Sorted(slices.Values(c.requested))); !slices.Equal(requested, c.want["all"]) {
		t.Errorf("requested %d URLs, want exactly the %d allowed", len(requested), len(c.want["all"]))
	}
}

// process is a running crawlstage.
type process struct {
	*exec.Cmd
	t   *testing.T
	log *bufio.Scanner
}

func (c *chain) startCrawl() *process {
	cmd := exec.CommandContext(c.t.Context(), testbin.Path(c.t, "crawlstage"), "--nats-url", c.broker.URL(), "--out", c.out,
		"--allow-network", "127.0.0.0/8", "--rate", "0", "--user-agent", "crawler", "--batches", "2", "--takeover", c.takeover())
	stderr, err := cmd.StderrPipe()
	check(c.t, err)
	check(c.t, cmd.Start())
	giveUp := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	c.t.Cleanup(func() { giveUp.Stop() })
	return &process{cmd, c.t, bufio.NewScanner(stderr)}
}

// takeover is short only where repeats are expected, since a loaded machine may cause some.
func (c *chain) takeover() string {
	if c.hangAfter > 0 {
		return "2s"
	}
	return "1m"
}

// awaitLog reads the log until it has held each of the texts.
func (p *process) awaitLog(texts ...string) {
	p.t.Helper()
	for len(texts) > 0 {
		if !p.log.Scan() {
			p.t.Fatalf("the log ended without %q", texts)
		}
		p.t.Log(p.log.Text())
		texts = slices.DeleteFunc(texts, func(text string) bool { return strings.Contains(p.log.Text(), text) })
	}
}

func (p *process) stop() {
	check(p.t, p.Process.Signal(syscall.SIGTERM))
	check(p.t, p.Wait())
}
