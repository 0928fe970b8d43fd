package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/mapstage/mapstage/cmd/internal/settings"
	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/stage"
)

type mapCmd struct {
	URL     string       `arg:"" optional:"" help:"The start page. Without a scheme, https is assumed. - reads it, or a request, from stdin."`
	Output  resultFormat `embed:""`
	Journal string       `placeholder:"FILE" help:"Record the run. With the same file again, resume it or, if it had finished, map again."`

	Request  requestFlags      `embed:"" group:"request"`
	Fetch    settings.Fetch    `embed:""`
	Headers  settings.Map      `embed:""`
	Ceilings settings.Ceilings `embed:""`
}

func (*mapCmd) Help() string {
	return `Ctrl-C prints what was found, as a partial result.

Examples:

  mapstage map example.com
  mapstage map example.com --path-prefix /docs/ --format json > docs.json
  mapstage map example.com --journal example.journal`
}

func (c *mapCmd) Run(ctx context.Context, con *console) error {
	out := c.Output.output(con)
	request, err := c.request(con)
	if err != nil {
		return out.refuse(request, err)
	}
	if c.Request.Retries != nil && *c.Request.Retries > 0 {
		con.notef("Note: only the stage makes --retries. This map is tried once.")
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(60) // a map's memory holds few pointers, so collecting early costs next to nothing
	}
	client, err := fetch.New(c.Fetch.ClientConfig())
	if err != nil {
		return usageError{err}
	}
	defer client.Close()

	options := discovery.Options{Header: c.Headers.HTTPHeader(), TrustStart: true}
	if out.streams() {
		options.OnURLs = out.records
	}
	bar := newProgress(con, c.Output)
	options.OnProgress = func(p discovery.Progress) { bar.show(p.Listed, p.Fetched, p.Frontier) }

	ctx, stop := untilSignal(ctx)
	defer stop()
	state, err := c.run(ctx, newMapper(client, &c.Fetch, c.Ceilings), request, options)
	bar.clear()
	interrupted := errors.Is(err, context.Canceled) && state != nil
	if interrupted {
		state.Cancel(-1)
	} else if err != nil {
		return err
	}

	done, err := completionOf(state)
	if err != nil {
		return err
	}
	if err := out.end(done, state); err != nil {
		return err
	}
	if err := summarize(con, done); err != nil {
		return err
	}
	if interrupted && c.Journal != "" {
		con.notef("Run the same command again to go on from %s.", c.Journal)
	}
	return nil
}

// request puts the request together from its file, the URL and the flags, and checks it.
func (c *mapCmd) request(con *console) (discovery.Request, error) {
	if c.URL == "-" && c.Request.Request == "" {
		c.URL, c.Request.Request = "", "-"
	}
	switch {
	case c.URL == "-":
		return discovery.Request{}, errors.New("- and --request each give the whole request: use one")
	case c.Journal == "-":
		return discovery.Request{}, errors.New("--journal is read and written, so it must be a file")
	case c.URL == "" && c.Request.Request == "":
		return discovery.Request{}, errors.New("url is required: try `mapstage map example.com`, or give --request FILE")
	}
	request, err := c.Request.read(con)
	if err != nil {
		return request, err
	}
	override, err := c.Request.overrides(con)
	if err != nil {
		return request, err
	}
	override(&request)
	request.URL = cmp.Or(c.URL, request.URL)
	if request.Previous != "" {
		return request, errors.New("previous names a job of the stage; to map again here, run with the same --journal FILE each time")
	}
	return stage.Check(request)
}

func (c *mapCmd) run(ctx context.Context, mapper *discovery.Mapper, request discovery.Request, options discovery.Options) (*discovery.State, error) {
	if c.Journal == "" {
		return mapper.Run(ctx, request, options)
	}
	journal, err := discovery.OpenJournal(c.Journal)
	if err != nil {
		return nil, err
	}
	defer journal.Close()
	return journal.Run(ctx, mapper, request, options)
}

func newMapper(client *fetch.Client, fetching *settings.Fetch, ceilings settings.Ceilings) *discovery.Mapper {
	return &discovery.Mapper{
		Client:       client,
		IgnoreRobots: !fetching.RespectRobotsTxt,
		MaxURLs:      int(ceilings.MaxJobURLs),
		MaxTime:      time.Duration(ceilings.MaxJobTime),
	}
}

// completionOf gives the record that a worker would end this map with.
func completionOf(state *discovery.State) (*stage.Completion, error) {
	done := stage.NewCompletion(state.Summary())
	if !done.OK || done.Request.Policy == nil {
		return done, nil
	}
	policy, err := planner.ParsePolicy(done.Request.Policy)
	if err != nil {
		return nil, err
	}
	done.Counts, err = planner.Select(policy, done.Summary, state.Rows(), func(*discovery.Row) error { return nil })
	return done, err
}
