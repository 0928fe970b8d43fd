package budget

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/internal/stagetest"
)

const bucketName = "HOSTS"

// join returns the budget of one more worker, with a connection of its own.
func join(t *testing.T, server *embedded.Server) *Budget {
	t.Helper()
	conn, err := nats.Connect(server.URL(), nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	if err != nil {
		t.Fatal(err)
	}
	b, err := New(t.Context(), js, bucketName, 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// wantOneRate lets each worker take its turns at once. However slow the
// machine, they cannot end sooner than one rate allows.
func wantOneRate(t *testing.T, host string, interval time.Duration, turns int, workers ...*Budget) {
	t.Helper()
	start := time.Now()
	var all sync.WaitGroup
	for _, b := range workers {
		all.Go(func() {
			for range turns {
				if err := b.Wait(t.Context(), host, interval); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if took, least := time.Since(start), time.Duration(turns*len(workers)-1)*interval; took < least {
		t.Errorf("the turns took %v, want at least %v", took, least)
	}
	if s, err := workers[0].read(t.Context(), key(rateKind, host)); err != nil || s.booking.Last.Before(start) {
		t.Errorf("the bucket holds %+v, error %v", s.booking, err)
	}
}

func TestWorkersKeepOneRate(t *testing.T) {
	t.Parallel()
	server := stagetest.StartBroker(t, embedded.Config{})
	workers := []*Budget{join(t, server), join(t, server), join(t, server)}
	wantOneRate(t, "example.com", 10*time.Millisecond, 30, workers...)
	wantOneRate(t, "crawl-delay.test", 200*time.Millisecond, 2, workers...)
	for _, odd := range []string{"::1", "a.*.>..b", strings.Repeat("long.", 1500)} {
		wantOneRate(t, odd, time.Millisecond, 1, workers...)
	}
	stagetest.Eventually(t, "spent slices are forgotten", func() bool {
		workers[0].mu.Lock()
		defer workers[0].mu.Unlock()
		return len(workers[0].slices) == 0
	})
}

func TestSlicesFollowEachOtherWithNoGap(t *testing.T) {
	const ms = time.Millisecond
	now := time.Now()
	first := booking{}.following(now, 25*ms, 4)
	second := first.booking.following(now, 25*ms, 4)
	delayed := second.booking.following(now, time.Second, 1)
	for i, c := range []struct {
		got        slice
		next, last time.Duration
	}{{first, 0, 75 * ms}, {second, 100 * ms, 175 * ms}, {delayed, 1175 * ms, 1175 * ms}} {
		if next, last := c.got.next.Sub(now), c.got.booking.Last.Sub(now); next != c.next || last != c.last {
			t.Errorf("slice %d has turns from %v to %v, want %v to %v", i, next, last, c.next, c.last)
		}
	}
}

func TestACancelledWaitKeepsItsTurn(t *testing.T) {
	t.Parallel()
	b := join(t, stagetest.StartBroker(t, embedded.Config{}))
	start := time.Now()
	if err := b.Wait(t.Context(), "example.com", time.Minute); err != nil {
		t.Fatal(err)
	}
	for range 3 {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		if err := b.Wait(ctx, "example.com", time.Minute); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
	if s, err := b.read(t.Context(), key(rateKind, "example.com")); err != nil || s.booking.Last.Sub(start) >= 2*time.Minute {
		t.Errorf("booked up to %v, error %v", s.booking.Last.Sub(start), err)
	}
}

func TestRetryAfterReachesEveryWorker(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/busy" {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer site.Close()
	get := func(b *Budget, rate float64, path string) error {
		client, err := fetch.New(fetch.Config{Rate: rate, Budget: b, ConnectTo: []string{"::" + site.Listener.Addr().String()}})
		if err != nil {
			return err
		}
		session := client.NewSession(fetch.SessionConfig{})
		defer session.Close()
		_, err = session.Get(t.Context(), fetch.Request{URL: "http://example.com" + path}, nil)
		return err
	}

	server := stagetest.StartBroker(t, embedded.Config{})
	told, uncapped, withSlice := join(t, server), join(t, server), join(t, server)
	if err := errors.Join(get(uncapped, 0, "/"), get(withSlice, 1000, "/")); err != nil {
		t.Fatal(err)
	}
	if _, err := told.bucket.Get(t.Context(), key(rateKind, "example.com")); err != nil {
		t.Errorf("no slice was booked: %v", err)
	}
	if err := get(told, 0, "/busy"); !errors.Is(err, fetch.ErrBlocked) {
		t.Fatalf("got %v", err)
	}
	for b, rate := range map[*Budget]float64{uncapped: 0, withSlice: 1000, join(t, server): 40} {
		stagetest.Eventually(t, "the pause arrives", func() bool { return !b.PausedUntil("example.com").IsZero() })
		if err := get(b, rate, "/"); !errors.Is(err, fetch.ErrBlocked) {
			t.Errorf("at rate %v: got %v", rate, err)
		}
	}
	if got := requests.Load(); got != 3 {
		t.Errorf("the host got %d requests, want 3", got)
	}
}

func TestTheBucketIsMadeAgainAfterABrokerRestart(t *testing.T) {
	t.Parallel()
	server := stagetest.StartBroker(t, embedded.Config{})
	a, b := join(t, server), join(t, server)
	wantOneRate(t, "example.com", 10*time.Millisecond, 10, a, b)

	address := strings.TrimPrefix(server.URL(), "nats://")
	server.Close()
	start := time.Now()
	if err := a.Wait(t.Context(), "other.test", 50*time.Millisecond); err != nil || time.Since(start) < 150*time.Millisecond {
		t.Errorf("with no broker: error %v after %v, want a slow turn", err, time.Since(start))
	}

	stagetest.StartBroker(t, embedded.Config{Listen: address})
	stagetest.Eventually(t, "both are back", func() bool {
		_, err := a.js.KeyValue(t.Context(), bucketName)
		return err == nil && !a.away.Load() && !b.away.Load() && b.js.Conn().Flush() == nil
	})
	wantOneRate(t, "example.com", 10*time.Millisecond, 10, a, b)
	a.Pause("example.com", time.Now().Add(time.Minute))
	stagetest.Eventually(t, "a pause arrives", func() bool { return !b.PausedUntil("example.com").IsZero() })
}

func TestAFailedBookingMakesTheBucketAgain(t *testing.T) {
	t.Parallel()
	b := join(t, stagetest.StartBroker(t, embedded.Config{}))
	if err := b.js.DeleteKeyValue(t.Context(), bucketName); err != nil {
		t.Fatal(err)
	}
	if err := b.Wait(t.Context(), "example.com", time.Millisecond); err != nil {
		t.Fatal(err)
	}
	stagetest.Eventually(t, "the bucket is back", func() bool { return !b.away.Load() })
	wantOneRate(t, "example.com", time.Millisecond, 1, b)
}
