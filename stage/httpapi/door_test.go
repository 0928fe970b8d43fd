package httpapi_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/httpapi"
	"github.com/mapstage/mapstage/stage/internal/stagetest"
	"github.com/mapstage/mapstage/stage/metrics"
	"github.com/mapstage/mapstage/stage/worker"
)

// door is a broker, a worker and its HTTP server. The worker takes no request before startWorker.
type door struct {
	t      *testing.T
	url    string
	js     jetstream.JetStream
	jobs   *stage.Client
	worker *worker.Worker
	stop   func()
}

type options struct {
	keys    []string
	maxMaps int
	guarded bool // the test's sites are not an allowed network
	exposed bool // the listener says that it is on every interface
}

type exposedListener struct{ net.Listener }

func (exposedListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func startDoor(t *testing.T, o options) *door {
	t.Parallel()
	d, log := &door{t: t}, slog.New(slog.DiscardHandler)
	d.js = stagetest.Connect(t, stagetest.StartBroker(t, embedded.Config{}))
	d.jobs = stage.NewClient(d.js, stage.Names{})

	fetching := fetch.Config{RetryDelay: time.Millisecond, StallTimeout: time.Hour}
	if !o.guarded {
		fetching.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	}
	client, err := fetch.New(fetching)
	d.check(err)
	t.Cleanup(client.Close)
	mapper, gauges := &discovery.Mapper{Client: client}, metrics.New("test")
	d.worker, err = worker.New(t.Context(), d.js, worker.Config{Mapper: mapper, Metrics: gauges, Logger: log, Slots: 2, BatchSize: 400})
	d.check(err)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.check(err)
	d.url = "http://" + listener.Addr().String()
	if o.exposed {
		listener = exposedListener{listener}
	}
	d.stop = d.background(func(ctx context.Context) error {
		return httpapi.Serve(ctx, listener, httpapi.Config{
			Mapper: mapper, Jobs: d.jobs, Metrics: gauges, Ready: d.worker.Ready, Keys: o.keys, MaxMaps: o.maxMaps, Log: log,
		})
	})
	return d
}

func (d *door) startWorker() (stop func()) { return d.background(d.worker.Run) }

func (d *door) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(d.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			d.t.Error(err)
		}
	})
	d.t.Cleanup(stop)
	return stop
}

func (d *door) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// answer has the fields of every kind of answer that the tests look at.
type answer struct {
	code   int
	header http.Header
	body   string

	stage.Completion
	URLs       []struct{ URL string }
	StatusURL  string
	NextCursor string
	Progress   *stage.Progress
}

func (a answer) paths(site *site) (paths []string) {
	for _, row := range a.URLs {
		paths = append(paths, strings.TrimPrefix(row.URL, site.URL))
	}
	return paths
}

// request takes headers as "Name: value".
func (d *door) request(method, path, body string, headers ...string) *http.Request {
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.url+path, strings.NewReader(body))
	d.check(err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	request.Close = true
	return request
}

func (d *door) send(request *http.Request) (answer, []byte) {
	d.t.Helper()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		d.t.Error(err)
		return answer{}, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && !strings.HasSuffix(request.URL.Path, ".json") {
		err = checkAnswer(request, response, body)
	}
	if err != nil {
		d.t.Errorf("%s %s: %v\n%.1000s", request.Method, request.URL.Path, err, body)
	}
	return answer{code: response.StatusCode, header: response.Header, body: string(body)}, body
}

// call makes a request, and holds the answer to the OpenAPI file.
func (d *door) call(method, path, body string, headers ...string) answer {
	d.t.Helper()
	got, data := d.send(d.request(method, path, body, headers...))
	if got.header.Get("Content-Type") == "application/json" {
		if err := json.Unmarshal(data, &got); err != nil {
			d.t.Error(err)
		}
	}
	return got
}

// want checks the status, and that the body holds each of the texts.
func (d *door) want(got answer, code int, texts ...string) answer {
	d.t.Helper()
	if got.code != code {
		d.t.Errorf("status %d, want %d: %.500s", got.code, code, got.body)
	}
	for _, text := range texts {
		if !strings.Contains(got.body, text) {
			d.t.Errorf("the answer lacks %q: %.500s", text, got.body)
		}
	}
	return got
}

// poll repeats a call until its answer fits: HTTP has no signal to wait on.
func (d *door) poll(method, path, body string, fits func(answer) bool) answer {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		got := d.call(method, path, body)
		if fits(got) {
			return got
		}
		if time.Now().After(deadline) {
			d.t.Fatalf("%s %s still gives %d: %.500s", method, path, got.code, got.body)
		}
	}
}

// site serves pages, in which SITE stands for its address. It also has
// /status/CODE, /away, and /hang, which answers only when its client leaves.
type site struct {
	*httptest.Server
	pages        sync.Map
	hung, unhung chan struct{}
}

func newSite(t *testing.T, pages map[string]string) *site {
	s := &site{hung: make(chan struct{}, 100), unhung: make(chan struct{}, 100)}
	for path, page := range pages {
		s.set(path, page)
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := s.pages.Load(r.URL.Path)
		status, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/status/"))
		switch {
		case found:
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, strings.ReplaceAll(page.(string), "SITE", "http://"+r.Host))
		case err == nil:
			w.WriteHeader(status)
		case r.URL.Path == "/away":
			http.Redirect(w, r, "http://other.test/", http.StatusFound)
		case r.URL.Path == "/hang":
			s.hung <- struct{}{}
			select {
			case <-r.Context().Done():
				s.unhung <- struct{}{}
			case <-t.Context().Done():
			}
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) set(path, page string) { s.pages.Store(path, page) }

// body is a request for a path of the site, with further fields.
func (s *site) body(path string, fields ...string) string {
	return "{" + strings.Join(append([]string{`"url": "` + s.URL + path + `"`}, fields...), ", ") + "}"
}

func sitemapOf(paths ...string) string {
	return "<urlset><url><loc>SITE" + strings.Join(paths, "</loc></url><url><loc>SITE") + "</loc></url></urlset>"
}

// largeSite has that many URLs, its start page included.
func largeSite(t *testing.T, urls int) *site {
	var paths []string
	for i := range urls - 1 {
		paths = append(paths, "/page/"+strconv.Itoa(i))
	}
	return newSite(t, map[string]string{"/": "<title>Home</title>", "/sitemap.xml": sitemapOf(paths...)})
}
