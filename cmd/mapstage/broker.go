package main

import (
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/mapstage/mapstage/cmd/internal/settings"
	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
)

// withStage connects a client command to the stage for as long as use runs.
func withStage(con *console, broker *settings.NATS, use func(*stage.Client) error) error {
	if err := broker.Names().Validate(); err != nil {
		return usageError{err}
	}
	// A command that waits for a job outlasts a restart of the broker, as the job does.
	js, err := broker.Connect(nats.MaxReconnects(-1), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { con.notef("Lost the connection to NATS; trying again.") }))
	if err != nil {
		return err
	}
	defer js.Conn().Close()
	return use(stage.NewClient(js, broker.Names()))
}

// jobID is a job's id as an argument.
type jobID string

func (id *jobID) UnmarshalText(text []byte) error {
	if *id = jobID(text); !discovery.ValidID(string(text)) {
		return fmt.Errorf("%q is not an id: those are up to 64 letters, digits, _ and -", text)
	}
	return nil
}
