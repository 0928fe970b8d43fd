package stage

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/segmentio/encoding/json"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// Wait returns a job's completion record once there is one.
func (c *Client) Wait(ctx context.Context, id string) (*Completion, error) {
	return c.Follow(ctx, id, nil)
}

// Follow calls each, unless it is nil, with the batches of a job's discovered
// URLs, from the first and as they come. It then returns the completion record.
func (c *Client) Follow(ctx context.Context, id string, each func(*Batch) error) (*Completion, error) {
	log, _, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	subjects := []string{c.names.Done(id)}
	if each != nil {
		subjects = append(subjects, c.names.URLs(id))
	} else if log.Tail.Kind == joblog.Done {
		return decodeCompletion(id, log.Tail.Body)
	}
	reader, err := c.newReader(ctx, jetstream.OrderedConsumerConfig{FilterSubjects: subjects}, 32)
	if err != nil {
		return nil, err
	}
	defer reader.close()
	for seen := 0; ; seen++ {
		msg, err := reader.messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return nil, jobError(id, err)
		}
		if msg.Subject() == c.names.Done(id) {
			record, err := decodeCompletion(id, msg.Data())
			if err == nil && each != nil && record.Batches != seen {
				return nil, jobError(id, ErrExpired)
			}
			return record, err
		}
		batch, err := decodeBatch(msg.Data(), seen+1)
		if err != nil {
			return nil, jobError(id, err)
		}
		if err := each(batch); err != nil {
			return nil, err
		}
	}
}

// decodeBatch reads a batch that should have a certain number.
func decodeBatch(data []byte, number int) (*Batch, error) {
	batch := new(Batch)
	if err := json.Unmarshal(data, batch); err != nil {
		return nil, fmt.Errorf("unreadable batch: %w", err)
	}
	if batch.Batch != number {
		return nil, ErrExpired
	}
	return batch, nil
}

// reader reads the result stream through a consumer of its own, which outlasts a restart of the broker.
type reader struct {
	js       jetstream.JetStream
	consumer jetstream.Consumer
	messages jetstream.MessagesContext
	// stored is how many messages there were to read at first.
	stored uint64
}

func (c *Client) newReader(ctx context.Context, config jetstream.OrderedConsumerConfig, readAhead int) (*reader, error) {
	config.InactiveThreshold = time.Minute
	consumer, err := c.js.OrderedConsumer(ctx, c.store.Results, config)
	if err != nil {
		return nil, joblog.Explain(c.store.Results, err)
	}
	stored := consumer.CachedInfo().NumPending
	messages, err := consumer.Messages(jetstream.PullMaxMessages(readAhead), jetstream.PullExpiry(5*time.Second))
	return &reader{js: c.js, consumer: consumer, messages: messages, stored: stored}, err
}

func (r *reader) close() {
	r.messages.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if info := r.consumer.CachedInfo(); info != nil {
		_ = r.js.DeleteConsumer(ctx, info.Stream, info.Name) // else the server does, once it is idle
	}
}

// Page is a part of a job's discovered URLs, in the order in which they were found.
type Page struct {
	URLs []discovery.Record `json:"urls"`
	// NextCursor asks for what follows. It is empty once the job has ended and all its URLs are given.
	NextCursor string `json:"nextCursor,omitempty"`
}

// URLs gives the next thousand or so of a job's URLs, without waiting for any. The first cursor is "".
func (c *Client) URLs(ctx context.Context, id, cursor string) (*Page, error) {
	log, _, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	var at position
	if cursor != "" {
		_, err := fmt.Sscanf(cursor, "%d-%d", &at.batch, &at.sequence)
		if err != nil || at.String() != cursor || at.batch < 0 || at.batch > log.Tail.URLs.Batches || at.sequence > log.Tail.Sequence {
			return nil, ErrBadCursor
		}
	}
	page := new(Page)
	if page.URLs, err = readBatches(ctx, log, joblog.URLs, &at, joblog.DefaultBatchSize); err != nil {
		return nil, jobError(id, err)
	}
	if log.Tail.Kind != joblog.Done || at.batch < log.Tail.URLs.Batches {
		page.NextCursor = at.String()
	}
	return page, nil
}

// position is the last batch that was read.
type position struct {
	batch    int
	sequence uint64
}

func (p position) String() string { return fmt.Sprintf("%d-%d", p.batch, p.sequence) }

// readBatches reads on from a position until it has enough records or the log's last batch.
func readBatches(ctx context.Context, log *joblog.Log, kind joblog.Kind, at *position, enough int) ([]discovery.Record, error) {
	records := []discovery.Record{}
	for len(records) < enough && at.batch < log.Tail.Count(kind).Batches {
		entry, err := log.After(ctx, kind, at.sequence)
		if err != nil {
			return nil, err
		}
		if entry == nil {
			return nil, ErrExpired
		}
		batch, err := decodeBatch(entry.Body, at.batch+1)
		if err != nil {
			return nil, err
		}
		*at = position{batch: batch.Batch, sequence: entry.Sequence}
		records = append(records, batch.URLs...)
	}
	return records, nil
}
