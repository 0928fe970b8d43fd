package stage

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
)

// A ledger records which batches a consumer has handled, for all its instances.
//
// The server cannot say whether one message has been acknowledged, only up to
// where all have. Waiting for that would let one slow job hold back every
// later job's completion. So each handled batch leaves an empty message on
// PREFIX.handled.CONSUMER.JOB.SEQUENCE, in a stream that all consumers share.
type ledger struct {
	js     jetstream.JetStream
	prefix string

	mu     sync.Mutex // Stream.Info is not safe for concurrent use
	stream jetstream.Stream
}

func openLedger(ctx context.Context, js jetstream.JetStream, c *Consumer, results jetstream.StreamConfig) (*ledger, error) {
	name, root := results.Name+"_HANDLED", c.Names.prefix()+".handled."
	stream, err := js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name:              name,
			Description:       "The batches that downstream stages have handled, until their job is done",
			Subjects:          []string{root + "*.*.*"},
			MaxMsgsPerSubject: 1,
			MaxAge:            results.MaxAge,
			Storage:           results.Storage,
			Replicas:          results.Replicas,
		})
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", name, err)
	}
	return &ledger{js: js, prefix: root + c.Name + ".", stream: stream}, nil
}

// mark records the batch at a sequence of the result stream. A repeat changes nothing.
func (l *ledger) mark(ctx context.Context, id string, sequence uint64) error {
	// Failing means handling the batch again, so it is worth sitting out a change of leader.
	patiently := jetstream.WithRetryAttempts(20)
	if _, err := l.js.Publish(ctx, l.subject(id, strconv.FormatUint(sequence, 10)), nil, patiently); err != nil {
		return fmt.Errorf("recording a handled batch: %w", err)
	}
	return nil
}

// require returns errBatchesPending unless that many of a job's batches are marked.
func (l *ledger) require(ctx context.Context, id string, batches int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, err := l.stream.Info(ctx, jetstream.WithSubjectFilter(l.subject(id, "*")))
	if err != nil {
		return fmt.Errorf("counting handled batches: %w", err)
	}
	if len(info.State.Subjects) < batches {
		return errBatchesPending
	}
	return nil
}

// forget drops a job's marks.
func (l *ledger) forget(ctx context.Context, id string) error {
	return l.stream.Purge(ctx, jetstream.WithPurgeSubject(l.subject(id, "*")))
}

func (l *ledger) subject(id, sequence string) string { return l.prefix + id + "." + sequence }
