package httpapi_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"

	"github.com/mapstage/mapstage/stage/httpapi"
	"github.com/mapstage/mapstage/stage/metrics"
)

func ExampleServe() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() {
		// A worker also gives its Mapper and a stage.Client, for /v1/.
		stopped <- httpapi.Serve(ctx, listener, httpapi.Config{
			Metrics: metrics.New("example"),
			Ready:   func() error { return errors.New("still starting") },
		})
	}()

	if response, err := http.Get("http://" + listener.Addr().String() + "/readyz"); err == nil {
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		fmt.Printf("%d %s", response.StatusCode, body)
	}
	stop()
	fmt.Println(<-stopped)
	// Output:
	// 503 {"ok":false,"error":{"code":"unavailable","message":"still starting","retryable":true}}
	// <nil>
}
