package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
)

// runningWorker is `mapstage worker` on free ports.
type runningWorker struct {
	cmd        *exec.Cmd
	nats, http string
	log        strings.Builder // whole once stop has returned
	logEnded   chan struct{}
}

// startWorker starts cmd, which names the worker command and any flags, and waits until it is ready.
func startWorker(cmd *exec.Cmd) (*runningWorker, error) {
	cmd.Args = append(cmd.Args, "--nats-listen=127.0.0.1:0", "--http-listen=127.0.0.1:0", "--log-format=json")
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	w := &runningWorker{cmd: cmd, logEnded: make(chan struct{})}
	lines := bufio.NewReader(stderr)
	var logged struct{ NATS, HTTP string }
	for logged.HTTP == "" {
		line, err := lines.ReadBytes('\n')
		w.log.Write(line)
		if err != nil || json.Unmarshal(line, &logged) != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			return nil, fmt.Errorf("the worker did not start: %s", &w.log)
		}
	}
	w.nats, w.http = logged.NATS, logged.HTTP
	go func() {
		_, _ = lines.WriteTo(&w.log)
		close(w.logEnded)
	}()
	return w, nil
}

// stop sends SIGTERM, and returns an error unless the worker exits with status 0.
func (w *runningWorker) stop() error {
	if err := w.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	<-w.logEnded
	return w.cmd.Wait()
}
