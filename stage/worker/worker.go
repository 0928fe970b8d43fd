// Package worker runs the stage: it takes requests from JetStream, maps their
// sites and publishes the results.
//
// Every request ends in exactly one completion record, with each URL stored
// once, whichever workers die or freeze. A worker keeps nothing that another
// would need: a job is its log in the result stream, and any worker can go on
// from there.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/mapstage/mapstage/discovery/wait"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

const (
	// saveTime is how long jobs get to store their progress once the worker is told to stop.
	saveTime = 5 * time.Second
	// stopTime is when the worker gives back even the jobs that are still busy.
	stopTime = 7 * time.Second
)

// Worker is one member of a fleet.
type Worker struct {
	config   Config
	js       jetstream.JetStream
	consumer jetstream.Consumer
	client   *stage.Client
	store    *joblog.Store

	held   *holdings
	roster *roster
	hosts  *hostGate
	peers  *peers

	// ackWait is the consumer's, as the server last reported it.
	ackWait atomic.Int64
	// trouble is why the broker, as last seen, keeps this worker from taking requests.
	trouble atomic.Pointer[error]
	// returned counts the requests that were delivered once and that no worker holds now.
	// It is renewed every second, and used up by a pull while the result stream is nearly full.
	returned atomic.Int64
	// limited is true if the result stream has a size limit.
	limited  atomic.Bool
	stopping atomic.Bool
	// pullsEnded is closed once the server will send no more requests.
	pullsEnded chan struct{}
	seldom     rate.Sometimes
}

// New checks the broker, and creates the streams and the consumer if they are
// missing. The connection under js should reconnect without end.
func New(ctx context.Context, js jetstream.JetStream, config Config) (*Worker, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := CheckServer(ctx, js); err != nil {
		return nil, err
	}
	names := config.Names
	w := &Worker{
		config:     config,
		js:         js,
		client:     stage.NewClient(js, names),
		held:       newHoldings(),
		roster:     newRoster(config.Slots),
		hosts:      newHostGate(config.Slots, config.Mapper.Client.Backlog),
		peers:      newPeers(),
		pullsEnded: make(chan struct{}),
		seldom:     rate.Sometimes{Interval: 10 * time.Second},
	}
	w.store = joblog.NewStore(js, names.RequestSubject(), names.RequestStream(), names.ResultStream())
	w.store.Waiting = func(cause error) { w.warn("jobs are waiting for the broker", cause) }
	if w.consumer, err = w.setUp(ctx); err != nil {
		return nil, err
	}
	ackWait := w.consumer.CachedInfo().Config.AckWait
	if w.ackWait.Store(int64(ackWait)); ackWait != config.AckWait {
		config.Logger.Info("the consumer exists and keeps its own ack wait", "ackWait", ackWait)
	}
	w.setTrouble(w.checkRoom(ctx))
	config.Metrics.WatchBroker(js, names.RequestStream(), names.ResultStream(), w.heldByFleet)
	return w, nil
}

// Run takes and runs jobs until ctx is cancelled. It then saves their progress,
// hands them back and returns nil, within 8 seconds. It returns an error only
// if the connection was closed for good. A Worker runs once.
func (w *Worker) Run(ctx context.Context) error {
	stopListening, err := w.listen()
	if err != nil {
		return err
	}
	defer stopListening()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	saving, stopSaving := context.WithCancel(context.WithoutCancel(ctx))
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	var watchers, jobs sync.WaitGroup
	watchers.Go(func() { w.watchBroker(ctx) })
	watchers.Go(func() { w.watchMemory(ctx) })
	watchers.Go(func() { w.keepAlive(alive) })
	watchers.Go(func() { w.announce(alive) })
	watchers.Go(func() {
		<-ctx.Done()
		w.stopping.Store(true)
		_ = wait.For(alive, saveTime)
		stopSaving()
		_ = wait.For(alive, stopTime-saveTime)
		die()
	})

	err = w.pull(ctx, func(d *delivery) {
		jobs.Go(func() { w.handle(ctx, saving, d) })
	})
	stop()
	// A request handed back before the server has seen the last pull end could come straight back here.
	_ = w.js.Conn().FlushTimeout(time.Second)
	close(w.pullsEnded)
	go func() {
		jobs.Wait()
		die()
	}()
	watchers.Wait()
	w.held.handBackAll(w.js.Conn())
	return err
}

// Ready returns nil while the worker can take requests, and else the reason why not. Being busy is no such reason.
func (w *Worker) Ready() error {
	if w.stopping.Load() {
		return errors.New("the worker is stopping")
	}
	return cmp.Or(w.brokerTrouble(), w.store.Refusal())
}

func (w *Worker) brokerTrouble() error {
	if conn := w.js.Conn(); !conn.IsConnected() {
		return fmt.Errorf("the connection to NATS is %s", conn.Status())
	}
	return *w.trouble.Load()
}

func (w *Worker) setTrouble(err error) {
	w.trouble.Store(&err)
	if err != nil {
		w.warn("taking no requests", err)
	}
}

// warn logs a fault that may recur many times a second.
func (w *Worker) warn(message string, cause error) {
	w.seldom.Do(func() { w.config.Logger.Warn(message, "cause", cause) })
}
