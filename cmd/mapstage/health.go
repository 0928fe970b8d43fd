package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/mapstage/mapstage/cmd/internal/settings"
)

type healthCmd struct {
	HTTPListen settings.Address `setting:"" name:"http-listen" default:"127.0.0.1:8080" help:"The worker's HTTP address."`
}

func (*healthCmd) Help() string {
	return `It asks /readyz, for a container that has no shell or curl.

Example:

  mapstage health`
}

func (c *healthCmd) Run() error {
	// Unlike the default transport, this one sends nothing through HTTP_PROXY.
	client := http.Client{Transport: &http.Transport{}, Timeout: 4 * time.Second}
	response, err := client.Get("http://" + string(c.HTTPListen) + "/readyz")
	if err != nil {
		return fmt.Errorf("no worker answers: %w; start `mapstage worker`, or give its --http-listen", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return fmt.Errorf("the worker is not ready (%s): %s", response.Status, bytes.TrimSpace(reason))
	}
	return nil
}
