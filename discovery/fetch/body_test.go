package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/mapstage/mapstage/discovery/wait"
)

func pack(format, text string) string {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch format {
	case "gzip":
		w = gzip.NewWriter(&packed)
	case "zlib":
		w = zlib.NewWriter(&packed)
	case "flate":
		w, _ = flate.NewWriter(&packed, flate.BestSpeed)
	case "zstd":
		w, _ = zstd.NewWriter(&packed)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestEncodings(t *testing.T) {
	page := strings.Repeat("<a href=/next>next</a>\n", 5000)
	zipped := pack("gzip", page)
	for name, c := range map[string]struct{ label, body, want, fault string }{
		"gzip":                  {label: "gzip", body: zipped, want: page},
		"zstd":                  {label: "zstd", body: pack("zstd", page), want: page},
		"deflate":               {label: "Deflate", body: pack("zlib", page), want: page},
		"deflate without frame": {label: "deflate", body: pack("flate", page), want: page},
		"twice":                 {label: "deflate, gzip", body: pack("gzip", pack("zlib", page)), want: page},
		"two members":           {label: "gzip", body: zipped + zipped, want: page + page},
		"junk after the end":    {label: "x-gzip", body: zipped + "\n", want: page},
		"empty":                 {label: "gzip"},
		"plain, called gzip":    {label: "gzip", body: page, want: page},
		"plain, called deflate": {label: "deflate", body: page, want: page},
		"plain, called br":      {label: "br", body: page, want: page},
		"gzip, called deflate":  {label: "deflate", body: zipped, want: page},
		"a charset as label":    {label: "UTF-8", body: page, want: page},
		"a gzipped file":        {label: "gzip", body: pack("gzip", zipped), want: zipped},
		"cut short":             {label: "gzip", body: zipped[:len(zipped)/2], fault: "damaged"},
		"zlib, called gzip":     {label: "gzip", body: pack("zlib", page), want: page},
		"a line end first":      {label: "gzip", body: "\r\n" + zipped, want: page},
		"a damaged start":       {label: "gzip", body: zipped[1:], fault: "damaged"},
		"not asked for":         {label: "br", body: "\x1b\x03\x00\xf8\x25", fault: "encoding br"},
		"too many layers":       {label: "gzip,gzip,gzip,gzip", body: zipped, fault: "too many"},
	} {
		site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", c.label)
			_, _ = io.WriteString(w, c.body)
		})
		_, body, err := get(t, newSession(t, site.config()), "http://example.com/")
		if c.fault == "" && (err != nil || body != c.want) {
			t.Errorf("%s: got %d bytes and %v, want %d bytes", name, len(body), err, len(c.want))
		}
		if c.fault != "" && (!strings.Contains(fmt.Sprint(err), c.fault) || Retryable(err)) {
			t.Errorf("%s: got %v, want a lasting error with %q", name, err, c.fault)
		}
	}
}

func TestSilentAndTricklingServersAreGivenUp(t *testing.T) {
	trickle := func(pause time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, ".")
				_ = http.NewResponseController(w).Flush()
				_ = wait.For(r.Context(), pause)
			}
		}
	}
	for name, handler := range map[string]http.HandlerFunc{
		"no answer":      func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"stalled body":   trickle(time.Hour),
		"trickling body": trickle(5 * time.Millisecond),
	} {
		for scheme, site := range map[string]*site{"http": serve(t, handler), "https": serveTLS(t, handler)} {
			config := site.config()
			config.StallTimeout = 100 * time.Millisecond
			_, _, err := get(t, newSession(t, config), scheme+"://example.com/")
			if !strings.Contains(fmt.Sprint(err), "timeout") || !Retryable(err) || site.requests.Load() > maxTimeouts {
				t.Errorf("%s over %s: error %v after %d tries", name, scheme, err, site.requests.Load())
			}
		}
	}
}

func TestASlowReaderIsNoStall(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1<<20)) })
	config := site.config()
	config.StallTimeout = 500 * time.Millisecond
	_, err := newSession(t, config).Get(t.Context(), Request{URL: "http://example.com/"}, func(_ Response, body io.Reader) error {
		_, first := body.Read(make([]byte, 1))
		time.Sleep((graceStalls + 1) * config.StallTimeout)
		_, rest := io.Copy(io.Discard, body)
		return errors.Join(first, rest)
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAnUnwantedEndlessBodyIsNotDownloaded(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = w.Write(make([]byte, 4096))
		}
	})
	if _, err := newSession(t, site.config()).Get(t.Context(), Request{URL: "http://example.com/"}, nil); err != nil {
		t.Error(err)
	}
	<-site.closed
}

func TestSmallUnreadBodiesKeepTheConnection(t *testing.T) {
	site := serve(t, http.NotFound)
	session := newSession(t, site.config())
	for range 50 {
		if _, _, err := get(t, session, "http://example.com/"); err != nil {
			t.Fatal(err)
		}
	}
	// A drain may run out of time on a busy machine.
	if got := site.connections.Load(); got > 5 {
		t.Errorf("50 requests took %d connections", got)
	}
}
