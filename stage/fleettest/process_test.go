//go:build linux

package fleettest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mapstage/mapstage/stage/internal/stagetest"
	"github.com/mapstage/mapstage/stage/testbin"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	if config := os.Getenv(brokerConfigVariable); config != "" {
		runBroker(config)
		return
	}
	testbin.Main(m)
}

// process is a program that can be killed and started again.
type process struct {
	t      *testing.T
	args   []string
	env    []string
	health string // a URL that answers 200 once it is ready
	log    *os.File
	cmd    *exec.Cmd
	exited chan struct{}
}

// launch starts a program with no environment but env. Its log is kept by go test -artifacts.
func launch(t *testing.T, name, health string, env []string, args ...string) *process {
	t.Helper()
	log, err := os.CreateTemp(t.ArtifactDir(), name+"-*.log")
	check(t, err)
	p := &process{t: t, args: args, env: append([]string{}, env...), health: health, log: log}
	p.start()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			text := p.output()
			t.Logf("%s ends with:\n%s", filepath.Base(log.Name()), text[max(0, len(text)-2000):])
		}
		check(t, log.Close())
	})
	return p
}

func (p *process) start() {
	cmd, exited := exec.Command(p.args[0], p.args[1:]...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = p.env, p.log, p.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(p.t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		close(exited)
	}()
}

// restart starts a process that has ended, and waits until it is ready.
func (p *process) restart() {
	p.t.Helper()
	p.start()
	p.awaitReady()
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("%s has ended by itself: %v", filepath.Base(p.log.Name()), err)
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// terminate sends SIGTERM, and wants a clean exit.
func (p *process) terminate() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	if code := p.exitCode(); code != 0 {
		p.t.Errorf("exit code %d after SIGTERM", code)
	}
}

func (p *process) exitCode() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatal("the process does not exit")
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) awaitReady() {
	p.t.Helper()
	stagetest.Eventually(p.t, p.health+" is ready", func() bool {
		p.signal(0)
		_, ok := httpGet(p.health)
		return ok
	})
}

func (p *process) output() string {
	text, err := os.ReadFile(p.log.Name())
	check(p.t, err)
	return string(text)
}

// worker is a running "mapstage worker".
type worker struct {
	*process
	url string
}

func startWorker(t *testing.T, sites *sites, env []string, flags ...string) *worker {
	t.Helper()
	address := freeAddress(t)
	args := append([]string{testbin.Path(t, "mapstage"), "worker", "--http-listen", address, sites.flag()}, flags...)
	return &worker{launch(t, "worker", "http://"+address+"/readyz", env, args...), "http://" + address}
}

// metric returns the value of one series, written as /metrics has it.
func (w *worker) metric(series string) float64 {
	w.t.Helper()
	page, _ := httpGet(w.url + "/metrics")
	for line := range strings.Lines(page) {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			check(w.t, err)
			return value
		}
	}
	w.t.Fatalf("%s/metrics has no %s", w.url, series)
	return 0
}

func httpGet(url string) (body string, ok bool) {
	client := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Get(url)
	if err != nil {
		return "", false
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return string(data), err == nil && resp.StatusCode == http.StatusOK
}

var (
	firstPort  = 10000 + rand.IntN(20000)
	portsTried atomic.Int64
)

// freeAddress picks a port below the range that the kernel hands out, so that
// nothing takes it while its process is down.
func freeAddress(t *testing.T) string {
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+int(portsTried.Add(1)))
		if listener, err := net.Listen("tcp", address); err == nil {
			check(t, listener.Close())
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
