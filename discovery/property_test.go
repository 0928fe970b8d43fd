package discovery_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery"
)

func forSeeds(t *testing.T, seeds int, test func(t *testing.T, random *rand.Rand, m *model, s *site)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			m := randomModel(random)
			test(t, random, m, serve(t, m.routes()))
		})
	}
}

// essence is all of a result that must not depend on timing or on an earlier map.
func essence(result *discovery.Result) string {
	rows := slices.Clone(result.URLs)
	for i := range rows {
		rows[i].Change = ""
	}
	data, _ := json.MarshalIndent([]any{result.OK, result.Gaps, result.Skipped, result.Sitemaps, rows}, "", " ")
	return string(data)
}

func TestMapsAgreeWithTheModel(t *testing.T) {
	forSeeds(t, 80, func(t *testing.T, random *rand.Rand, m *model, s *site) {
		request, maxDepth := discovery.Request{URL: modelHome}, math.MaxInt
		if random.IntN(2) == 0 {
			maxDepth = 1 + random.IntN(4)
			request.MaxDepth = &maxDepth
		}
		want, complete := m.walk(maxDepth)
		var first string
		for _, s.config.Concurrency = range []int{1, 3, 16} {
			s.set(m.routes())
			result := s.run(t, request)
			got := map[string]int{}
			for _, row := range result.URLs {
				got[strings.TrimPrefix(row.URL, modelHome)] = row.Depth
				if row.Disallowed && s.count(row.URL) > 0 {
					t.Errorf("%s is disallowed, and was requested", row.URL)
				}
			}
			if !maps.Equal(got, want) || (result.Coverage == discovery.Exhaustive) != complete {
				t.Fatalf("got %v with gaps %v\nwant %v, complete: %v", got, result.Gaps, want, complete)
			}
			if first == "" {
				first = essence(result)
			} else if essence(result) != first {
				t.Fatalf("the rows depend on the concurrency:\n%s\n%s", first, essence(result))
			}
		}
	})
}

func TestAMapThatLacksAURLIsNeverExhaustive(t *testing.T) {
	forSeeds(t, 80, func(t *testing.T, random *rand.Rand, m *model, s *site) {
		request := discovery.Request{URL: modelHome}
		*[]**int{&request.Limit, &request.MaxPages, &request.Timeout, &request.MaxDepth}[random.IntN(4)] = new(1 + random.IntN(modelSize))
		result := s.run(t, request)

		// The site as it would be without its faults.
		for _, file := range m.sitemaps {
			file.broken = false
		}
		known, _ := m.walk(math.MaxInt)
		if result.Coverage == discovery.Exhaustive && result.Total != len(known) {
			t.Errorf("exhaustive with %d URLs, but there are %d", result.Total, len(known))
		}
		if result.Truncated && (result.Total != *request.Limit || len(known) <= result.Total) {
			t.Errorf("truncated at %d of %d URLs", result.Total, len(known))
		}
	})
}

// A recording is what a run has handed out.
type recording struct {
	events []byte
	urls   []string
}

func (r *recording) options() discovery.Options {
	return discovery.Options{
		OnEvents: func(events []byte) error {
			r.events = append(r.events, events...)
			return nil
		},
		OnURLs: func(records []discovery.Record) error {
			for _, record := range records {
				r.urls = append(r.urls, record.URL)
			}
			return nil
		},
	}
}

// fold applies a log in small pieces, and returns the part of it that is whole events.
func fold(t *testing.T, events []byte) (*discovery.State, []byte) {
	t.Helper()
	state, whole := new(discovery.State), 0
	for end := 0; end < len(events); {
		end = min(end+37, len(events))
		used, err := state.Apply(events[whole:end])
		if err != nil {
			t.Fatal(err)
		}
		whole += used
	}
	return state, slices.Clone(events[:whole])
}

func TestAMapResumesFromAnyByteOfItsLog(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, random *rand.Rand, _ *model, s *site) {
		request, mapper := discovery.Request{URL: modelHome, MaxDepth: new(2 + random.IntN(6))}, s.mapper(t)
		var log recording
		state, err := mapper.Run(t.Context(), request, log.options())
		if err != nil {
			t.Fatal(err)
		}
		want := essence(state.Result())
		for range 6 {
			var resume *discovery.State
			resume, log.events = fold(t, log.events[:random.IntN(len(log.events)+1)])
			log.urls = log.urls[:random.IntN(resume.Progress().Listed+1)]
			options := log.options()
			options.Resume, options.Delivered = resume, len(log.urls)
			if state, err = mapper.Run(t.Context(), request, options); err != nil {
				t.Fatal(err)
			}
			folded, _ := fold(t, log.events)
			if got := essence(state.Result()); got != want || essence(folded.Result()) != want {
				t.Fatalf("resumed:\n%s\nundisturbed:\n%s", got, want)
			}
			if got := slices.Sorted(slices.Values(log.urls)); !slices.Equal(got, slices.Collect(state.URLs())) {
				t.Fatalf("delivered %v", got)
			}
		}
	})
}

func TestMappingAgainListsWhatAFreshMapDoes(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, random *rand.Rand, m *model, s *site) {
		request, mapper := discovery.Request{URL: modelHome}, s.mapper(t)
		if random.IntN(4) == 0 {
			request.Search = "to /p1"
		}
		var previous *discovery.State
		known := map[string]bool{} // listed once, and not called removed since
		for round := range 5 {
			var log recording
			options := log.options()
			options.Previous = previous
			if _, err := mapper.Run(t.Context(), request, options); err != nil {
				t.Fatal(err)
			}
			previous, _ = fold(t, log.events)
			again, fresh := previous.Result(), s.run(t, request)
			if essence(again) != essence(fresh) {
				t.Fatalf("again:\n%s\nfresh:\n%s", essence(again), essence(fresh))
			}
			missing := maps.Clone(known)
			for _, row := range again.URLs {
				if round > 0 && (row.Change == discovery.Added) == known[row.URL] {
					t.Errorf("%s is %q", row.URL, row.Change)
				}
				known[row.URL] = true
				delete(missing, row.URL)
			}
			if got := slices.Concat(again.Removed, again.Unconfirmed); !slices.Equal(got, slices.Sorted(maps.Keys(missing))) {
				t.Errorf("removed or unconfirmed: %v, want %v", got, missing)
			}
			for _, url := range again.Removed {
				if delete(known, url); again.Coverage != discovery.Exhaustive {
					t.Errorf("a partial map removed %s", url)
				}
			}
			for range random.IntN(8) {
				m.edit(random, round%2 == 0)
			}
			s.set(m.routes())
		}
	})
}

func TestCancelKeepsTheDeliveredURLs(t *testing.T) {
	s := serve(t, routes{"/": page("/c", "/b", "/a"), "/a": hang})
	ctx, cancel := context.WithCancel(t.Context())
	var frontier int
	state, err := s.mapper(t).Run(ctx, discovery.Request{URL: home}, discovery.Options{
		OnURLs: func(records []discovery.Record) error {
			if records[len(records)-1].URL == full("/a") {
				cancel()
			}
			return nil
		},
		OnProgress: func(p discovery.Progress) { frontier = p.Frontier },
	})
	if !errors.Is(err, context.Canceled) || state.Ended() || frontier != 0 {
		t.Fatalf("error %v, ended %v, frontier %d", err, state.Ended(), frontier)
	}
	state.Cancel(2)
	siteCase{urls: "/ /c", gaps: "cancelled"}.check(t, s, state.Result())
}

func TestARefusedDeliveryEndsTheRun(t *testing.T) {
	urls := make([]string, 100_000) // more than may be pending
	for i := range urls {
		urls[i] = fmt.Sprint("/", i)
	}
	s, full := serve(t, routes{"/": page(), "/sitemap.xml": urlset(urls...), "*": hang, "/robots.txt": text("")}), errors.New("full")
	_, err := s.mapper(t).Run(t.Context(), discovery.Request{URL: home}, discovery.Options{
		OnURLs: func([]discovery.Record) error { return full },
	})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func FuzzApply(f *testing.F) {
	var log recording
	s := serve(f, randomModel(rand.New(rand.NewPCG(1, 0))).routes())
	if _, err := s.mapper(f).Run(f.Context(), discovery.Request{URL: modelHome}, log.options()); err != nil {
		f.Fatal(err)
	}
	f.Add(log.events)
	f.Fuzz(func(t *testing.T, events []byte) {
		var state discovery.State
		if _, err := state.Apply(events); err != nil || !state.Begun() {
			return
		}
		state.Cancel(-1)
		if result := state.Result(); result.Total != len(result.URLs) {
			t.Errorf("total %d for %d rows", result.Total, len(result.URLs))
		}
	})
}
