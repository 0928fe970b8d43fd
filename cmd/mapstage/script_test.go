package main

import (
	"errors"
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
			"exits":       scriptExits,
			"await-stuck": func(ts *testscript.TestScript, _ bool, _ []string) { <-sceneOf(ts).site.stuck },
			"release":     func(ts *testscript.TestScript, _ bool, _ []string) { sceneOf(ts).site.released.Store(true) },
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
