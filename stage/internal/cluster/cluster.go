// Package cluster waits for a NATS cluster to settle.
package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/wait"
)

// WhileElecting repeats a step for a while if it fails as it does in a cluster
// that is still choosing its leaders. Such a cluster also leaves some requests
// unanswered, as when two workers create the same stream at once.
func WhileElecting(ctx context.Context, step func(context.Context) error) error {
	const codeUnavailable, codeNoPeers = 10008, 10005
	deadline := time.Now().Add(20 * time.Second)
	for {
		stepCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
		err := step(stepCtx)
		cancel()
		api, refused := errors.AsType[*jetstream.APIError](err)
		passing := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) ||
			refused && (api.ErrorCode == codeUnavailable || api.ErrorCode == codeNoPeers)
		if !passing || time.Now().After(deadline) || wait.For(ctx, 250*time.Millisecond) != nil {
			return err
		}
	}
}
