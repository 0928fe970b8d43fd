package configs_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

func TestComposeFile(t *testing.T) {
	need(t, "docker-compose")
	var project struct {
		Services map[string]struct {
			Ports []struct {
				HostIP string `json:"host_ip"`
			}
			Volumes []struct{ Type, Source string }
		}
	}
	must(t, json.Unmarshal(run(t, nil, "docker-compose", "-f", "compose.yaml", "config", "--format", "json"), &project))

	for name, service := range project.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q, not on loopback", name, port.HostIP)
			}
		}
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s mounts what is not there: %v", name, err)
			}
		}
	}

	type scrapeSettings struct {
		Jobs []struct {
			Groups []struct{ Targets []string } `yaml:"static_configs"`
		} `yaml:"scrape_configs"`
	}
	for _, target := range readYAML[scrapeSettings](t, "prometheus/prometheus.yaml").Jobs[0].Groups[0].Targets {
		host, _, _ := strings.Cut(target, ":")
		if _, ok := project.Services[host]; !ok {
			t.Errorf("Prometheus scrapes %s, which is no service", target)
		}
	}
}

func TestNATSSyncsEveryWrite(t *testing.T) {
	options, err := server.ProcessConfigFile("nats.conf")
	must(t, err)
	if !options.JetStream || !options.SyncAlways {
		t.Errorf("JetStream is %t and SyncAlways is %t, want both", options.JetStream, options.SyncAlways)
	}
}
