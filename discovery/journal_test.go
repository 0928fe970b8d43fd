package discovery_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mapstage/mapstage/discovery"
)

func runJournal(ctx context.Context, t *testing.T, s *site, path string, request discovery.Request) (*discovery.Result, error) {
	t.Helper()
	journal, err := discovery.OpenJournal(path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err := journal.Close(); err != nil {
			t.Error(err)
		}
	}()
	request.URL = home
	state, err := journal.Run(ctx, s.mapper(t), request, discovery.Options{})
	if err != nil {
		return nil, err
	}
	return state.Result(), nil
}

func mustJournal(t *testing.T, s *site, path string, request discovery.Request) *discovery.Result {
	t.Helper()
	result, err := runJournal(t.Context(), t, s, path, request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// interrupt runs a map until it asks for /stop.
func interrupt(t *testing.T, s *site, path string, r routes) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r["/stop"] = func(w http.ResponseWriter, r *http.Request) {
		cancel()
		hang(w, r)
	}
	s.set(r)
	if _, err := runJournal(ctx, t, s, path, discovery.Request{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the map to be cancelled", err)
	}
	r["/stop"] = page("/last")
	s.set(r)
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func fileOf(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "site.journal")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// tagged is a page with a validator, which counts the times that it is sent whole.
func tagged(sent *atomic.Int32, hrefs ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		tag := fmt.Sprintf("%q", strings.Join(hrefs, ","))
		if r.Header.Get("If-None-Match") != tag {
			sent.Add(1)
		}
		w.Header().Set("ETag", tag)
		http.ServeContent(w, r, "page.html", time.Time{}, strings.NewReader(anchors(hrefs...)))
	}
}

func changesOf(result *discovery.Result) string {
	var changes []string
	for _, row := range result.URLs {
		changes = append(changes, strings.TrimPrefix(row.URL, home)+":"+string(row.Change))
	}
	return strings.ReplaceAll(fmt.Sprint(changes, " removed ", result.Removed, " unconfirmed ", result.Unconfirmed), home, "")
}

func TestAJournalResumes(t *testing.T) {
	s, path := serve(t, nil), filepath.Join(t.TempDir(), "new.journal")
	interrupt(t, s, path, routes{"/": page("/a"), "/a": page("/stop")})
	whole := contents(t, path)
	siteCase{urls: "/ /a /stop /last", never: "/ /a"}.check(t, s, mustJournal(t, s, path, discovery.Request{}))

	for name, torn := range map[string][]byte{
		"in the header":     whole[:5],
		"in the last frame": whole[:len(whole)-3],
		"with zeros after":  append(bytes.Clone(whole[:len(whole)-3]), make([]byte, 4096)...),
	} {
		t.Run("torn "+name, func(t *testing.T) {
			path := fileOf(t, torn)
			siteCase{urls: "/ /a /stop /last"}.check(t, s, mustJournal(t, s, path, discovery.Request{}))
			if again := mustJournal(t, s, path, discovery.Request{}); again.Removed == nil {
				t.Error("the mended journal was not mapped again")
			}
		})
	}
}

func TestAJournalMapsAgain(t *testing.T) {
	var sent atomic.Int32
	s, path := serve(t, routes{"/": tagged(&sent, "/a", "/b"), "/a": tagged(&sent, "/old"), "/b": tagged(&sent)}), fileOf(t, nil)
	step := func(name string, request discovery.Request, want string) *discovery.Result {
		t.Helper()
		result := mustJournal(t, s, path, request)
		if got := changesOf(result); got != want {
			t.Errorf("%s: got %s\nwant %s", name, got, want)
		}
		return result
	}
	step("first", discovery.Request{}, "[/: /a: /b: /old:] removed [] unconfirmed []")
	step("unchanged", discovery.Request{}, "[/:same /a:same /b:same /old:same] removed [] unconfirmed []")
	if sent.Load() != 3 {
		t.Errorf("%d pages were sent whole, want each once", sent.Load())
	}

	good := contents(t, path)
	s.set(routes{"/robots.txt": status(http.StatusServiceUnavailable)})
	if failed := mustJournal(t, s, path, discovery.Request{}); failed.OK {
		t.Error("the map did not fail")
	}
	interrupt(t, s, path, routes{"/": tagged(&sent, "/a", "/b"), "/a": tagged(&sent, "/stop"), "/b": tagged(&sent)})
	if !bytes.Equal(contents(t, path), good) {
		t.Error("a map that failed or was interrupted changed the journal")
	}
	step("resumed", discovery.Request{}, "[/:same /a:changed /b:same /last:added /stop:added] removed [/old] unconfirmed []")
	if s.count("/") > 0 {
		t.Error("the interrupted map began anew")
	}

	step("partial", discovery.Request{MaxDepth: new(2)}, "[/:same /a:same /b:same /stop:] removed [] unconfirmed [/last]")
	s.set(routes{"/": html("Back soon")})
	step("under maintenance", discovery.Request{}, "[/:] removed [] unconfirmed [/a /b /last /stop]")
	s.set(routes{"/": page("/a")})
	step("back", discovery.Request{}, "[/: /a:] removed [/b /last /stop] unconfirmed []")
	other := step("other filters", discovery.Request{Exclude: []string{"/a"}}, "[/:] removed [] unconfirmed []")
	if len(other.Notes) != 1 || !strings.Contains(other.Notes[0], "other filters") {
		t.Errorf("the notes are %q", other.Notes)
	}
	if files, _ := filepath.Glob(path + "*"); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}

func TestWhatIsNoJournalIsLeftAlone(t *testing.T) {
	damaged := contents(t, "../testdata/v1/site.journal")
	damaged[40]++
	for want, data := range map[string][]byte{
		"not a journal": []byte("https://example.com/\n"),
		"newer":         []byte("mapstage journal 2\n"),
		"damaged":       damaged,
	} {
		path := fileOf(t, data)
		if _, err := discovery.OpenJournal(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if !bytes.Equal(contents(t, path), data) {
			t.Errorf("%s: the file was changed", want)
		}
	}
}

func TestAJournalInUseIsRefused(t *testing.T) {
	path := fileOf(t, nil)
	first, err := discovery.OpenJournal(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := discovery.OpenJournal(path); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("got %v", err)
	}
	if err := first.Close(); err != nil {
		t.Error(err)
	}
}

func version1Site(sent *atomic.Int32) routes {
	return routes{
		"/robots.txt": text("User-agent: *\nDisallow: /private"), "/sitemap.xml": urlset("/a", "http://example.com/orphan"),
		"/": tagged(sent, "/a", "/old", "/private", "https://example.org/"), "/a": tagged(sent, "/stop"), "/old": moved("/a"),
		"/stop": page("/last"), "http://example.com/": moved(home),
	}
}

func TestAVersion1JournalOpens(t *testing.T) {
	var sent atomic.Int32
	s := serve(t, version1Site(&sent))
	result := mustJournal(t, s, fileOf(t, contents(t, "../testdata/v1/site.journal")), discovery.Request{})
	const want = "[/:same /a:same /last:same /old:same /orphan:same /private: /stop:] removed [] unconfirmed []"
	if got := changesOf(result); got != want || sent.Load() != 0 {
		t.Errorf("got %s with %d pages sent whole\nwant %s", got, sent.Load(), want)
	}
}
