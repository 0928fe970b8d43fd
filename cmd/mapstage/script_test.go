package main

import (
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mapstage/mapstage/stage/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

// scene is what one script works with.
type scene struct {
	binary string
	site   *exampleSite
	worker *runningWorker
}

func sceneOf(ts *testscript.TestScript) *scene { return ts.Value(scene{}).(*scene) }

// TestScripts runs the built binary through each script in testdata/script.
// A script has an exampleSite of its own at $SITE.
func TestScripts(t *testing.T) {
	binary := testbin.Path(t, "mapstage")
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			site := newExampleSite()
			site.Start()
			env.Defer(site.Close)
			env.Values[scene{}] = &scene{binary: binary, site: site}
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("TESTDATA", testdata)
			env.Setenv("SITE", site.URL)
			env.Setenv("SITE_ADDRESS", site.Listener.Addr().String())
			env.Setenv("MAPSTAGE_RATE", "0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":        scriptExits,
			"get":          scriptGet,
			"start-worker": scriptStartWorker,
			"stop-worker":  scriptStopWorker,
			"await-stuck":  func(ts *testscript.TestScript, _ bool, _ []string) { <-sceneOf(ts).site.stuck },
			"release":      func(ts *testscript.TestScript, _ bool, _ []string) { sceneOf(ts).site.released.Store(true) },
		},
	})
}

// scriptExits is "exits STATUS PROGRAM ARGS...".
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// scriptGet is "get URL", which gives the status and the body as stdout.
func scriptGet(ts *testscript.TestScript, _ bool, args []string) {
	response, err := http.Get(args[0])
	ts.Check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	ts.Check(err)
	_, err = io.WriteString(ts.Stdout(), response.Status+"\n"+string(body))
	ts.Check(err)
}

// scriptStartWorker is "start-worker FLAGS...". It sets $NATS_URL and $HTTP.
func scriptStartWorker(ts *testscript.TestScript, _ bool, args []string) {
	s := sceneOf(ts)
	cmd := exec.Command(s.binary, append([]string{"worker", "--rate=0"}, args...)...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), []string{}
	worker, err := startWorker(cmd)
	ts.Check(err)
	ts.Defer(func() { _ = worker.stop() })
	s.worker = worker
	ts.Setenv("NATS_URL", worker.nats)
	ts.Setenv("HTTP", worker.http)
}

// scriptStopWorker is "stop-worker", for the one started last. It gives the log as stderr.
func scriptStopWorker(ts *testscript.TestScript, _ bool, _ []string) {
	worker := sceneOf(ts).worker
	ts.Check(worker.stop())
	_, err := io.WriteString(ts.Stderr(), worker.log.String())
	ts.Check(err)
}
