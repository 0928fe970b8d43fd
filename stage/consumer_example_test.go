package stage_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage"
)

func ExampleConsumer() {
	conn, err := nats.Connect(os.Getenv("NATS_URL"), nats.MaxReconnects(-1))
	if err != nil {
		log.Fatal(err)
	}
	js, _ := jetstream.New(conn) // fails only on bad options
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err = stage.Consumer{
		Name: "indexer",
		OnURLs: func(_ context.Context, batch *stage.Batch) error {
			for _, record := range batch.URLs {
				fmt.Println(batch.ID, record.URL)
			}
			return nil // an error brings the batch again
		},
		OnDone: func(_ context.Context, done *stage.Completion) error {
			fmt.Println(done.ID, done.Status, done.Coverage)
			return nil
		},
	}.Run(ctx, js)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
