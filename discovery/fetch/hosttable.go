package fetch

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"
)

// hostTable holds the hosts that a session uses, or that are still owed a
// wait. Nothing else is kept, so it does not grow with the sites ever visited.
type hostTable struct {
	mu     sync.Mutex
	byName map[string]*host
}

func (t *hostTable) find(name string) *host {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byName[name]
}

// hold returns the host of that name, and keeps it until release.
func (t *hostTable) hold(name string) *host {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.byName[name]
	if h == nil {
		h = &host{name: name, gate: newGate(), freed: make(chan struct{}, 1)}
		t.byName[name] = h
	}
	h.users++
	return h
}

// release closes a host's connections once its last user has gone.
func (t *hostTable) release(h *host) {
	var unused map[origin]*http.Transport
	t.mu.Lock()
	if h.users--; h.users == 0 {
		unused = h.takeTransports()
	}
	t.mu.Unlock()
	closeIdle(unused)
	t.expire(h)
}

// expire forgets an unused host as soon as a new request would not have to wait.
func (t *hostTable) expire(h *host) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h.users > 0 || t.byName[h.name] != h {
		return
	}
	if wait := h.backlog(); wait <= 0 {
		delete(t.byName, h.name)
	} else if h.expiry == nil {
		h.expiry = time.AfterFunc(wait, func() { t.expire(h) })
	} else {
		h.expiry.Reset(wait)
	}
}

func (t *hostTable) closeIdleConnections() {
	t.mu.Lock()
	hosts := slices.Collect(maps.Values(t.byName))
	t.mu.Unlock()
	for _, h := range hosts {
		closeIdle(h.takeTransports())
	}
}

func closeIdle(transports map[origin]*http.Transport) {
	for _, transport := range transports {
		transport.CloseIdleConnections()
	}
}
