package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/mapstage/mapstage/cmd/internal/settings"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/budget"
	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/httpapi"
	"github.com/mapstage/mapstage/stage/metrics"
	"github.com/mapstage/mapstage/stage/worker"
)

type workerCmd struct {
	Worker   settings.Worker   `embed:""`
	Fetch    settings.Fetch    `embed:""`
	Ceilings settings.Ceilings `embed:"" set:"maxJobTime=1h"`
	NATS     settings.NATS     `embed:""`
	Log      settings.Log      `embed:""`
}

func (*workerCmd) Help() string {
	return `Without --nats-url it runs a NATS server of its own, on disk. SIGTERM or Ctrl-C hands its jobs back and exits.

Examples:

  mapstage worker
  mapstage worker --nats-url nats://nats.internal:4222 --replicas 3 --log-format json`
}

func (c *workerCmd) Run(ctx context.Context, con *console) error {
	config, err := c.config(con)
	if err != nil {
		return usageError{err}
	}
	ctx, stop := untilSignal(ctx)
	defer stop()
	// A signal during start-up makes the step at hand fail, which is no fault.
	if err := c.serve(ctx, config); err != nil && ctx.Err() == nil {
		return err
	}
	config.Logger.Info("stopped")
	return nil
}

// config checks all that can be checked before anything is started.
func (c *workerCmd) config(con *console) (worker.Config, error) {
	config := worker.Config{
		Names:     c.NATS.Names(),
		Slots:     int(c.Worker.Slots),
		AckWait:   time.Duration(c.Worker.AckWait),
		BatchSize: int(c.Worker.BatchSize),
		Retention: time.Duration(c.Worker.Retention),
		MaxBytes:  int64(c.Worker.MaxBytes),
		Replicas:  int(c.Worker.Replicas),
		Metrics:   metrics.New(settings.Version()),
		Logger:    c.Log.Logger(con.stderr),
	}
	if c.NATS.URL.IsZero() {
		if config.Replicas > 1 {
			return config, fmt.Errorf("--replicas %d needs a NATS cluster: name one with --nats-url", config.Replicas)
		}
		if err := c.embeddedConfig(config.Logger).Check(); err != nil {
			return config, err
		}
	}
	if err := (httpapi.Config{Keys: c.Worker.APIKey}).Check(); err != nil {
		return config, err
	}
	if c.Worker.Policy != "" {
		var err error
		if config.Policy, err = readPolicyJSON(con, c.Worker.Policy); err != nil {
			return config, err
		}
	}
	return config, config.Names.Validate()
}

func (c *workerCmd) embeddedConfig(log *slog.Logger) embedded.Config {
	config := embedded.Config{Listen: string(c.Worker.NATSListen), DataDir: c.Worker.DataDir, Logger: log}
	config.User, config.Password, config.Token = c.NATS.Login()
	return config
}

func (c *workerCmd) serve(ctx context.Context, config worker.Config) error {
	listener, err := net.Listen("tcp", string(c.Worker.HTTPListen))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --http-listen", err)
	}
	defer listener.Close()

	js, closeBroker, err := c.openBroker(ctx, config.Logger)
	if err != nil {
		return err
	}
	defer closeBroker()
	if err := worker.CheckServer(ctx, js); err != nil {
		return err
	}

	shared, err := budget.New(ctx, js, config.Names.Bucket(), config.Replicas)
	if err != nil {
		return err
	}
	defer shared.Close()
	fetching := c.Fetch.ClientConfig()
	fetching.Budget, fetching.Observe = shared, config.Metrics.ObserveFetch
	client, err := fetch.New(fetching)
	if err != nil {
		return err
	}
	defer client.Close()
	config.Mapper = newMapper(client, &c.Fetch, c.Ceilings)

	jobs, err := worker.New(ctx, js, config)
	if err != nil {
		return err
	}
	config.Logger.Info("ready", "version", settings.Version(), "subject", config.Names.RequestSubject(), "http", listener.Addr().String())

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return jobs.Run(ctx) })
	group.Go(func() error {
		return httpapi.Serve(ctx, listener, httpapi.Config{
			Mapper:  config.Mapper,
			Jobs:    stage.NewClient(js, config.Names),
			Metrics: config.Metrics,
			Ready:   jobs.Ready,
			Keys:    c.Worker.APIKey,
			MaxMaps: int(c.Worker.HTTPMaps),
			Log:     config.Logger,
		})
	})
	return group.Wait()
}

// openBroker connects to the servers that were named, or else starts one.
func (c *workerCmd) openBroker(ctx context.Context, log *slog.Logger) (js jetstream.JetStream, closeAll func(), err error) {
	if !c.NATS.URL.IsZero() {
		log.Info("using an outside NATS server", "nats", c.NATS.URL.String())
		if js, err = c.NATS.ConnectService(ctx, log); err != nil {
			return nil, nil, err
		}
		return js, js.Conn().Close, nil
	}

	log.Info("using the embedded NATS server", "listen", c.Worker.NATSListen, "data", c.Worker.DataDir)
	if cmp.Or(c.NATS.Creds, c.NATS.NKey, c.NATS.JWT, c.NATS.CA, c.NATS.Cert) != "" || c.NATS.TLSFirst {
		log.Warn("the embedded NATS server has no TLS and checks no NKey or JWT: those settings are for --nats-url")
	}
	server, err := embedded.Start(c.embeddedConfig(log))
	if err != nil {
		return nil, nil, err
	}
	log.Info("NATS is listening", "nats", server.URL())
	conn, err := server.Connect()
	if err == nil {
		js, err = jetstream.New(conn)
	}
	if err != nil {
		server.Close()
		return nil, nil, err
	}
	return js, func() { conn.Close(); server.Close() }, nil
}
