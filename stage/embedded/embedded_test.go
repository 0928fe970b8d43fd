package embedded_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/embedded"
	"github.com/mapstage/mapstage/stage/internal/stagetest"
)

func Example() {
	dir, err := os.MkdirTemp("", "mapstage")
	if err != nil {
		log.Fatal(err)
	}
	server, err := embedded.Start(embedded.Config{Listen: "127.0.0.1:0", DataDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	conn, err := server.Connect()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(conn.Status())
	conn.Close()
	server.Close()
	_ = os.RemoveAll(dir)
	// Output: CONNECTED
}

func start(t *testing.T, config embedded.Config) (*embedded.Server, jetstream.JetStream) {
	t.Helper()
	server := stagetest.StartBroker(t, config)
	return server, stagetest.Connect(t, server)
}

func TestDataOutlivesTheServer(t *testing.T) {
	ctx, config := context.Background(), embedded.Config{Listen: "127.0.0.1:0", DataDir: t.TempDir()}
	server, js := start(t, config)
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "kept"}); err != nil {
		t.Fatal(err)
	}
	if _, err := js.Publish(ctx, "kept", nil); err != nil {
		t.Fatal(err)
	}
	server.Close()

	_, js = start(t, config)
	stream, err := js.Stream(ctx, "kept")
	if err != nil || stream.CachedInfo().State.Msgs != 1 {
		t.Fatalf("the message did not survive a restart: %v", err)
	}
}

func TestCredentialsAreRequiredOnceSet(t *testing.T) {
	for option, config := range map[string]embedded.Config{"me:secret@": {User: "me", Password: "secret"}, "secret@": {Token: "secret"}} {
		config.Listen, config.DataDir = "127.0.0.1:0", t.TempDir()
		server, _ := start(t, config)
		if conn, err := nats.Connect(server.URL()); err == nil {
			conn.Close()
			t.Error("connected without credentials")
		}
		conn, err := nats.Connect(strings.Replace(server.URL(), "//", "//"+option, 1))
		if err != nil {
			t.Fatal(err)
		}
		conn.Close()
	}
}

func TestRefusals(t *testing.T) {
	used := t.TempDir()
	start(t, embedded.Config{Listen: "127.0.0.1:0", DataDir: used})
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()

	for want, config := range map[string]embedded.Config{
		"in use by another worker":    {Listen: "127.0.0.1:0", DataDir: used},
		"address already in use":      {Listen: taken.Addr().String(), DataDir: t.TempDir()},
		"open to anyone on 0.0.0.0:0": {Listen: "0.0.0.0:0", DataDir: t.TempDir()},
		"open to anyone on :0":        {Listen: ":0", DataDir: t.TempDir()},
		"a user with a password":      {Listen: "127.0.0.1:0", DataDir: t.TempDir(), User: "me"},
		"HOST:PORT":                   {Listen: "4222", DataDir: t.TempDir()},
	} {
		server, err := embedded.Start(config)
		if err == nil {
			server.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
