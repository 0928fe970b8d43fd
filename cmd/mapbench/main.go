// Mapbench measures mapstage against its speed goals, and against wget2 and
// colly. It serves real and generated sites on loopback, runs the programs in
// turn, checks that each did the whole job, and prints one Markdown table.
//
// It runs on Linux, from a checkout, and needs these Debian packages:
//
//	apt-get install nginx-light time wget2 openjdk-17-doc linux-doc-6.1 rust-doc
//	go run ./cmd/mapbench
//
// Without wget2 or a manual, the lines that need it say so. The exit status is
// 1 if a program failed or left out part of its job. A missed goal is no failure.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

type options struct {
	Rows     []string `enum:"${rows}" default:"${rows}" placeholder:"NAME" help:"The rows to measure, of ${rows}. Default: all."`
	Runs     int      `default:"3" help:"Runs of each program; the table gives their median."`
	Scale    float64  `default:"1" help:"Size of the generated sites. Goals are judged only at 1."`
	Sites    string   `type:"path" placeholder:"DIR" help:"Keep the generated sites (3 GB) here, for the next time."`
	Mapstage string   `type:"existingfile" placeholder:"FILE" help:"The program to measure. Default: build it from this checkout."`
}

func (o *options) Validate() error {
	if o.Runs < 1 || o.Scale <= 0 {
		return errors.New("--runs and --scale must be above 0")
	}
	return nil
}

// row is one kind of work. Its function adds lines to the bench's table.
type row struct {
	name    string
	measure func(*bench, context.Context) error
}

var rows = []row{
	{"manuals", (*bench).manuals},
	{"sitemaps", (*bench).sitemaps},
	{"growth", (*bench).growth},
	{"delays", (*bench).delays},
	{"stream", (*bench).stream},
	{"jobs", (*bench).smallJobs},
	{"fleet", (*bench).fleet},
	{"start", (*bench).start},
	{"reports", (*bench).reports},
	{"paths", (*bench).paths},
}

func main() {
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	var opts options
	command := kong.Parse(&opts, kong.Description("Measures mapstage against its speed goals and its peers."), kong.Vars{"rows": strings.Join(names, ",")})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, opts, os.Stdout, os.Stderr)
	stop()
	command.FatalIfErrorf(err)
}

// run goes on after a row fails, so that the others are not lost.
func run(ctx context.Context, opts options, stdout, progress io.Writer) error {
	b, err := newBench(ctx, opts)
	if err != nil {
		return err
	}
	defer b.close()

	var failures []error
	for _, r := range rows {
		if !slices.Contains(opts.Rows, r.name) || ctx.Err() != nil {
			continue
		}
		fmt.Fprintln(progress, "measuring", r.name)
		if err := r.measure(b, ctx); err != nil {
			b.table.addNote(r.name, "failed")
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	return errors.Join(b.table.write(stdout, opts), ctx.Err(), errors.Join(failures...))
}
