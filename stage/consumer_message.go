package stage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
)

var (
	errBatchesPending = errors.New("some of the job's batches are not handled yet")
	errForeignMessage = errors.New("not a message of a mapstage worker")
)

// settle handles a message and tells the server how that went. If that word is
// lost the message comes again after AckWait, so its errors are dropped.
func (c *consumption) settle(ctx context.Context, msg jetstream.Msg) {
	delivery, err := msg.Metadata()
	if err != nil {
		c.Logger.Error("skipping a message that no stream delivered", "subject", msg.Subject(), "error", err)
		return
	}
	release := c.hold(msg)
	err = c.handle(ctx, msg, delivery.Sequence.Stream)
	release()

	delay := time.Duration(min(delivery.NumDelivered, 20)) * 500 * time.Millisecond
	switch {
	case err == nil:
	case ctx.Err() != nil:
		_ = msg.Nak()
	case errors.Is(err, errBatchesPending):
		_ = msg.NakWithDelay(delay / 5) // looking again costs little
	case errors.Is(err, errForeignMessage):
		c.Logger.Error("skipping a message", "subject", msg.Subject(), "error", err)
		_ = msg.Term()
	default:
		c.Logger.Warn("a message will come again", "subject", msg.Subject(), "after", delay, "error", err)
		_ = msg.NakWithDelay(delay)
	}
}

// hold keeps a message from being delivered again until release is called.
func (c *consumption) hold(msg jetstream.Msg) (release func()) {
	var beating sync.WaitGroup
	released := make(chan struct{})
	beating.Go(func() {
		for beat := time.Tick(c.AckWait / 3); ; {
			select {
			case <-beat:
				_ = msg.InProgress()
			case <-released:
				return
			}
		}
	})
	return func() {
		close(released)
		beating.Wait()
	}
}

// handle calls the function that a message is for, and acknowledges it.
func (c *consumption) handle(ctx context.Context, msg jetstream.Msg, sequence uint64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	subject := msg.Subject()
	id := subject[strings.LastIndexByte(subject, '.')+1:]
	if subject == c.Names.Done(id) {
		return c.handleCompletion(ctx, msg, id)
	}
	if err := c.handleBatch(ctx, msg, id); err != nil {
		return err
	}
	// Finished work is recorded even when stopping. The mark comes first: an
	// acknowledged batch without one would hold back its completion for ever.
	if err := c.handled.mark(context.WithoutCancel(ctx), id, sequence); err != nil {
		return err
	}
	return msg.Ack()
}

func (c *consumption) handleBatch(ctx context.Context, msg jetstream.Msg, id string) error {
	var batch Batch
	if err := decodePublic(msg.Data(), &batch, &batch.Version); err != nil {
		return err
	}
	each := c.OnURLs
	switch {
	case msg.Subject() == c.Names.Removed(id):
		each = c.OnRemoved
	case msg.Subject() == c.Names.URLs(id) && batch.Planned:
		return nil
	}
	batch.URLs = slices.DeleteFunc(batch.URLs, func(record discovery.Record) bool { return record.Disallowed })
	if each == nil || len(batch.URLs) == 0 {
		return nil
	}
	return each(ctx, &batch)
}

func (c *consumption) handleCompletion(ctx context.Context, msg jetstream.Msg, id string) error {
	var done Completion
	if err := decodePublic(msg.Data(), &done, &done.Version); err != nil {
		return err
	}
	if c.OnDone != nil {
		if err := c.handled.require(ctx, id, done.Batches+done.PlanBatches+done.RemovedBatches); err != nil {
			return err
		}
		if err := c.OnDone(ctx, &done); err != nil {
			return err
		}
	}
	// The marks go only once the server has confirmed that the record will not come again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.AckWait)
	defer cancel()
	if err := msg.DoubleAck(ctx); err != nil {
		return err
	}
	if err := c.handled.forget(ctx, id); err != nil {
		c.Logger.Warn("a finished job's marks are left to expire", "job", id, "error", err)
	}
	return nil
}

// decodePublic reads a message, of which version is a field. One of a later
// version is not foreign: it is kept for an instance that can read it.
func decodePublic[M Batch | Completion](data []byte, message *M, version *int) error {
	err := json.Unmarshal(data, message)
	switch {
	case *version > discovery.Version:
		return fmt.Errorf("it has version %d, and this program reads version %d: upgrade it", *version, discovery.Version)
	case err != nil:
		return fmt.Errorf("%w: %w", errForeignMessage, err)
	case *version < 1:
		return fmt.Errorf("%w: it has no version", errForeignMessage)
	}
	return nil
}
