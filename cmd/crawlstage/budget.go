package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/wait"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/budget"
)

// joinBudget makes --rate hold for mapping and crawling together. Whoever finds
// the budget's bucket missing creates it, so this waits for the workers' stream
// to learn how many replicas they keep.
func joinBudget(ctx context.Context, js jetstream.JetStream, names stage.Names, log *slog.Logger) (*budget.Budget, error) {
	for tries := 0; ; tries++ {
		results, err := js.Stream(ctx, names.ResultStream())
		if err == nil {
			return budget.New(ctx, js, names.Bucket(), results.CachedInfo().Config.Replicas)
		}
		if tries == 0 {
			log.Warn("waiting for the result stream", "stream", names.ResultStream(), "error", err)
		}
		if err := wait.For(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
