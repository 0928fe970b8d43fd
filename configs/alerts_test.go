package configs_test

import (
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

type alert struct{ Alert, Expr string }

func readYAML[T any](t *testing.T, path string) T {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	var value T
	must(t, yaml.Unmarshal(data, &value))
	return value
}

func readAlerts(t *testing.T) []alert {
	t.Helper()
	return readYAML[struct{ Groups []struct{ Rules []alert } }](t, "prometheus/alerts.yaml").Groups[0].Rules
}

func TestPromtoolAcceptsTheRules(t *testing.T) {
	need(t, "promtool")
	run(t, nil, "promtool", "check", "config", "prometheus/prometheus.yaml")
	run(t, nil, "promtool", "test", "rules", "prometheus/alerts_test.yaml")
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	type ruleTests struct {
		Tests []struct {
			Checks []struct {
				Alertname string
				Firing    []struct{} `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	fires := map[string]bool{}
	for _, test := range readYAML[ruleTests](t, "prometheus/alerts_test.yaml").Tests {
		for _, check := range test.Checks {
			fires[check.Alertname] = fires[check.Alertname] || len(check.Firing) > 0
		}
	}
	manual, err := os.ReadFile("../docs/operations.md")
	must(t, err)

	for _, rule := range readAlerts(t) {
		if !fires[rule.Alert] {
			t.Errorf("no rule test makes %s fire", rule.Alert)
		}
		if !strings.Contains(string(manual), rule.Alert) {
			t.Errorf("docs/operations.md does not say what to do about %s", rule.Alert)
		}
	}
}
