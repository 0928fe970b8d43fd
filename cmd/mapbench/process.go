package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// command is a program to measure.
type command struct {
	args []string
	env  []string
	// alsoFine is an exit status, besides 0, that is no failure.
	alsoFine int
}

// process is a running command.
type process struct {
	command
	cmd     *exec.Cmd
	started time.Time
	stderr  bytes.Buffer
}

// run runs the command to its end, with its output going to a file.
func (c command) run(ctx context.Context, output string) (sample, error) {
	p, err := c.start(ctx, output)
	if err != nil {
		return sample{}, err
	}
	return p.wait()
}

// start runs the command under GNU time. A child of this process would count
// our memory in its own peak; a child of that small program does not.
func (c command) start(ctx context.Context, output string) (*process, error) {
	stdout, err := os.Create(output)
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	p := &process{command: c}
	p.cmd = exec.CommandContext(ctx, "time", append([]string{"--quiet", "--format=\n%M"}, c.args...)...)
	p.cmd.Stdout, p.cmd.Stderr = stdout, &p.stderr
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), isSetting), c.env...)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Cancel = func() error { return p.signal(syscall.SIGKILL) }
	p.started = time.Now()
	return p, p.cmd.Start()
}

// isSetting picks the variables that would send a program to the user's own
// broker or proxy, or change what is measured.
func isSetting(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return strings.HasPrefix(name, "MAPSTAGE_") || strings.HasPrefix(name, "NATS_") || strings.HasSuffix(name, "_PROXY")
}

// signal reaches both time and the command.
func (p *process) signal(s syscall.Signal) error { return syscall.Kill(-p.cmd.Process.Pid, s) }

// stop interrupts the command. time ignores that signal, and goes on to report.
func (p *process) stop() (sample, error) {
	_ = p.signal(syscall.SIGINT) // wait says why, if it has ended already
	return p.wait()
}

func (p *process) wait() (sample, error) {
	err := p.cmd.Wait()
	wall, state := time.Since(p.started), p.cmd.ProcessState
	log := strings.TrimSpace(p.stderr.String())
	if err != nil && state.ExitCode() != p.alsoFine {
		return sample{}, fmt.Errorf("%w: %s", err, log[max(len(log)-1000, 0):])
	}
	kibibytes, err := strconv.ParseFloat(log[strings.LastIndexByte(log, '\n')+1:], 64)
	return sample{
		wall:   wall.Seconds(),
		cpu:    (state.UserTime() + state.SystemTime()).Seconds(),
		memory: kibibytes * 1024 / 1e6,
	}, err
}

// ownCPU is how many seconds of CPU time this process has used.
func ownCPU() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
