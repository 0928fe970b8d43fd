// Package stagetest holds what the tests of the stage's packages share: a real
// broker, connections to it, and waiting for a state that sends no signal.
package stagetest

import (
	"cmp"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/embedded"
)

// patience is long enough for any one step on a loaded machine.
const patience = 2 * time.Minute

// StartBroker runs a server until the test ends. By default it has a free port and an empty folder.
func StartBroker(t testing.TB, config embedded.Config) *embedded.Server {
	t.Helper()
	config.Listen = cmp.Or(config.Listen, "127.0.0.1:0")
	if config.DataDir == "" {
		config.DataDir = t.TempDir()
	}
	server, err := embedded.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// Connect opens a connection that lasts until the test ends.
func Connect(t testing.TB, server *embedded.Server) jetstream.JetStream {
	t.Helper()
	conn, err := server.Connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	if err != nil {
		t.Fatal(err)
	}
	return js
}

// Eventually returns once holds does, and fails the test if that takes longer than patience.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
