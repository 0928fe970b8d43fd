package budget_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage/budget"
	"github.com/mapstage/mapstage/stage/embedded"
)

func Example() {
	dir := must(os.MkdirTemp("", "budget"))
	defer func() { _ = os.RemoveAll(dir) }()
	broker := must(embedded.Start(embedded.Config{Listen: "127.0.0.1:0", DataDir: dir}))
	defer broker.Close()
	conn := must(broker.Connect())
	defer conn.Close()

	shared := must(budget.New(context.Background(), must(jetstream.New(conn)), "HOSTS", 1))
	defer shared.Close()
	// All clients with a Budget on this bucket send a host 40 requests a second in all.
	client := must(fetch.New(fetch.Config{Rate: 40, Budget: shared}))
	defer client.Close()

	shared.Pause("example.com", time.Now().Add(10*time.Minute))
	fmt.Println(client.Backlog("https://example.com/").Round(time.Minute))
	// Output: 10m0s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
