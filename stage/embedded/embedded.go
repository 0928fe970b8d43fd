// Package embedded runs a real NATS server with JetStream inside this process,
// so that one binary is a whole stage. It keeps its data on disk and syncs
// every write before acknowledging it.
package embedded

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Config says where the server listens and keeps its data.
type Config struct {
	// Listen is a host and port. Port 0 picks a free one. Default: 127.0.0.1:4222.
	Listen string
	// DataDir is made if it is missing. Only one server at a time can use it. Default: ./data.
	DataDir string
	// User and Password, or else Token, are what clients must present.
	// Without them the server listens on loopback only.
	User, Password, Token string
	// Logger gets the server's warnings and errors. Default: none.
	Logger *slog.Logger
}

// Server is a running NATS server.
type Server struct {
	nats   *server.Server
	lock   *flock.Flock
	config Config
}

// Start returns once the server has recovered its streams and accepts clients.
func Start(config Config) (*Server, error) {
	options, err := config.options()
	if err != nil {
		return nil, err
	}
	lock, err := lockFolder(options.StoreDir)
	if err != nil {
		return nil, err
	}
	s := &Server{lock: lock, config: config}
	if s.nats, err = server.NewServer(options); err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("embedded NATS server: %w", err)
	}
	log := newServerLog(config.Logger)
	s.nats.SetLogger(log, false, false)
	s.nats.Start()
	// Start has recovered the streams and bound the port, or has logged why not.
	select {
	case err = <-log.fatal:
	default:
		if s.nats.ReadyForConnections(time.Minute) {
			return s, nil
		}
		err = errors.New("not ready after a minute")
	}
	s.Close()
	return nil, fmt.Errorf("embedded NATS server: %w (choose another --nats-listen or --data-dir, or use a running server with --nats-url)", err)
}

// Check reports a setting that Start would refuse on any machine.
func (c Config) Check() error {
	_, err := c.options()
	return err
}

func (c Config) options() (*server.Options, error) {
	listen := cmp.Or(c.Listen, "127.0.0.1:4222")
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("--nats-listen must be HOST:PORT: %w", err)
	}
	switch {
	case (c.User == "") != (c.Password == "") || c.User != "" && c.Token != "":
		return nil, errors.New("the embedded NATS server takes either a user with a password, or a token")
	case !address.IP.IsLoopback() && c.User == "" && c.Token == "":
		return nil, fmt.Errorf("the embedded NATS server would be open to anyone on %s: "+
			"give it credentials (NATS_USER and NATS_PASSWORD, or NATS_TOKEN), or listen on 127.0.0.1", listen)
	}
	options := &server.Options{
		Port:          cmp.Or(address.Port, server.RANDOM_PORT),
		Username:      c.User,
		Password:      c.Password,
		Authorization: c.Token,
		JetStream:     true,
		StoreDir:      cmp.Or(c.DataDir, "data"),
		SyncAlways:    true,
		NoSigs:        true,
	}
	if address.IP != nil {
		options.Host = address.IP.String()
	}
	return options, nil
}

// lockFolder keeps two servers from writing to the same files, which NATS does not check.
func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use --data-dir: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "mapstage.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock --data-dir: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another worker: join that one with --nats-url, or choose another --data-dir", dir)
	}
	return lock, nil
}

// URL is where other processes connect. It holds no credentials.
func (s *Server) URL() string { return s.nats.ClientURL() }

// Connect opens a connection that does not leave this process.
func (s *Server) Connect(options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect(s.URL(), append([]nats.Option{
		nats.InProcessServer(s.nats),
		nats.MaxReconnects(-1),
		nats.UserInfo(s.config.User, s.config.Password),
		nats.Token(s.config.Token),
	}, options...)...)
}

// Close stops the server and frees its data folder.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	_ = s.lock.Close()
}
