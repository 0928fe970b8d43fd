package settings

import (
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"

	"github.com/mapstage/mapstage/discovery/fetch"
)

const exampleFile = "../../../configs/mapstage.yaml"

// settle gives all settings as a program would see them with this file and these flags.
func settle(t *testing.T, yaml string, args ...string) (every, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	var grammar struct {
		File
		All every `embed:""`
	}
	command, err := kong.Must(&grammar).Parse(append(args, "--config", path))
	if err == nil {
		err = grammar.Apply(command)
	}
	return grammar.All, err
}

func mustSettle(t *testing.T, yaml string, args ...string) every {
	t.Helper()
	all, err := settle(t, yaml, args...)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestFlagOutranksVariableOutranksFile(t *testing.T) {
	t.Setenv("MAPSTAGE_RATE", "2")
	t.Setenv("MAPSTAGE_CONCURRENCY", "2")
	t.Setenv("MAPSTAGE_API_KEY", "a,read:b")
	t.Setenv("MAPSTAGE_SLOTS", "")
	t.Setenv("MAPSTAGE_RESPECT_ROBOTS_TXT", "false")
	got := mustSettle(t, "rate: 3\nconcurrency: 3\nslots: 3\napi_key: [c]\nrespect_robots_txt: true", "--rate", "0")
	if got.Rate != 0 || got.Concurrency != 2 || got.Slots != 3 || got.BatchSize != 1000 || got.RespectRobotsTxt ||
		!reflect.DeepEqual(got.APIKey, []string{"a", "read:b"}) {
		t.Errorf("got %+v", got)
	}
}

func TestVariablesOfTheNATSCommand(t *testing.T) {
	t.Setenv("NATS_URL", "nats://user:secret@one:4222, two")
	t.Setenv("NATS_CREDS", "theirs.creds")
	t.Setenv("MAPSTAGE_NATS_CREDS", "ours.creds")
	got := mustSettle(t, "nats_url: three")
	if got.URL.String() != "nats://one:4222,nats://two" || got.Creds != "ours.creds" {
		t.Errorf("got %v and %q", got.URL, got.Creds)
	}
}

func TestValues(t *testing.T) {
	got := mustSettle(t, `
max_bytes: 1.5 GiB
max_job_urls: 20_000_000
ack_wait: 1m30s
allow_network: [10.1.2.3/8, "::1"]
connect_to: "::127.0.0.1:8443"
header: ["Cookie: a=1, b=2"]
user_agent:
hosts:
  a.test: &slow {rate: 0, concurrency: 1}
  b.test: *slow
  http://c.test: {headers: {X-Key: 007}}
`)
	config := got.ClientConfig()
	slow := fetch.Host{Rate: new(0.0), Concurrency: 1}
	want := fetch.Config{
		UserAgent: "mapstage/" + Version(), Concurrency: 8, Rate: 40, ConnectTo: []string{"::127.0.0.1:8443"},
		AllowNetworks: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("::1/128")},
		Hosts:         map[string]fetch.Host{"a.test": slow, "b.test": slow, "http://c.test": {Headers: map[string]string{"X-Key": "007"}}},
	}
	if !reflect.DeepEqual(config, want) {
		t.Errorf("got %+v, want %+v", config, want)
	}
	if got.MaxBytes != 3<<29 || got.MaxJobURLs != 20e6 || got.AckWait != Period(90*time.Second) || got.HTTPHeader().Get("Cookie") != "a=1, b=2" {
		t.Errorf("got %+v", got)
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	const clean = "rate: 5\nmax_job_urls: 9\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{"\ufeff" + clean, utf16, "---\r\nRate: '5'\r\n\r\nmax-job-urls: 9 # few\r\n---\r\n"} {
		if got := mustSettle(t, text); got.Rate != 5 || got.MaxJobURLs != 9 {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestMistakesInTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"rate: 1\nconcurency: 2":                            "line 2: concurency: unknown key",
		"max_depth: 2":                                      "line 1: max_depth: unknown key",
		"rate: 1\n\nrate: 2":                                "line 3: rate: already set at line 1",
		"ack_wait: 1s\nack-wait: 2s":                        "line 2: ack-wait: already set",
		"header: 'host: a.test'":                            "line 1: header: the Host header comes from the URL",
		"hosts:\n  a.test:\n    headers: {Trailer: secret}": "line 3: hosts: a.test: headers: Trailer: Trailer describes a body",
		"rate: fast":                                        `line 1: rate: want requests a second`,
		"rate: [1, 2]":                                      "line 1: rate: want a single value",
		"slots: 0":                                          "line 1: slots: want a whole number of at least 1",
		"ack_wait: 30":                                      "line 1: ack_wait: want a time in",
		"retention: 0s":                                     "line 1: retention: want a time above 0",
		"max_bytes: 1,5GB":                                  "line 1: max_bytes: want a size",
		"log_format: xml":                                   `line 1: log_format: "xml" is not one of text, json`,
		"respect_robots_txt: never":                         "line 1: respect_robots_txt: bool value must be",
		"http_listen: 8080":                                 "line 1: http_listen: want HOST:PORT",
		"allow_network: [office]":                           "line 1: allow_network: want an IP address",
		"connect_to: staging":                               "line 1: connect_to: ",
		"subject_prefix: a.*":                               "line 1: subject_prefix: ",
		"hosts:\n  a.test:\n    rte: 1":                     "line 3: hosts: a.test: rte: unknown key",
		"hosts:\n  a.test:\n    concurrency: -1":            "line 3: hosts: a.test: concurrency: want",
		"hosts:\n  - a.test":                                `line 1: hosts: want "key: value" at line 2`,
		"hosts:\n  a.test:\n    headers: {a b: secret}":     "line 2: hosts: a.test: ",
		"header: Bearer secret":                             `line 1: header: want "Name: value"`,
		"nats_url: nats://user:sec/secret@host":             "line 1: nats_url: want URLs",
		"rate:5":                                            `want "key: value" at line 1`,
		"rate: 1\n---\nslots: 2":                            "line 3: a second YAML document",
		"rate: 1\nslots: [2":                                "did not find expected",
		"rate: 1 #" + strings.Repeat("x", maxFileSize+10):   "at most 8 MiB",
	} {
		if _, err := settle(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.50q: got %v, want %s", text, err, want)
		}
	}
}

func TestMistakeInAVariable(t *testing.T) {
	t.Setenv("MAPSTAGE_HEADER", "Bearer secret")
	if _, err := settle(t, ""); err == nil || err.Error() != `MAPSTAGE_HEADER: want "Name: value" on one line` {
		t.Errorf("got %v", err)
	}
}

func TestExampleFile(t *testing.T) {
	example, err := os.ReadFile(exampleFile)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := mustSettle(t, string(example)), mustSettle(t, ""); !reflect.DeepEqual(got, want) {
		t.Errorf("the example holds %+v, but the defaults are %+v", got, want)
	}
	uncommented := regexp.MustCompile(`(?m)^# ([a-z_]+:|  )`).ReplaceAllString(string(example), "$1")
	if got := mustSettle(t, uncommented); len(got.Hosts) != 2 || got.MaxBytes != 20<<30 {
		t.Errorf("with its comments removed, the example holds %+v", got)
	}
}
