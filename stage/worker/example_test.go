package worker_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/worker"
)

// A whole stage in one process: a broker, a worker, and a client that follows a job. (must panics on an error.)
func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, `<html><a href="/about">About</a>`)
	}))
	defer site.Close()

	dir := must(os.MkdirTemp("", "mapstage"))
	defer os.RemoveAll(dir)
	broker := must(embedded.Start(embedded.Config{Listen: "127.0.0.1:0", DataDir: dir}))
	defer broker.Close()
	conn := must(broker.Connect())
	defer conn.Close()
	js := must(jetstream.New(conn))

	fetcher := must(fetch.New(fetch.Config{ConnectTo: []string{"example.com:80:" + site.Listener.Addr().String()}}))
	defer fetcher.Close()
	ctx, stop := context.WithCancel(context.Background())
	w := must(worker.New(ctx, js, worker.Config{Mapper: &discovery.Mapper{Client: fetcher}}))
	stopped := make(chan error)
	go func() { stopped <- w.Run(ctx) }()

	client := stage.NewClient(js, stage.Names{})
	receipt := must(client.Submit(ctx, discovery.Request{URL: "http://example.com/"}))
	record := must(client.Follow(ctx, receipt.ID, func(batch *stage.Batch) error {
		for _, found := range batch.URLs {
			fmt.Println(found.URL)
		}
		return nil
	}))
	fmt.Println(record.Status, record.Coverage)

	stop()
	check(<-stopped)
	// Output:
	// http://example.com/
	// http://example.com/about
	// completed exhaustive
}
