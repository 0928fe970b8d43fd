// Mapstage lists the URLs of a site, or says why it could not. It maps one site
// in this process, runs as a stage of a NATS JetStream pipeline, and reports on
// saved maps.
package main

import (
	"context"
	"errors"
	"os"

	"github.com/alecthomas/kong"

	"github.com/mapstage/mapstage/cmd/internal/settings"
)

// commands is the command line. Each command has a file of its own, and a Run
// method that may ask for a context.Context and the *console.
type commands struct {
	Settings settings.File    `embed:""`
	Version  kong.VersionFlag `help:"Print the version."`

	Map mapCmd `cmd:"" group:"site" help:"Map one site in this process, with no broker."`

	Worker workerCmd `cmd:"" group:"stage" help:"Take requests from NATS, publish results, serve metrics and HTTP."`
	Submit submitCmd `cmd:"" group:"stage" help:"Publish requests and print their ids."`
	Jobs   jobsCmd   `cmd:"" group:"stage" help:"List jobs."`
	Result resultCmd `cmd:"" group:"stage" help:"Print a job's result."`
	Cancel cancelCmd `cmd:"" group:"stage" help:"End a job."`
	Health healthCmd `cmd:"" group:"stage" help:"Exit 0 if the local worker is ready."`

	Reports reportCommands `embed:"" group:"saved"`

	Completion completionCmd `cmd:"" help:"Print a shell's completion script."`
	Complete   completeCmd   `cmd:"" hidden:""`
}

// reportCommands are the commands that work on saved maps.
type reportCommands struct {
	Plan   planCmd   `cmd:"" help:"Give every row of a saved map a disposition."`
	Diff   diffCmd   `cmd:"" help:"Compare two saved maps, or two plan reports."`
	Audit  auditCmd  `cmd:"" help:"Find orphans, broken links and bad sitemap entries."`
	Export exportCmd `cmd:"" help:"Turn a saved map into CSV, a sitemap or a tree."`
}

func main() {
	os.Exit(run(context.Background(), os.Args[1:], newConsole()))
}

// run carries out one command line and returns its exit status.
func run(ctx context.Context, args []string, con *console) int {
	answered := false // by --help or --version
	var line commands
	parser := kong.Must(&line,
		kong.Name("mapstage"),
		kong.Description("Lists every URL of a site, or says why it could not."),
		kong.Groups{"site": "Map a site:", "stage": "Run and use the stage:", "saved": "Work with saved maps, offline:", "request": "Request:"},
		settings.Groups,
		kong.Vars{"version": "mapstage " + settings.Version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.Writers(con.stdout, con.stderr),
		kong.Exit(func(int) { answered = true }),
		kong.BindFor(ctx),
		kong.Bind(con),
	)
	if len(args) == 0 {
		parser.Stdout = con.stderr
		_, _ = parser.Parse([]string{"--help"})
		return exitUsage
	}
	command, err := parser.Parse(args)
	if answered {
		return exitOK
	}
	if err != nil {
		con.notef("mapstage: %v (see --help)", settings.WithoutSecrets(err))
		return exitUsage
	}
	if err := line.Settings.Apply(command); err != nil {
		con.notef("mapstage: %v", err)
		return exitUsage
	}
	if err = command.Run(); err == nil {
		return exitOK
	}
	con.notef("mapstage: %v", err)
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitFailed
}
