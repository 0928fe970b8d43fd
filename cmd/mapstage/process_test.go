//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage/testbin"
)

func binary(t *testing.T, args ...string) (cmd *exec.Cmd, stdout, stderr *bytes.Buffer) {
	cmd = exec.CommandContext(t.Context(), testbin.Path(t, "mapstage"), args...)
	stdout, stderr = &bytes.Buffer{}, &bytes.Buffer{}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return cmd, stdout, stderr
}

func TestInterruptedMapIsPrintedAndResumes(t *testing.T) {
	site := startExampleSite(t)
	args := []string{"map", site.URL + "/stuck/", "--path-prefix", "/stuck/", "--format", "json", "--journal", filepath.Join(t.TempDir(), "journal")}
	cmd, stdout, stderr := binary(t, args...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-site.stuck
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	var result discovery.Result
	if err := json.Unmarshal(stdout.Bytes(), &result); err != nil {
		t.Fatal(err)
	}
	cancelled := slices.ContainsFunc(result.Gaps, func(gap discovery.Gap) bool { return gap.Reason == discovery.GapCancelled })
	if !result.OK || result.Coverage != discovery.Partial || !cancelled || len(result.URLs) != 2 || !strings.Contains(stderr.String(), "again") {
		t.Errorf("got %s\n%s", stdout, stderr)
	}

	site.released.Store(true)
	cmd, _, stderr = binary(t, args...)
	if err := cmd.Run(); err != nil || !strings.HasPrefix(stderr.String(), "3 URLs") || !strings.Contains(stderr.String(), "exhaustive") {
		t.Errorf("resumed: %v: %s", err, stderr)
	}
}

func TestRecordsStreamWhileTheMapRuns(t *testing.T) {
	site := startExampleSite(t)
	cmd, _, _ := binary(t, "map", site.URL+"/stuck/", "--path-prefix", "/stuck/", "--format", "jsonl")
	cmd.Stdout = nil
	pipe, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", err)
	}
	lines := json.NewDecoder(pipe)
	next := func() (line struct{ URL, Status string }) {
		if err := lines.Decode(&line); err != nil {
			t.Fatal(err)
		}
		return line
	}
	if first, second := next(), next(); first.URL != site.URL+"/stuck/" || second.URL != site.URL+"/stuck/page" {
		t.Errorf("got %v and %v", first, second)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if last, err := next(), cmd.Wait(); last.Status != "cancelled" || err != nil {
		t.Errorf("got %v and %v", last, err)
	}
}

func TestOutputThatCannotBeWritten(t *testing.T) {
	site := startExampleSite(t)
	for _, format := range []string{"text", "json", "jsonl"} {
		t.Run(format+" to a full disk", func(t *testing.T) {
			full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
			if err != nil {
				t.Skip("this system has no /dev/full")
			}
			defer full.Close()
			cmd, _, stderr := binary(t, "map", site.URL, "--rate", "0", "--format", format)
			cmd.Stdout = full
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != exitFailed || !strings.Contains(stderr.String(), "no space left") {
				t.Errorf("%v: %s", err, stderr)
			}
		})
		t.Run(format+" to a closed pipe", func(t *testing.T) {
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer writer.Close()
			reader.Close()
			cmd, _, stderr := binary(t, "map", site.URL, "--rate", "0", "--format", format)
			cmd.Stdout = writer
			if err := cmd.Run(); err == nil || err.Error() != "signal: broken pipe" || stderr.Len() > 0 {
				t.Errorf("%v: %s", err, stderr)
			}
		})
	}
}

// onTerminal runs a command with one of its streams on a terminal, and returns what that showed.
func onTerminal(t *testing.T, cmd *exec.Cmd, stream *io.Writer) []byte {
	t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no terminal to be had:", err)
	}
	defer screen.Close()
	*stream = terminal
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	terminal.Close()
	shown, _ := io.ReadAll(screen) // Linux ends it with an error
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	return shown
}

func TestProgressOnATerminal(t *testing.T) {
	cmd, stdout, _ := binary(t, "map", startExampleSite(t).URL, "--rate", "0")
	shown := onTerminal(t, cmd, &cmd.Stderr)
	if !bytes.Contains(shown, []byte("0 waiting")) || !bytes.Contains(shown, []byte("\x1b[2K\r6 URLs on ")) || strings.Count(stdout.String(), "\n") != 6 {
		t.Errorf("the terminal got %q, and stdout %q", shown, stdout)
	}
}

func TestATitleCannotActOnATerminal(t *testing.T) {
	cmd, _, _ := binary(t, "map", startExampleSite(t).URL+"/escape/", "--use-sitemap=false", "--format", "json")
	shown := onTerminal(t, cmd, &cmd.Stdout)
	if !json.Valid(shown) || !bytes.Contains(shown, []byte("Cleared")) || bytes.ContainsAny(shown, "\x1b\x7f\u009b\u202e") {
		t.Errorf("the terminal got %q", shown)
	}
}

func TestSecondInterruptKills(t *testing.T) {
	site := startExampleSite(t)
	// Printing the partial result blocks on this pipe, which is full and never read.
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	for {
		_ = writer.SetWriteDeadline(time.Now().Add(10 * time.Millisecond))
		if n, _ := writer.Write(make([]byte, 1<<20)); n > 0 && n < 1<<20 {
			break
		}
	}
	cmd, _, stderr := binary(t, "map", site.URL+"/stuck/", "--rate", "0")
	cmd.Stdout = writer
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-site.stuck
	go func() {
		for cmd.Process.Signal(os.Interrupt) == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	if err := cmd.Wait(); err == nil || err.Error() != "signal: interrupt" {
		t.Errorf("%v: %s", err, stderr)
	}
}

func TestWaitSaysThatNoWorkerIsFree(t *testing.T) {
	t.Parallel()
	site := startExampleSite(t)
	worker, err := startWorker(exec.Command(testbin.Path(t, "mapstage"), "worker", "--slots=1", "--allow-network=127.0.0.1", "--data-dir", t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = worker.stop() }()
	if first, _, stderr := binary(t, "submit", site.URL+"/stuck/", "--nats-url", worker.nats); first.Run() != nil {
		t.Fatal(stderr)
	}
	<-site.stuck

	cmd, _, _ := binary(t, "submit", site.URL, "--id=second", "--wait", "--nats-url", worker.nats)
	cmd.Stderr = nil
	pipe, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", err)
	}
	notes := bufio.NewReader(pipe)
	if note, _ := notes.ReadString('\n'); !strings.HasPrefix(note, "No worker has taken job second") {
		t.Errorf("got %q", note)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	note, _ := notes.ReadString('\n')
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailed || !strings.Contains(note, "job second goes on") {
		t.Errorf("got %v and %q", err, note)
	}
}
