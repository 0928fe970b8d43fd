package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/wait"
)

// Consumer is a downstream stage: it hands the URLs to crawl, and then each
// job's completion record, to its functions.
//
// Every message in the result stream is handed over at least once, to one of
// the instances that share a Name. If a function returns an error, or its
// process dies, the message comes again. So the functions must bear repeats.
// Batches come in no fixed order.
type Consumer struct {
	// Name names the durable consumer, in letters, digits, _ and -. Instances
	// with one name share the work. A new name starts at the oldest message.
	Name string
	// Names says where the stage is. The zero value gives the defaults.
	Names Names

	// OnURLs gets the URLs to crawl: the planned ones of a job with a policy,
	// and the discovered ones of any other. None of them is disallowed.
	OnURLs func(context.Context, *Batch) error
	// OnRemoved gets the URLs that a site has lost since the previous job.
	OnRemoved func(context.Context, *Batch) error
	// OnDone gets a job's completion record, whatever its status, and only once
	// every batch of that job has been handled without error by some instance.
	OnDone func(context.Context, *Completion) error

	// Concurrency is the most calls at once, of all three functions. Default: 1.
	Concurrency int
	// AckWait is how soon a dead instance's messages come again. It does not
	// limit how long a call may take. Default: 10 seconds.
	AckWait time.Duration
	// Logger is told of errors that lead to another try. Default: slog.Default().
	Logger *slog.Logger
}

// pullWait is how long a pull stays open, and so how long stopping can take.
const pullWait = time.Second

// Run consumes until ctx ends, then waits for the calls under way, hands back
// what they did not finish and returns nil. It waits for a result stream that
// does not exist yet, and rides out a broker that is away.
func (c Consumer) Run(ctx context.Context, js jetstream.JetStream) error {
	c.Concurrency = cmp.Or(c.Concurrency, 1)
	c.AckWait = cmp.Or(c.AckWait, 10*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if err := c.check(); err != nil {
		return err
	}
	var calls sync.WaitGroup
	defer func() {
		calls.Wait()
		_ = js.Conn().FlushTimeout(pullWait) // what is not handed back comes again after AckWait
	}()
	slots := make(chan struct{}, c.Concurrency)
	for lastProblem := ""; ; {
		run, err := c.open(ctx, js)
		if err == nil {
			lastProblem = ""
			err = run.pull(ctx, slots, &calls)
		}
		if ctx.Err() != nil {
			return nil
		}
		if apiErr, ok := errors.AsType[*jetstream.APIError](err); js.Conn().IsClosed() || ok && apiErr.Code == http.StatusBadRequest {
			return fmt.Errorf("consumer %s of %s: %w", c.Name, c.Names.ResultStream(), err)
		}
		if err.Error() != lastProblem {
			lastProblem = err.Error()
			c.Logger.Warn("waiting for the result stream", "stream", c.Names.ResultStream(), "error", err)
		}
		_ = wait.For(ctx, pullWait/4)
	}
}

func (c *Consumer) check() error {
	switch {
	case !validStream.MatchString(c.Name):
		return fmt.Errorf("consumer name %q: use letters, digits, _ and -", c.Name)
	case c.OnURLs == nil && c.OnRemoved == nil && c.OnDone == nil:
		return errors.New("the consumer would discard every message: set OnURLs, OnRemoved or OnDone")
	case c.Concurrency < 1 || c.AckWait < time.Millisecond:
		return errors.New("the consumer's Concurrency must be at least 1, and its AckWait at least a millisecond")
	}
	return c.Names.Validate()
}

// A consumption is a Consumer that has found its streams.
type consumption struct {
	*Consumer
	durable jetstream.Consumer
	handled *ledger
}

func (c *Consumer) open(ctx context.Context, js jetstream.JetStream) (*consumption, error) {
	results, err := js.Stream(ctx, c.Names.ResultStream())
	if err != nil {
		return nil, err
	}
	handled, err := openLedger(ctx, js, c, results.CachedInfo().Config)
	if err != nil {
		return nil, err
	}
	durable, err := results.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable:        c.Name,
		FilterSubjects: []string{c.Names.URLs("*"), c.Names.Plan("*"), c.Names.Removed("*"), c.Names.Done("*")},
		AckWait:        c.AckWait,
		// Messages that wait for another try count as pending, and must not hold up the rest.
		MaxAckPending: -1,
	})
	return &consumption{c, durable, handled}, err
}

// pull takes a message whenever a slot is free, until ctx ends or a pull fails.
// It takes none ahead of time: another instance may be free sooner.
func (c *consumption) pull(ctx context.Context, slots chan struct{}, calls *sync.WaitGroup) error {
	for ctx.Err() == nil {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		// The pull is left to expire, since a message sent to an abandoned one would wait out AckWait.
		msg, err := c.durable.Next(jetstream.FetchMaxWait(pullWait))
		if err != nil {
			<-slots
			if errors.Is(err, nats.ErrTimeout) {
				continue
			}
			return err
		}
		calls.Go(func() {
			defer func() { <-slots }()
			c.settle(ctx, msg)
		})
	}
	return ctx.Err()
}
