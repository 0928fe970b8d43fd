package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestHealth(t *testing.T) {
	var ready atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/readyz" || !ready.Load() {
			http.Error(w, "the result stream is full", http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())

	expect := func(wantStatus int, wantMessage string) {
		t.Helper()
		var stderr strings.Builder
		// The image listens on an address with no host.
		status := run(t.Context(), []string{"health", "--http-listen", ":" + port}, &console{stderr: &stderr})
		if status != wantStatus || !strings.Contains(stderr.String(), wantMessage) {
			t.Errorf("exit status %d and %q, want %d and %q", status, &stderr, wantStatus, wantMessage)
		}
	}
	expect(exitFailed, "the result stream is full")
	ready.Store(true)
	expect(exitOK, "")
	server.Close()
	expect(exitFailed, "no worker answers")
}
