// Crawlstage is a downstream stage of mapstage, and an example to copy. It
// fetches each job's URLs, writes a JSON line a page, and logs when a job is
// wholly crawled. If it is killed, some pages are written twice and none is lost.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/mapstage/mapstage/cmd/internal/settings"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
)

type flags struct {
	Version  kong.VersionFlag `help:"Print the version."`
	Out      string           `placeholder:"FILE" help:"Append the lines to this file. Default: stdout."`
	Name     string           `default:"crawlstage" help:"The durable consumer. Instances with one name share the work; a new name starts from the oldest job."`
	Batches  settings.Count   `default:"8" help:"Most batches of URLs at once."`
	Takeover settings.Period  `default:"5s" help:"How soon the batches of an instance that died come again."`

	settings.File
	settings.Fetch
	settings.NATS
	settings.Log
}

func main() {
	var f flags
	parser := kong.Must(&f, settings.Groups, kong.Name("crawlstage"), kong.Vars{"version": "crawlstage " + settings.Version()},
		kong.Description("Fetches the URLs that mapstage publishes, and writes a JSON line a page.\n\nExample: crawlstage --out pages.jsonl"))
	command, err := parser.Parse(os.Args[1:])
	if err == nil {
		err = f.Apply(command)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "crawlstage:", settings.WithoutSecrets(err))
		os.Exit(2)
	}
	if err := run(&f); err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "crawlstage:", err)
		os.Exit(1)
	}
}

func run(f *flags) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log := f.Logger(os.Stderr)
	out, err := openOutput(f.Out, stop)
	if err != nil {
		return err
	}
	js, err := f.ConnectService(ctx, log)
	if err != nil {
		return err
	}
	defer js.Conn().Close()

	shared, err := joinBudget(ctx, js, f.Names(), log)
	if err != nil {
		return err
	}
	defer shared.Close()
	config := f.ClientConfig()
	config.Budget = shared
	client, err := fetch.New(config)
	if err != nil {
		return err
	}
	defer client.Close()
	crawler := &crawler{client: client, respectRobots: f.RespectRobotsTxt, out: out}

	log.Info("crawling", "broker", f.URL.String(), "consumer", f.Name)
	err = stage.Consumer{
		Name: f.Name, Names: f.Names(), Concurrency: int(f.Batches), AckWait: time.Duration(f.Takeover), Logger: log,
		OnURLs: crawler.crawl,
		OnDone: func(_ context.Context, done *stage.Completion) error {
			if done.Status == stage.StatusCompleted {
				log.Info("job crawled", "job", done.ID, "coverage", done.Coverage)
			} else {
				log.Warn("job ended early; any URLs that it gave are crawled", "job", done.ID, "status", done.Status)
			}
			return nil
		},
	}.Run(ctx, js)
	return errors.Join(err, out.close())
}
