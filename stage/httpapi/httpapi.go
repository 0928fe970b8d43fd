// Package httpapi is a worker's HTTP door: /metrics, /healthz and /readyz for
// operators, and under /v1/ quick maps and the queue's jobs for other programs.
// docs/schemas/openapi.json describes every answer.
package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/docs/schemas"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/metrics"
)

const defaultMaxMaps = 16

// How long a client may take, and how long answers under way get at shutdown.
const (
	readTimeout   = 10 * time.Second
	writeTimeout  = time.Minute
	idleTimeout   = 2 * time.Minute
	shutdownGrace = 2 * time.Second
)

// Config holds the parts of the worker that the door opens onto. The first four are required.
type Config struct {
	// Mapper runs POST /v1/map.
	Mapper *discovery.Mapper
	// Jobs answers under /v1/jobs.
	Jobs *stage.Client
	// Metrics is served at /metrics, and counts the maps that run here.
	Metrics *metrics.Metrics
	// Ready says why the worker cannot take requests, or returns nil.
	Ready func() error
	// Keys are the bearer keys for /v1/. One given as read:KEY may only map and
	// read. With none, /v1/ answers only programs on this machine.
	Keys []string
	// MaxMaps is how many calls of POST /v1/map may run at once. Default: 16.
	MaxMaps int
	// Log defaults to slog.Default().
	Log *slog.Logger
}

// Check reports a key that cannot be used, without repeating it.
func (c Config) Check() error {
	_, err := parseKeys(c.Keys)
	return err
}

// Serve answers on the listener, and closes it. When ctx ends, it stops the maps
// that are running, which answer 503, and returns nil.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	defer listener.Close()
	keys, err := parseKeys(config.Keys)
	if err != nil {
		return err
	}
	config.Log = cmp.Or(config.Log, slog.Default())
	address, isTCP := listener.Addr().(*net.TCPAddr)
	d := &door{Config: config, mapSlots: make(chan struct{}, cmp.Or(config.MaxMaps, defaultMaxMaps))}
	server := &http.Server{
		Handler:        d.routes(access{keys: keys, loopback: isTCP && address.IP.IsLoopback()}),
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: 32 << 10,
		ErrorLog:       slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving HTTP: %w", err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // Close cuts off whoever is slower
	return nil
}

type door struct {
	Config
	mapSlots chan struct{}
}

func (d *door) routes(access access) http.Handler {
	v1 := http.NewServeMux()
	v1.Handle(mapPath, methods{"POST": d.mapSite})
	v1.Handle("/v1/jobs", methods{"POST": onBroker(d.submit)})
	v1.Handle("/v1/jobs/{id}", methods{"GET": onBroker(d.status), "DELETE": onBroker(d.cancel)})
	v1.Handle("/v1/jobs/{id}/urls", methods{"GET": onBroker(d.urls)})
	documents, _ := fs.Glob(schemas.Files, "*.json") // the pattern is sound
	for _, name := range documents {
		v1.Handle("/v1/"+name, methods{"GET": infallible(http.StripPrefix("/v1", http.FileServerFS(schemas.Files)))})
	}
	v1.Handle("/", handler(notFound))

	root := http.NewServeMux()
	root.Handle("/v1/", access.guard(v1))
	root.Handle("/metrics", methods{"GET": infallible(d.Metrics.Handler())})
	root.Handle("/healthz", methods{"GET": healthy})
	root.Handle("/readyz", methods{"GET": d.ready})
	root.Handle("/", handler(notFound))
	return root
}

// methods serves one path. ServeMux could do it, but its 405 is not JSON.
type methods map[string]handler

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	serve := m[r.Method]
	if r.Method == http.MethodHead {
		serve = m[http.MethodGet]
	}
	if serve == nil {
		allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
		w.Header().Set("Allow", allowed)
		writeError(w, refuse(codeMethodNotAllowed, "this path takes %s", allowed))
		return
	}
	serve.ServeHTTP(w, r)
}

func infallible(h http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		h.ServeHTTP(w, r)
		return nil
	}
}

func notFound(http.ResponseWriter, *http.Request) error {
	return refuse(codeNotFound, "no such path; GET /v1/openapi.json lists them")
}

func healthy(w http.ResponseWriter, _ *http.Request) error {
	writeJSON(w, http.StatusOK, outcome{OK: true})
	return nil
}

func (d *door) ready(w http.ResponseWriter, r *http.Request) error {
	if err := d.Ready(); err != nil {
		return refuse(codeUnavailable, "%v", err)
	}
	return healthy(w, r)
}
