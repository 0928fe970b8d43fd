package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const modulePath = "github.com/mapstage/mapstage"

// bench is what all rows share.
type bench struct {
	options
	scratch string // a folder that is removed at the end
	table   table
}

func newBench(ctx context.Context, opts options) (*bench, error) {
	if _, err := exec.LookPath("time"); err != nil {
		return nil, errors.New("GNU time is not installed: install Debian's package time")
	}
	scratch, err := os.MkdirTemp("", "mapbench-")
	if err != nil {
		return nil, err
	}
	b := &bench{options: opts, scratch: scratch}
	if b.Sites == "" {
		b.Sites = b.scratchFile("sites")
	}
	if b.Mapstage == "" {
		if b.Mapstage, err = b.build(ctx, "cmd/mapstage"); err != nil {
			b.close()
			return nil, err
		}
	}
	return b, nil
}

func (b *bench) close() { _ = os.RemoveAll(b.scratch) }

func (b *bench) scratchFile(name string) string { return filepath.Join(b.scratch, name) }

// scaled is the size to use for work whose full size is n.
func (b *bench) scaled(n int) int { return max(int(float64(n)*b.Scale), 2) }

// build compiles a program of this checkout, and returns its path.
func (b *bench) build(ctx context.Context, dir string) (string, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", modulePath).Output()
	if err != nil {
		return "", fmt.Errorf("run mapbench in a checkout of %s: %w", modulePath, err)
	}
	program := b.scratchFile(filepath.Base(dir))
	cmd := exec.CommandContext(ctx, "go", "build", "-o", program, ".")
	cmd.Dir = filepath.Join(strings.TrimSpace(string(root)), dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", dir, err, out)
	}
	return program, nil
}

// trial does a job once, and fails if part of it was left out.
type trial func(context.Context) (sample, error)

// inTurn runs each trial once a round, so that a change in the machine's load
// touches all alike.
func inTurn(ctx context.Context, rounds int, trials ...trial) ([]series, error) {
	all := make([]series, len(trials))
	for range rounds {
		for i, try := range trials {
			s, err := try(ctx)
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], s)
		}
	}
	return all, nil
}

// trialOf runs a command, and then checks the file that took its output.
func (b *bench) trialOf(c command, checks ...check) trial {
	return func(ctx context.Context) (sample, error) {
		output := b.scratchFile("output")
		s, err := c.run(ctx, output)
		for _, check := range checks {
			if err == nil {
				err = check(output)
			}
		}
		if err != nil {
			return s, fmt.Errorf("%s: %w", strings.Join(c.args, " "), err)
		}
		return s, nil
	}
}

func (b *bench) mapstage(args ...string) command {
	return command{args: append([]string{b.Mapstage}, args...)}
}

// mapping is `mapstage map` with nothing to hold it back.
func (b *bench) mapping(url string, flags ...string) command {
	return b.mapstage(append([]string{"map", url, "--rate=0", "--concurrency=16", "--max-pages=0"}, flags...)...)
}
