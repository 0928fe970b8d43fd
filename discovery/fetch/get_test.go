package fetch

import (
	"bufio"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// rawTargets records the request lines that reach it, also those that net/http's server would refuse.
func rawTargets(t *testing.T) (address string, targets <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	seen := make(chan string, 1)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			head := textproto.NewReader(bufio.NewReader(conn))
			line, _ := head.ReadLine()
			_, _ = head.ReadMIMEHeader()
			seen <- strings.Fields(line)[1]
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), seen
}

var oddTargets = []string{"/", "/a|b^c[d]", "/a%2Fb%41", "/a?", "/a??", "/?q=%&r={|}`", "//a/b%2F?c", "/a//b", "/*"}

func TestURLIsSentByteForByte(t *testing.T) {
	address, targets := rawTargets(t)
	session := newSession(t, Config{ConnectTo: []string{"::" + address}})
	for _, target := range append(oddTargets, "/20%-off", "/%") {
		mustGet(t, session, "http://example.com"+target)
		if got := <-targets; got != target {
			t.Errorf("sent %q for %q", got, target)
		}
	}
	mustGet(t, session, "http://example.com//a|%")
	if got := <-targets; got != "http://example.com//a|%" {
		t.Errorf("sent %q, want the absolute form", got)
	}
}

func TestURLIsSentByteForByteOverHTTP2(t *testing.T) {
	site := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto+" "+r.Host+r.RequestURI)
	})
	session := newSession(t, site.config())
	for _, target := range append(oddTargets, "//a|b") {
		if got := mustGet(t, session, "https://example.com"+target); got != "HTTP/2.0 example.com"+target {
			t.Errorf("sent %q for %q", got, target)
		}
	}
}

func TestAnyLocationReachesTheCaller(t *testing.T) {
	site := serveRaw(t, "HTTP/1.1 302 Found\r\nLocation: /50% off\\now\r\nContent-Length: 0\r\n\r\n")
	resp, _, err := get(t, newSession(t, site.config()), "http://example.com/")
	if err != nil || resp.Header.Get("Location") != `/50% off\now` || site.requests.Load() != 1 {
		t.Errorf("got %v, %v after %d requests", resp, err, site.requests.Load())
	}
}

func TestConditionalRequest(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"v1"`)
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader("hello"))
	})
	session := newSession(t, site.config())
	first, _, _ := get(t, session, "http://example.com/")
	for _, req := range []Request{{ETag: first.Header.Get("ETag")}, {LastModified: first.Header.Get("Last-Modified")}} {
		req.URL = "http://example.com/"
		if resp, err := session.Get(t.Context(), req, nil); err != nil || resp.Status != http.StatusNotModified {
			t.Errorf("%+v: status %d, error %v", req, resp.Status, err)
		}
	}
	mustGet(t, session, "http://example.com/") // the validators did not stick
}

func TestStatusesAreRetriedOnlyIfTheyMayPass(t *testing.T) {
	for status, tries := range map[int]int{301: 1, 403: 1, 404: 1, 429: maxTries, 500: maxTries, 503: maxTries} {
		site := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", status) })
		resp, body, err := get(t, newSession(t, site.config()), "http://example.com/")
		if err != nil || resp.Status != status || body != "" || site.requests.Load() != int64(tries) {
			t.Errorf("%d: status %d, body %q, error %v, %d tries", status, resp.Status, body, err, site.requests.Load())
		}
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for scheme, start := range map[string]func(testing.TB, http.HandlerFunc) *site{"http": serve, "https": serveTLS} {
		var tries atomic.Int64
		site := start(t, func(w http.ResponseWriter, r *http.Request) {
			switch tries.Add(1) {
			case 1:
				panic(http.ErrAbortHandler)
			case 2:
				_, _ = io.WriteString(w, "half")
				_ = http.NewResponseController(w).Flush()
				panic(http.ErrAbortHandler)
			case 3:
				w.WriteHeader(http.StatusBadGateway)
			default:
				hello(w, r)
			}
		})
		var results []Result
		config := site.config()
		config.Observe = func(result Result, _ time.Duration) { results = append(results, result) }
		if body := mustGet(t, newSession(t, config), scheme+"://example.com/"); body != "hello" {
			t.Errorf("%s: body %q", scheme, body)
		}
		if want := []Result{ResultConnection, ResultConnection, ResultServerError, ResultOK}; !slices.Equal(results, want) {
			t.Errorf("%s: observed %v, want %v", scheme, results, want)
		}
	}
}

func TestARequestOutlastsARateLimiterThatServesOthers(t *testing.T) {
	var tries atomic.Int64
	var session *Session
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/unlucky" && tries.Add(1) < maxTries+maxExtraTries {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	config := site.config()
	config.Observe = func(result Result, _ time.Duration) {
		if result == ResultThrottled { // another request gets through meanwhile
			_ = session.route("http://example.com").heed(Response{Status: http.StatusOK}, time.Now())
		}
	}
	session = newSession(t, config)
	mustGet(t, session, "http://example.com/unlucky")
}

func TestWaitingToRetryHoldsNoSlot(t *testing.T) {
	failed := make(chan struct{})
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			w.WriteHeader(http.StatusInternalServerError)
			close(failed)
		}
	})
	config := site.config()
	config.Concurrency, config.RetryDelay = 1, time.Hour
	session := newSession(t, config)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := session.Get(ctx, Request{URL: "http://example.com/down"}, nil)
		ended <- err
	}()
	<-failed
	mustGet(t, session, "http://example.com/up")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestReadersErrorIsReturnedAndNotRetried(t *testing.T) {
	site, own := serve(t, hello), errors.New("too large")
	resp, err := newSession(t, site.config()).Get(t.Context(), Request{URL: "http://example.com/"},
		func(Response, io.Reader) error { return own })
	if !errors.Is(err, own) || resp.Status != http.StatusOK || site.requests.Load() != 1 {
		t.Errorf("status %d, error %v, %d tries", resp.Status, err, site.requests.Load())
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	closed := serve(t, hello)
	closed.Close()
	untrusted := serveTLS(t, hello).config()
	untrusted.RootCAs = x509.NewCertPool()
	for _, c := range []struct {
		config    Config
		url, want string
		retryable bool
	}{
		{closed.config(), "http://example.com/", "refused", true},
		{Config{resolver: serveDNS(t, zone(nil))}, "http://nowhere.test/", "DNS", false},
		{Config{resolver: serveDNS(t, zone(nil)), Rate: 1}, "http://nowhere.test/", "DNS", false},
		{untrusted, "https://example.com/", "certificate is from an unknown authority", false},
		{serveTLS(t, hello).config(), "https://other.test/", "certificate is for another host", false},
		{serve(t, hello).config(), "https://example.com/", "does not speak TLS", false},
		{serveRaw(t, "\x1b[2Jsecret\r\n\r\n").config(), "http://example.com/", "not valid HTTP", false},
		{serveRaw(t, "").config(), "http://example.com/", "reset", true},
		{serveRaw(t, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf").config(), "http://example.com/", "reset", true},
	} {
		_, _, err := get(t, newSession(t, c.config), c.url)
		if message := fmt.Sprint(err); !strings.Contains(message, c.want) || strings.Contains(message, "secret") || Retryable(err) != c.retryable {
			t.Errorf("got %q, retryable %t; want %q, %t", message, Retryable(err), c.want, c.retryable)
		}
	}
}

func TestLongRetryAfterBlocksEverySession(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "example.com" {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	client := newClient(t, site.config())
	first := client.NewSession(SessionConfig{})
	if resp, _, err := get(t, first, "http://example.com/"); !errors.Is(err, ErrBlocked) || resp.Status != http.StatusTooManyRequests {
		t.Fatalf("status %d, error %v", resp.Status, err)
	}
	first.Close()
	second := open(t, client, SessionConfig{})
	if _, _, err := get(t, second, "http://example.com/a"); !errors.Is(err, ErrBlocked) || !Retryable(err) || site.requests.Load() != 1 {
		t.Errorf("error %v after %d requests", err, site.requests.Load())
	}
	mustGet(t, second, "http://other.test/")
}

func TestFiftyRefusalsInARowBlockTheHost(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/open" {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	client := newClient(t, site.config())
	session := open(t, client, SessionConfig{})
	for range 2 {
		mustGet(t, session, "http://example.com/open")
		for range maxRefusals - 1 {
			if _, _, err := get(t, session, "http://example.com/"); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, path := range []string{"/", "/open"} {
		if _, _, err := get(t, session, "http://example.com"+path); !errors.Is(err, ErrBlocked) || Retryable(err) {
			t.Errorf("%s: got %v, want a lasting ErrBlocked", path, err)
		}
	}
	if got := site.requests.Load(); got != 2*maxRefusals+1 {
		t.Errorf("%d requests reached the host", got)
	}
	mustGet(t, open(t, client, SessionConfig{}), "http://example.com/open")
}

func BenchmarkGet(b *testing.B) {
	page := make([]byte, 26<<10)
	site := serve(b, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		_, _ = w.Write(page)
	})
	buffer := make([]byte, len(page))
	b.Run("fetch", func(b *testing.B) {
		session := newSession(b, site.config())
		for b.Loop() {
			_, err := session.Get(b.Context(), Request{URL: "http://example.com/a"}, func(_ Response, body io.Reader) error {
				_, err := io.ReadFull(body, buffer)
				return err
			})
			if err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("bare net/http", func(b *testing.B) {
		for b.Loop() {
			resp, err := site.Client().Get(site.URL + "/a")
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.ReadFull(resp.Body, buffer)
			_ = resp.Body.Close()
		}
	})
}
