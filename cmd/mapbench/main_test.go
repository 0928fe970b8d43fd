package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mapstage/mapstage/stage/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

func needsPrograms(t *testing.T) {
	t.Helper()
	for _, program := range []string{"nginx", "time"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

// The rows that need a peer or a manual take too long for a test.
func TestMeasuresSmallSites(t *testing.T) {
	needsPrograms(t)
	opts := options{
		Rows: []string{"growth", "delays", "stream", "jobs", "fleet", "start", "reports", "paths"},
		Runs: 1, Scale: 0.002, Mapstage: testbin.Path(t, "mapstage"),
	}
	var table strings.Builder
	if err := run(t.Context(), opts, &table, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"20,000 URLs", "4 pages at 40 ms", "jobs a second", "two workers", "start to exit", "`result`", "`POST /v1/map`", "no goal is judged"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("no %q in\n%s", want, &table)
		}
	}
}

func TestAProgramThatSkipsItsWorkFails(t *testing.T) {
	needsPrograms(t)
	// This one prints the right answer without asking the site.
	script := "#!/bin/sh\n"
	for n := range 10 {
		script += "echo " + pagePath(n) + "\n"
	}
	program := filepath.Join(t.TempDir(), "cheat")
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	err := run(t.Context(), options{Rows: []string{"growth", "start"}, Runs: 1, Scale: 0.0001, Mapstage: program}, io.Discard, io.Discard)
	for _, want := range []string{"gave 9 distinct pages, not 100", "fetched 0 pages, not 10"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPeakMemoryIsTheProgramsOwn(t *testing.T) {
	needsPrograms(t)
	ballast := bytes.Repeat([]byte{1}, 100e6)
	s, err := command{args: []string{"true"}}.run(t.Context(), os.DevNull)
	if err != nil || s.memory <= 0 || s.memory > float64(len(ballast))/2e6 {
		t.Errorf("%v MB, %v", s.memory, err)
	}
}

func TestPagesAreCountedOnceAcrossWrites(t *testing.T) {
	output := strings.Join([]string{pagePath(123), pagePath(7), pagePath(123), pagePath(0), pagePath(45)}, "\n")
	if err := namesIn(iotest.OneByteReader(strings.NewReader(output)), 3); err != nil {
		t.Error(err)
	}
}

func TestTableGivesMediansAndVerdicts(t *testing.T) {
	runs := series{{wall: 9, cpu: 0.5, memory: 140}, {wall: 1, cpu: 0.25, memory: 1600}, {wall: 2, cpu: 0.75, memory: 160}}
	var lines table
	lines.add("work", "program", runs, atLeast(runs.wall(), 2, " s"), atMost(runs.memory(), 150, " MB"))
	var text strings.Builder
	if err := lines.write(&text, options{Runs: 3, Scale: 1}); err != nil {
		t.Fatal(err)
	}
	want := "| work | program | 2.00 (1.00-9.00) | 0.500 (0.250-0.750) | 160 (140-1600) | 2.00 s (at least 2: met); 160 MB (at most 150: **missed**) |\n"
	if !strings.HasSuffix(text.String(), want) {
		t.Errorf("got\n%s", &text)
	}
}
