//go:build linux

package fleettest

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// brokerConfigVariable turns the test binary into a NATS server with that settings file.
const brokerConfigVariable = "FLEETTEST_NATS_CONFIG"

func runBroker(config string) {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

// broker is a NATS server in a process of its own.
type broker struct {
	*process
	name, url string
}

func launchBroker(t *testing.T, name, settings string) *broker {
	t.Helper()
	dir, listen, monitor := t.TempDir(), freeAddress(t), freeAddress(t)
	config := filepath.Join(dir, "nats.conf")
	check(t, os.WriteFile(config, fmt.Appendf(nil, "server_name: %s\nlisten: %q\nhttp: %q\njetstream { store_dir: %q }\n%s\n",
		name, listen, monitor, dir, settings), 0o600))
	self, err := os.Executable()
	check(t, err)
	p := launch(t, name, "http://"+monitor+"/healthz", []string{brokerConfigVariable + "=" + config}, self)
	return &broker{p, name, "nats://" + listen}
}

func startBroker(t *testing.T, settings string) *broker {
	t.Helper()
	b := launchBroker(t, "nats", settings)
	b.awaitReady()
	return b
}

// startCluster returns three servers and the list of their URLs.
func startCluster(t *testing.T) (brokers []*broker, urls string) {
	t.Helper()
	routes := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	var list []string
	for i, route := range routes {
		b := launchBroker(t, fmt.Sprint("nats", i), fmt.Sprintf(
			`cluster { name: fleet, listen: %q, routes: ["nats://%s"] }`, route, strings.Join(routes, `", "nats://`)))
		brokers, list = append(brokers, b), append(list, b.url)
	}
	for _, b := range brokers {
		b.awaitReady()
	}
	return brokers, strings.Join(list, ",")
}
