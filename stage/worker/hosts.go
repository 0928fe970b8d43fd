package worker

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mapstage/mapstage/discovery/weburl"
)

const (
	// hostPatience is how long a job may keep a slot while it waits for its turn.
	hostPatience = time.Second
	// longBacklog is a wait at a host beyond which more jobs would only queue there.
	longBacklog = 2 * time.Second
	// A host's requests that are handed back return spaced by returnGap, within
	// latestReturn. So a long queue costs the broker little, and the host stays busy.
	returnGap    = 10 * time.Millisecond
	latestReturn = 2 * time.Minute
)

// hostGate keeps the jobs of slow hosts from filling every slot. A quarter of
// the slots is kept for hosts that have only a few jobs running.
type hostGate struct {
	// common holds the slots that any job may take.
	common  *semaphore.Weighted
	few     int
	backlog func(url string) time.Duration

	mu    sync.Mutex
	hosts map[string]*hostLoad // by name, while it has a job here
}

type hostLoad struct {
	running, waiting int
	// stuckUntil is set when a job has waited in vain, so that the next ones need not.
	stuckUntil time.Time
	lastEnd    time.Time
	lastReturn time.Time
}

func newHostGate(slots int, backlog func(url string) time.Duration) *hostGate {
	common := slots
	if slots >= 8 {
		common -= slots / 4
	}
	return &hostGate{common: semaphore.NewWeighted(int64(common)), few: max(slots/32, 1), backlog: backlog, hosts: map[string]*hostLoad{}}
}

// enter lets a job for url run, and returns what to call at its end. Or it
// returns nil, and the delay with which to hand the request back.
func (g *hostGate) enter(ctx context.Context, url string) (leave func(), delay time.Duration) {
	origin, _ := weburl.Split(url)
	_, name, _ := weburl.SplitOrigin(origin)
	backedUp := g.backlog(url) > longBacklog
	g.mu.Lock()
	defer g.mu.Unlock()
	host := g.hosts[name]
	if host == nil {
		host = new(hostLoad)
		g.hosts[name] = host
	}
	if backedUp && host.running >= max(g.few, 4) {
		return nil, host.returnDelay()
	}
	common := g.common.TryAcquire(1)
	if !common && host.running >= g.few {
		if time.Now().Before(host.stuckUntil) || !g.wait(ctx, host) {
			g.forgetIdle(name, host)
			return nil, host.returnDelay()
		}
		common = true
	}
	host.running++
	return func() {
		if common {
			g.common.Release(1)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		if time.Since(host.lastEnd) < returnGap {
			host.stuckUntil = time.Time{} // its jobs end faster than they would return
		}
		host.running, host.lastEnd = host.running-1, time.Now()
		g.forgetIdle(name, host)
	}, 0
}

// wait reports whether a common slot fell free in time. It lets go of mu meanwhile.
func (g *hostGate) wait(ctx context.Context, host *hostLoad) bool {
	ctx, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	host.waiting++
	g.mu.Unlock()
	err := g.common.Acquire(ctx, 1)
	g.mu.Lock()
	host.waiting--
	if err != nil {
		host.stuckUntil = time.Now().Add(5 * hostPatience)
	}
	return err == nil
}

func (g *hostGate) forgetIdle(name string, host *hostLoad) {
	if host.running == 0 && host.waiting == 0 {
		delete(g.hosts, name)
	}
}

func (h *hostLoad) returnDelay() time.Duration {
	delay := max(time.Until(h.lastReturn)+returnGap, hostPatience)
	if delay > latestReturn {
		return latestReturn/2 + rand.N(latestReturn/2)
	}
	h.lastReturn = time.Now().Add(delay)
	return delay
}
