//go:build linux

package fleettest

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/mapstage/mapstage/stage/testbin"
)

// writeCertificate saves httptest's self-signed certificate for 127.0.0.1, and its key.
func writeCertificate(t *testing.T) (certFile, keyFile string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	check(t, err)
	save := func(kind string, data []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}), 0o600))
		return path
	}
	return save("CERTIFICATE", server.Certificate().Raw), save("PRIVATE KEY", key)
}

func TestAnOutsideServerWithTLSAndCredentials(t *testing.T) {
	t.Parallel()
	const password = "correct-horse"
	cert, key := writeCertificate(t)
	broker := startBroker(t, fmt.Sprintf("tls { cert_file: %q, key_file: %q }\nauthorization { user: fleet, password: %q }", cert, key, password))
	sites, url := startSites(t), siteURL("secure", 30)
	want := sites.mapUndisturbed(t, url)
	env := []string{"NATS_URL=" + broker.url, "NATS_USER=fleet", "NATS_PASSWORD=" + password, "NATS_CA=" + cert}

	w := startWorker(t, sites, env)
	w.awaitReady()
	submit := exec.Command(testbin.Path(t, "mapstage"), "submit", "--wait", "--id=secure", url)
	submit.Env = env
	out, err := submit.Output()
	if got := strings.Fields(string(out)); err != nil || !slices.Equal(got, want) {
		t.Errorf("submit --wait printed %d of %d URLs; error %v", len(got), len(want), err)
	}
	connect(t, broker.url, nats.UserInfo("fleet", password), nats.RootCAs(cert)).verify(map[string][]string{"secure": want})
	if metrics, _ := httpGet(w.url + "/metrics"); strings.Contains(w.output()+metrics, password) {
		t.Error("the password is in the log or the metrics")
	}

	for cause, setting := range map[string]string{"authorization": "NATS_PASSWORD=wrong-horse", "certificate": "NATS_CA="} {
		refused := startWorker(t, sites, append(slices.Clone(env), setting))
		code, log := refused.exitCode(), strings.ToLower(refused.output())
		if code != 1 || !strings.Contains(log, cause) || strings.Contains(log, "horse") {
			t.Errorf("with %s: exit code %d and %q, want 1 and a word on the %s", setting, code, log, cause)
		}
	}
}
