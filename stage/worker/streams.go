package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/internal/cluster"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// minAPILevel is that of nats-server 2.12. In an older cluster two racing writers can both win.
const minAPILevel = 2

// CheckServer refuses a broker on which a worker could not keep its promises.
func CheckServer(ctx context.Context, js jetstream.JetStream) error {
	version := js.Conn().ConnectedServerVersion()
	var account *jetstream.AccountInfo
	err := cluster.WhileElecting(ctx, func(ctx context.Context) (err error) {
		account, err = js.AccountInfo(ctx)
		return err
	})
	switch {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("NATS server %s has no JetStream for this account: start it with --jetstream, and enable it for the account", version)
	case err != nil:
		return fmt.Errorf("asking NATS about JetStream: %w", err)
	case account.API.Level < minAPILevel:
		return fmt.Errorf("NATS server %s is too old: upgrade to 2.12 or later, or leave out --nats-url to use the embedded server", version)
	case js.Conn().MaxPayload() < joblog.MinMessageSize:
		return fmt.Errorf("the NATS server's max_payload is too small: raise it to at least %d", joblog.MinMessageSize)
	}
	return nil
}

// setUp creates the streams and the consumer where they are missing, and checks them. It alters nothing.
func (w *Worker) setUp(ctx context.Context) (consumer jetstream.Consumer, err error) {
	names := w.config.Names
	err = cluster.WhileElecting(ctx, func(ctx context.Context) error {
		if _, err := w.ensureStream(ctx, jetstream.StreamConfig{
			Name:     names.ResultStream(),
			Subjects: []string{names.URLs("*"), names.Plan("*"), names.Removed("*"), names.Done("*"), names.State("*")},
			Discard:  jetstream.DiscardNew,
			MaxAge:   w.config.Retention,
			MaxBytes: w.config.MaxBytes,
			Replicas: w.config.Replicas,
		}); err != nil {
			return err
		}
		requests, err := w.ensureStream(ctx, jetstream.StreamConfig{
			Name:      names.RequestStream(),
			Subjects:  []string{names.RequestSubject()},
			Retention: jetstream.WorkQueuePolicy,
			Discard:   jetstream.DiscardNew,
			Replicas:  w.config.Replicas,
		})
		if err == nil {
			consumer, err = w.ensureConsumer(ctx, requests)
		}
		return err
	})
	return consumer, err
}

func (w *Worker) ensureStream(ctx context.Context, want jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := w.js.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if stream, err = w.js.CreateStream(ctx, want); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			stream, err = w.js.Stream(ctx, want.Name) // a worker with other settings was quicker
		}
	}
	if err != nil {
		return nil, fmt.Errorf("setting up stream %s (see --replicas, --max-bytes, and the stream names and subject prefix): %w", want.Name, err)
	}
	have := stream.CachedInfo().Config
	if faults := streamFaults(&have, &want); len(faults) > 0 {
		return nil, fmt.Errorf("stream %s is unsafe: %s. Change it with `nats stream edit %[1]s`, or delete it, or give the worker another stream name and subject prefix",
			want.Name, strings.Join(faults, "; "))
	}
	if have.Storage == jetstream.MemoryStorage {
		w.config.Logger.Warn("this stream is in memory, so a restart of the broker can lose jobs", "stream", want.Name)
	}
	return stream, nil
}

func (w *Worker) ensureConsumer(ctx context.Context, requests jetstream.Stream) (jetstream.Consumer, error) {
	stream, name := w.config.Names.RequestStream(), w.config.Names.Consumer()
	consumer, err := requests.Consumer(ctx, name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		consumer, err = requests.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: name, AckWait: w.config.AckWait, MaxDeliver: -1, MaxAckPending: -1,
		})
		if errors.Is(err, jetstream.ErrConsumerExists) {
			consumer, err = requests.Consumer(ctx, name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("setting up consumer %s, which must be the only one on stream %s (see `nats consumer ls %[2]s`): %w", name, stream, err)
	}
	if faults := consumerFaults(&consumer.CachedInfo().Config, w.config.Names.RequestSubject()); len(faults) > 0 {
		return nil, fmt.Errorf("consumer %s is unsafe: %s. Remove it with `nats consumer rm %s %[1]s`, and a worker will make it anew",
			name, strings.Join(faults, "; "), stream)
	}
	return consumer, nil
}
