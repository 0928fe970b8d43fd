// Package nginx serves folders with a real nginx on loopback, for tests and
// benchmarks.
package nginx

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"text/template"
	"time"
)

// ErrNotInstalled means that there is no nginx to start.
var ErrNotInstalled = errors.New("nginx is not installed: install Debian's nginx-light, and put /usr/sbin on PATH")

// Site is a folder to serve, on a port of its own.
type Site struct {
	Root string
	// Secure serves it as most real sites are: HTTPS, HTTP/2 and gzip.
	// A file with .gz added to its name is sent in place of packing it anew.
	Secure bool
	// Log, if set, is a file that gets each request's status and path, a line each.
	Log string
}

// Server is a running nginx.
type Server struct {
	// Origins holds each site's address, such as http://127.0.0.1:4000.
	Origins []string
	// CertFile is the PEM certificate to trust for secure sites.
	CertFile string

	dir    string
	cmd    *exec.Cmd
	exited chan struct{}
}

var config = template.Must(template.New("").Parse(`
daemon off;
{{if .IsRoot}}user root; # nobody could not read a private folder{{end}}
worker_processes auto;
pid nginx.pid;
worker_rlimit_nofile 8192;
events { worker_connections 4096; }
http {
	access_log off;
	log_not_found off;
	log_format brief '$status $uri';
	sendfile on;
	tcp_nopush on;
	keepalive_requests 1000000;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	default_type application/octet-stream;
	types { text/html html htm; text/xml xml; text/plain txt; text/css css; text/javascript js; image/svg+xml svg; }
	{{range .Sites}}
	server {
		root {{printf "%q" .Root}};
		{{if .Log}}access_log {{printf "%q" .Log}} brief;{{end}}
		listen {{.Address}} {{if .Secure}}ssl http2{{end}};
		{{if .Secure}}ssl_certificate cert.pem; ssl_certificate_key key.pem; ssl_protocols TLSv1.2 TLSv1.3; gzip on; gzip_static on; gzip_types text/xml;{{end}}
	}
	{{end}}
}
`))

type listenedSite struct {
	Site
	Address string
}

// Start returns once nginx listens for all the sites.
func Start(sites ...Site) (*Server, error) {
	program, err := exec.LookPath("nginx")
	if err != nil {
		return nil, ErrNotInstalled
	}
	dir, err := os.MkdirTemp("", "mapstage-nginx-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, CertFile: filepath.Join(dir, "cert.pem"), exited: make(chan struct{})}
	if err = s.configure(sites); err == nil {
		err = s.run(program)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close stops nginx and removes its files.
func (s *Server) Close() error {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have exited already
		<-s.exited
	}
	return os.RemoveAll(s.dir)
}

func (s *Server) configure(sites []Site) error {
	var listened []listenedSite
	for _, site := range sites {
		// Each port is held until all are chosen, so that they differ.
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer listener.Close()
		if site.Root, err = filepath.Abs(site.Root); err != nil {
			return err
		}
		scheme := "http://"
		if site.Secure {
			scheme = "https://"
		}
		listened = append(listened, listenedSite{site, listener.Addr().String()})
		s.Origins = append(s.Origins, scheme+listener.Addr().String())
	}
	var text bytes.Buffer
	err := config.Execute(&text, struct {
		IsRoot bool
		Sites  []listenedSite
	}{os.Geteuid() == 0, listened})
	return errors.Join(err,
		os.WriteFile(filepath.Join(s.dir, "nginx.conf"), text.Bytes(), 0o600),
		writeCertificate(s.CertFile, filepath.Join(s.dir, "key.pem")))
}

func (s *Server) run(program string) error {
	var log bytes.Buffer
	cmd := exec.CommandContext(context.Background(), program, "-p", s.dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd = cmd
	go func() {
		_ = cmd.Wait() // the log says more
		close(s.exited)
	}()
	// nginx gives no sign of being ready but its pid file, which it writes once it listens.
	for giveUp := time.After(time.Minute); ; {
		if _, err := os.Stat(filepath.Join(s.dir, "nginx.pid")); err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return fmt.Errorf("nginx did not start: %s", log.Bytes())
		case <-giveUp:
			return errors.New("nginx did not start within a minute")
		case <-time.After(5 * time.Millisecond):
		}
	}
}
