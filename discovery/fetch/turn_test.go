package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// Most of these tests run on synctest's clock, so that times are exact. They
// take turns but send nothing.

const ms = time.Millisecond

func pacedClient(t *testing.T, config Config) *Client {
	config.ConnectTo = []string{"::127.0.0.1:"} // so that no name is looked up
	return newClient(t, config)
}

// takeTurns lets each route take n turns at once, and returns when they came.
func takeTurns(t *testing.T, n int, routes ...*route) []time.Duration {
	var (
		mu    sync.Mutex
		times []time.Duration
		all   sync.WaitGroup
	)
	start := time.Now()
	for _, r := range slices.Repeat(routes, n) {
		all.Go(func() {
			if err := r.awaitTurn(t.Context()); err != nil {
				t.Error(err)
				return
			}
			r.host.freeSlot()
			mu.Lock()
			defer mu.Unlock()
			times = append(times, time.Since(start))
		})
	}
	all.Wait()
	return times
}

func wantSpacing(t *testing.T, times []time.Duration, first, gap time.Duration) {
	t.Helper()
	for i, at := range times {
		if at != first+time.Duration(i)*gap {
			t.Fatalf("turns came at %v, want every %v from %v", times, gap, first)
		}
	}
}

func TestRateIsEvenAcrossSessionsAndEarnsNoBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := pacedClient(t, Config{Rate: 40})
		a := open(t, client, SessionConfig{}).route("https://example.com")
		b := open(t, client, SessionConfig{}).route("http://example.com:8080")
		wantSpacing(t, takeTurns(t, 20, a, b), 0, 25*ms)
		time.Sleep(time.Minute)
		wantSpacing(t, takeTurns(t, 20, a, b), 0, 25*ms)
	})
}

func TestAHostsOwnRateReplacesTheGeneralOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts := map[string]Host{"slow.test": {Rate: new(2.0)}, "fast.test": {Rate: new(1000.0)}, "free.test": {Rate: new(0.0)}}
		session := open(t, pacedClient(t, Config{Rate: 40, Hosts: hosts}), SessionConfig{})
		for host, gap := range map[string]time.Duration{"slow.test": 500 * ms, "fast.test": ms, "free.test": 0} {
			wantSpacing(t, takeTurns(t, 10, session.route("https://"+host)), 0, gap)
			time.Sleep(time.Second)
		}
	})
}

func TestSubdomainsShareTheStartHostsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, pacedClient(t, Config{Rate: 10}), SessionConfig{StartURL: "https://www.example.com/", Subdomains: true})
		times := takeTurns(t, 5, s.route("https://www.example.com"), s.route("https://example.com"), s.route("https://a.b.example.com"))
		wantSpacing(t, times, 0, 100*ms)
	})
}

func TestOneAddressGetsFiveTimesTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := pacedClient(t, Config{Rate: 10})
		var routes []*route
		for i := range 20 {
			routes = append(routes, open(t, client, SessionConfig{}).route(fmt.Sprintf("https://site%d.test", i)))
		}
		wantSpacing(t, takeTurns(t, 3, routes...), 0, 20*ms)
	})
}

func TestCrawlDelayCountsFromTheLastRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := pacedClient(t, Config{})
		session := client.NewSession(SessionConfig{})
		r := session.route("https://example.com")
		takeTurns(t, 1, r)
		session.SetCrawlDelay("https://example.com", 3*time.Second)
		wantSpacing(t, takeTurns(t, 3, r), 3*time.Second, 3*time.Second)

		session.Close()
		if got := client.Backlog("https://example.com/a"); got != 3*time.Second {
			t.Errorf("the next session would wait %v", got)
		}
		time.Sleep(3 * time.Second)
		synctest.Wait()
		if client.hosts.find("example.com") != nil {
			t.Error("the host is still kept")
		}
	})
}

func TestCancelledWaitsGiveTheirTurnBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := open(t, pacedClient(t, Config{Rate: 1}), SessionConfig{}).route("https://example.com")
		takeTurns(t, 1, r)
		ctx, cancel := context.WithTimeout(t.Context(), 400*ms)
		defer cancel()
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				if err := r.awaitTurn(ctx); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v", err)
				}
			})
		}
		all.Wait()
		wantSpacing(t, takeTurns(t, 1, r), 600*ms, 0)
	})
}

func TestABusySessionDoesNotStarveAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := pacedClient(t, Config{Rate: 1})
		busy := open(t, client, SessionConfig{}).route("https://example.com")
		var all sync.WaitGroup
		all.Go(func() { takeTurns(t, 100, busy) })
		synctest.Wait()
		wantSpacing(t, takeTurns(t, 1, open(t, client, SessionConfig{}).route("https://example.com")), 2*time.Second, 0)
		all.Wait()
	})
}

func TestRetryAfterPausesEverySession(t *testing.T) {
	for _, header := range []http.Header{
		{"Retry-After": {"7"}},
		{"Retry-After": {"Mon, 01 Jan 2024 00:00:07 GMT"}, "Date": {"Mon, 01 Jan 2024 00:00:00 GMT"}},
		{"Retry-After": {"Sat, 01 Jan 2000 00:00:07 GMT"}}, // synctest's clock starts that midnight
	} {
		synctest.Test(t, func(t *testing.T) {
			client := pacedClient(t, Config{Rate: 1})
			told := open(t, client, SessionConfig{}).route("https://example.com")
			other := open(t, client, SessionConfig{}).route("https://example.com")
			takeTurns(t, 1, told)
			var all sync.WaitGroup
			all.Go(func() { wantSpacing(t, takeTurns(t, 3, other), 7*time.Second, time.Second) })
			synctest.Wait() // it is already waiting for its turn
			if err := told.heed(Response{http.StatusServiceUnavailable, header}, time.Now()); err != nil {
				t.Error(err)
			}
			all.Wait()
		})
	}
}

func TestConcurrencyFallsAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := open(t, pacedClient(t, Config{}), SessionConfig{}).route("https://example.com")
		answer := func(status, times, wantSlots int) {
			t.Helper()
			sent := time.Now()
			for range times {
				_ = r.heed(Response{Status: status}, sent)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			slots := 0
			for ; r.awaitTurn(ctx) == nil; slots++ {
				defer r.host.freeSlot()
			}
			if slots != wantSlots {
				t.Errorf("after %d times status %d there are %d slots, want %d", times, status, slots, wantSlots)
			}
		}
		answer(http.StatusInternalServerError, 1, 8)
		answer(http.StatusTooManyRequests, 8, 4) // sent together, so one cut
		answer(http.StatusServiceUnavailable, 1, 2)
		answer(http.StatusTooManyRequests, 1, 1)
		answer(http.StatusTooManyRequests, 1, 1)
		answer(http.StatusOK, recoverAfter, 2)
		answer(http.StatusOK, 10*recoverAfter, 8)
	})
}

func TestRequestsInFlightStayWithinTheConcurrency(t *testing.T) {
	const concurrency = 3
	inFlight := make(chan struct{}, concurrency)
	site := serve(t, func(http.ResponseWriter, *http.Request) {
		select {
		case inFlight <- struct{}{}:
			time.Sleep(ms)
			<-inFlight
		default:
			t.Error("too many requests in flight")
		}
	})
	config := site.config()
	config.Concurrency = concurrency
	client := newClient(t, config)
	var all sync.WaitGroup
	for range 10 {
		session := open(t, client, SessionConfig{})
		for range 10 {
			all.Go(func() {
				if _, _, err := get(t, session, "http://example.com/"); err != nil {
					t.Error(err)
				}
			})
		}
	}
	all.Wait()
}
