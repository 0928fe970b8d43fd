//go:build linux

package main

import (
	"context"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mapstage/mapstage/stage/testbin"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	// program finds what a command starts, past any variables.
	program = regexp.MustCompile(`^(?:\w+=\S+ )*(\S+)`)
	// unrunnable matches a mapstage command that would not end, or would leave this machine.
	unrunnable = regexp.MustCompile(`mapstage worker|--nats-url|NATS_URL=|--server|--connect-to`)
	workerHTTP = regexp.MustCompile(`(localhost|127\.0\.0\.1):8080`)
)

// TestDocumentedCommands runs the commands in each page's sh blocks, in order,
// in a folder with the project's configs and testdata. A worker is running, and
// every host, example.com included, is the example site.
func TestDocumentedCommands(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		commands := commandsIn(t, page)
		if len(commands) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			reader := newDocsReader(t)
			for _, command := range commands {
				reader.try(command)
			}
		})
	}
}

func TestNATSCommandWithTheReadmesLines(t *testing.T) {
	if _, err := exec.LookPath("nats"); err != nil {
		t.Skip("the nats command is not on PATH")
	}
	reader, output := newDocsReader(t), ""
	for _, command := range commandsIn(t, "../../README.md") {
		if strings.HasPrefix(command, "nats ") {
			output += reader.try(command)
		}
	}
	for _, want := range []string{`"status":"completed"`, `"coverage":"exhaustive"`, `{"url":"https://example.com/docs/setup"`} {
		if !strings.Contains(output, want) {
			t.Errorf("no %s in\n%s", want, output)
		}
	}
}

func commandsIn(t *testing.T, page string) (commands []string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		script := strings.NewReplacer("\\\n", " ", "go run ./cmd/mapstage", "mapstage").Replace(block[1])
		for line := range strings.Lines(script) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				commands = append(commands, line)
			}
		}
	}
	return commands
}

// docsReader is someone who types what a page says.
type docsReader struct {
	t      *testing.T
	dir    string
	env    []string
	worker *runningWorker
}

func newDocsReader(t *testing.T) *docsReader {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	_, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not on PATH")
	}
	site := newExampleSite()
	site.StartTLS() // with a certificate for example.com
	t.Cleanup(site.Close)

	r := &docsReader{t: t, dir: t.TempDir()}
	for _, folder := range []string{"configs", "testdata"} {
		check(os.CopyFS(filepath.Join(r.dir, folder), os.DirFS("../../"+folder)))
	}
	certificate := filepath.Join(r.dir, "site.pem")
	check(os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}), 0o600))
	binary := testbin.Path(t, "mapstage")
	r.env = []string{
		"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "HOME=" + r.dir, "SSL_CERT_FILE=" + certificate,
		"MAPSTAGE_CONNECT_TO=::" + site.Listener.Addr().String(), "MAPSTAGE_RATE=0",
	}

	cmd := exec.Command(binary, "worker")
	cmd.Dir, cmd.Env = r.dir, r.env
	r.worker, err = startWorker(cmd)
	check(err)
	t.Cleanup(func() { check(r.worker.stop()) })
	r.env = append(r.env, "NATS_URL="+r.worker.nats, "MAPSTAGE_HTTP_LISTEN="+r.worker.http)
	return r
}

// try runs a command if it can be run here, and returns its output.
func (r *docsReader) try(command string) string {
	name := program.FindStringSubmatch(command)[1]
	if name == "mapstage" && unrunnable.MatchString(command) {
		command = strings.Replace(command, "mapstage ", "mapstage --help ", 1) // which still checks the flags
	} else if !runnable(name, command) {
		r.t.Log("not run:", command)
		return ""
	}
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", workerHTTP.ReplaceAllString(command, r.worker.http))
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, r.env, time.Second
	output, err := cmd.CombinedOutput()
	if err != nil || strings.Contains(string(output), `"ok":false`) {
		r.t.Errorf("%s\n%v\n%s", command, err, output)
	}
	return string(output)
}

func runnable(name, command string) bool {
	for _, optional := range []string{"curl", "jq", "nats"} {
		if _, err := exec.LookPath(optional); err != nil && slices.Contains(strings.Fields(command), optional) {
			return false
		}
	}
	switch name {
	case "curl":
		return workerHTTP.MatchString(command)
	case "mapstage", "nats", "jq", "echo", "printf", "mv", "cp":
		return !unrunnable.MatchString(command)
	}
	return false
}
