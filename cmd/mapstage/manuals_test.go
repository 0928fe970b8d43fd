//go:build unix

package main

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/cmd/internal/nginx"
)

func TestManualsGiveTheSameURLsEveryWay(t *testing.T) {
	for _, manual := range []struct {
		debianPackage, root string
		leastURLs           int
	}{
		{"python3.11-doc", "/usr/share/doc/python3.11/html", 500},
		{"postgresql-doc-15", "/usr/share/doc/postgresql-doc-15/html", 1000},
		{"openjdk-17-doc", "/usr/share/doc/openjdk-17-jre-headless/api", 10000},
	} {
		t.Run(manual.debianPackage, func(t *testing.T) {
			if _, err := os.Stat(manual.root); err != nil {
				t.Skipf("the Debian package %s is not installed", manual.debianPackage)
			}
			start := serveWithNginx(t, manual.root) + "/"
			want, err := referenceWalk(t.Context(), start)
			if err != nil || len(want) < manual.leastURLs {
				t.Fatalf("the reference walk found %d URLs: %v", len(want), err)
			}
			t.Logf("%d URLs", len(want))

			checkListsAll(t, want, "map", start, "--max-pages=0", "--rate=0")

			cmd, _, _ := binary(t, "worker", "--data-dir", t.TempDir(), "--rate=0", "--allow-network=127.0.0.1/32")
			cmd.Stderr = nil // startWorker reads it
			worker, err := startWorker(cmd)
			if err != nil {
				t.Fatal(err)
			}
			checkListsAll(t, want, "submit", start, "--max-pages=0", "--wait", "--nats-url", worker.nats)
			if err := worker.stop(); err != nil {
				t.Errorf("%v: %s", err, &worker.log)
			}
		})
	}
}

func serveWithNginx(t *testing.T, root string) (origin string) {
	server, err := nginx.Start(nginx.Site{Root: root})
	if errors.Is(err, nginx.ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.Origins[0]
}

// checkListsAll runs a command that should print exactly the sorted URLs, and call them exhaustive.
func checkListsAll(t *testing.T, want []string, args ...string) {
	cmd, stdout, stderr := binary(t, args...)
	if err := cmd.Run(); err != nil || !strings.Contains(stderr.String(), "exhaustive") {
		t.Errorf("%s: %v: %s", args[0], err, stderr)
	}
	if got := strings.Fields(stdout.String()); !slices.Equal(got, want) {
		t.Errorf("%s lists %d URLs of %d: it lacks %q, and adds %q", args[0], len(got), len(want), someBut(want, got), someBut(got, want))
	}
}

// someBut returns the first few URLs that a sorted list lacks.
func someBut(urls, sorted []string) (few []string) {
	for _, url := range urls {
		if _, found := slices.BinarySearch(sorted, url); !found && len(few) < 10 {
			few = append(few, url)
		}
	}
	return few
}
