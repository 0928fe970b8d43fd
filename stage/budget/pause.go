package budget

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"
)

// pauseKind starts the keys of pauses. Its number is their format's version.
const pauseKind = "pause1"

type pause struct {
	Host  string    `json:"host"`
	Until time.Time `json:"until"`
}

// Pause asks every worker to leave host alone until the given time. While the
// broker is away, only this worker learns of it.
func (b *Budget) Pause(host string, until time.Time) {
	p := pause{host, until}
	if !b.extend(p) {
		return
	}
	value, err := json.Marshal(p)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), brokerTimeout)
	defer cancel()
	if _, err := b.bucket.Put(ctx, key(pauseKind, host), value); err != nil {
		b.away.Store(true)
	}
}

// PausedUntil returns the end of the host's pause, which may be past or zero.
// It does not ask the broker.
func (b *Budget) PausedUntil(host string) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pauses[host]
}

// extend reports whether p ends later than any pause known for its host.
func (b *Budget) extend(p pause) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !p.Until.After(b.pauses[p.Host]) {
		return false
	}
	b.pauses[p.Host] = p.Until
	return true
}

func (b *Budget) learn(value []byte) {
	var p pause
	if json.Unmarshal(value, &p) == nil {
		b.extend(p)
	}
}

// listen hears pauses on their way into the bucket. Unlike a watch, a plain
// subscription goes on working when the bucket is lost and made again.
func (b *Budget) listen() (*nats.Subscription, error) {
	return b.js.Conn().Subscribe("$KV."+b.config.Bucket+"."+pauseKind+".*", func(m *nats.Msg) { b.learn(m.Data) })
}

// loadPauses reads those that were stored while this worker was not listening.
func (b *Budget) loadPauses(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel() // this also ends the watch
	watch, err := b.bucket.Watch(ctx, pauseKind+".*")
	if err != nil {
		return err
	}
	for entry := range watch.Updates() {
		if entry == nil { // all that was stored has been given
			return nil
		}
		b.learn(entry.Value())
	}
	return nats.ErrTimeout
}
