// Package budget makes a fleet of workers keep one rate for each host, and
// passes a host's Retry-After on to all of them.
//
// A key-value bucket in the broker's memory holds the time up to which each
// host is booked. A worker books a short slice of turns by compare-and-set, and
// spends it without asking again. Pauses are pushed to every worker, so one
// that runs with no rate cap never waits for the broker.
//
// Times are those of the workers' own clocks, which must be kept in step.
package budget

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/internal/cluster"
)

const (
	// keyLife outlasts any Crawl-delay or Retry-After that a job sits out. A
	// longer pause lives on in the workers that heard of it.
	keyLife       = 5 * time.Minute
	brokerTimeout = 2 * time.Second
	upkeepEvery   = 500 * time.Millisecond
)

// Budget is one worker's part in the fleet's budget. It implements
// [github.com/mapstage/mapstage/discovery/fetch.Budget].
type Budget struct {
	js     jetstream.JetStream
	config jetstream.KeyValueConfig
	bucket jetstream.KeyValue
	news   *nats.Subscription
	// away is set when the bucket has failed, until upkeep has it back.
	away    atomic.Bool
	stop    context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	slices map[string]slice     // by host
	pauses map[string]time.Time // by host
}

// New opens the bucket, and creates it with that many replicas if it is
// missing. ctx bounds only this call. The caller must close the Budget.
func New(ctx context.Context, js jetstream.JetStream, bucket string, replicas int) (*Budget, error) {
	b := &Budget{
		js: js,
		config: jetstream.KeyValueConfig{
			Bucket:      bucket,
			Description: "mapstage: the rate and the pauses of each host",
			Storage:     jetstream.MemoryStorage,
			TTL:         keyLife,
			Replicas:    replicas,
		},
		slices: map[string]slice{},
		pauses: map[string]time.Time{},
	}
	err := cluster.WhileElecting(ctx, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
		defer cancel()
		b.bucket, err = b.open(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open the bucket %s, which holds each host's rate (it needs --replicas servers with JetStream memory): %w", bucket, err)
	}
	if b.news, err = b.listen(); err != nil {
		return nil, fmt.Errorf("listen for pauses in the bucket %s: %w", bucket, err)
	}
	b.away.Store(b.loadPauses(ctx) != nil)

	ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	b.running.Go(func() { b.upkeep(ctx) })
	return b, nil
}

// Close ends the Budget's work in the background.
func (b *Budget) Close() {
	b.stop()
	b.running.Wait()
	_ = b.news.Unsubscribe() // it fails only if the connection has ended it already
}

func (b *Budget) open(ctx context.Context) (jetstream.KeyValue, error) {
	bucket, err := b.js.KeyValue(ctx, b.config.Bucket)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return bucket, err
	}
	bucket, err = b.js.CreateKeyValue(ctx, b.config)
	if errors.Is(err, jetstream.ErrBucketExists) { // another worker was quicker
		return b.js.KeyValue(ctx, b.config.Bucket)
	}
	return bucket, err
}

// upkeep forgets what is past, and recovers from a failure or a reconnection.
func (b *Budget) upkeep(ctx context.Context) {
	ticks := time.Tick(upkeepEvery)
	reconnects := b.js.Conn().Stats().Reconnects
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			b.forget(now)
		}
		if latest := b.js.Conn().Stats().Reconnects; latest != reconnects || b.away.Load() {
			reconnects = latest
			b.away.Store(b.restore(ctx) != nil)
		}
	}
}

// restore makes the bucket again if a restart lost it, and catches up on pauses.
func (b *Budget) restore(ctx context.Context) error {
	if !b.js.Conn().IsConnected() {
		return nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	if _, err := b.open(ctx); err != nil {
		return err
	}
	return b.loadPauses(ctx)
}

func (b *Budget) forget(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.slices, func(_ string, s slice) bool { return now.Sub(s.booking.Until) > upkeepEvery })
	maps.DeleteFunc(b.pauses, func(_ string, until time.Time) bool { return now.After(until) })
}

// key hashes the host, because sites choose its length and its characters.
func key(kind, host string) string {
	sum := sha256.Sum256([]byte(host))
	return kind + "." + hex.EncodeToString(sum[:12])
}
