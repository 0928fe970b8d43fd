package nginx_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/cmd/internal/nginx"
)

func TestServesPlainAndSecureSites(t *testing.T) {
	root, page := t.TempDir(), strings.Repeat("<p>Hello", 100)
	if err := os.WriteFile(filepath.Join(root, "index.html"), []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	server, err := nginx.Start(nginx.Site{Root: root}, nginx.Site{Root: root, Secure: true})
	if errors.Is(err, nginx.ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer server.Close()

	cert, err := os.ReadFile(server.CertFile)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	for i, isSecure := range []bool{false, true} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.Origins[i], nil)
		resp, err := transport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if err != nil || string(body) != page || resp.Uncompressed != isSecure || (resp.ProtoMajor == 2) != isSecure {
			t.Errorf("%s: %s, gzipped %v, %d bytes, %v", server.Origins[i], resp.Proto, resp.Uncompressed, len(body), err)
		}
	}
}
