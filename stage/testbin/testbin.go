// Package testbin builds this module's programs for tests that run them as a user would.
//
// It is not for use outside this module. It cannot be internal, because tests
// under cmd, stage and configs all import it.
package testbin

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

var (
	mu    sync.Mutex
	dir   string
	built = map[string]string{}
)

// Main runs a package's tests and then removes the programs built for them.
// Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if dir, err = os.MkdirTemp("", "mapstage-testbin-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	m.Run()
}

// Path returns the path of a program under cmd, such as "mapstage", and builds
// it on first use. All programs share a directory.
func Path(t testing.TB, name string) string {
	t.Helper()
	mu.Lock()
	defer mu.Unlock()
	if built[name] == "" {
		path, err := build(name)
		if err != nil {
			t.Fatal(err)
		}
		built[name] = path
	}
	return built[name]
}

func build(name string) (string, error) {
	if dir == "" {
		return "", fmt.Errorf("cannot build %s: TestMain must call testbin.Main", name)
	}
	path := filepath.Join(dir, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	// Leaving out the debug information halves the time that linking takes.
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "github.com/mapstage/mapstage/cmd/"+name)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, nil
}
