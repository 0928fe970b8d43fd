package configs_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// prometheusServer is the address of a running Prometheus.
type prometheusServer string

func startPrometheus(t *testing.T, targets []string) prometheusServer {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("prometheus")))
	path := filepath.Join(dir, "prometheus.yaml")
	settings, err := os.ReadFile(path)
	must(t, err)
	local := strings.NewReplacer("worker-1:8080", targets[0], "worker-2:8080", targets[1], "15s", "1s")
	must(t, os.WriteFile(path, []byte(local.Replace(string(settings))), 0o600))

	address := freeAddress(t)
	start(t, "prometheus", "--config.file", path, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", address, "--log.level=warn")
	return prometheusServer(address)
}

// query returns a query's first value. No value, or one that is not a number, is an error.
func (p prometheusServer) query(query string) (float64, error) {
	body, err := get("http://" + string(p) + "/api/v1/query?query=" + url.QueryEscape(query))
	if err != nil {
		return 0, err
	}
	var answer struct {
		Data struct {
			Result []struct{ Value [2]json.RawMessage }
		}
	}
	if err := json.Unmarshal(body, &answer); err != nil || len(answer.Data.Result) == 0 {
		return 0, fmt.Errorf("%s gives no data: %s", query, body)
	}
	value, err := strconv.ParseFloat(strings.Trim(string(answer.Data.Result[0].Value[1]), `"`), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%s gives no number: %s", query, body)
	}
	return value, nil
}

func (p prometheusServer) await(t *testing.T, query string, want float64) {
	t.Helper()
	eventually(t, func() error {
		got, err := p.query(query)
		if err == nil && got != want {
			return fmt.Errorf("%s is %v, want %v", query, got, want)
		}
		return err
	})
}

func get(address string) ([]byte, error) {
	response, err := http.Get(address)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// eventually polls, because Prometheus gives no signal of a scrape.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
