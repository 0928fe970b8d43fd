package configs_test

import (
	"encoding/json"
	"image"
	"os"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// readPanels decodes the dashboard into Grafana's own types, which refuse a
// field that is unknown, missing or of another type.
func readPanels(t *testing.T) []*dashboard.Panel {
	t.Helper()
	cog.NewRuntime().RegisterPanelcfgVariant(stat.VariantConfig())
	cog.NewRuntime().RegisterPanelcfgVariant(timeseries.VariantConfig())
	cog.NewRuntime().RegisterDataqueryVariant(prometheus.VariantConfig())

	data, err := os.ReadFile("grafana/dashboards/mapstage.json")
	must(t, err)
	var strict, board dashboard.Dashboard //nolint:staticcheck // The newer format needs a newer Grafana than many run.
	// The strict decoder reports success as an empty list of errors, and keeps no panels.
	if err := strict.UnmarshalJSONStrict(data); err != nil && err.Error() != "" {
		t.Fatal(err)
	}
	must(t, json.Unmarshal(data, &board))
	must(t, board.Validate())

	var panels []*dashboard.Panel
	for _, item := range board.Panels {
		if item.Panel != nil {
			panels = append(panels, item.Panel)
		}
	}
	if len(panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	return panels
}

func queriesOf(t *testing.T, panel *dashboard.Panel) []string {
	t.Helper()
	var queries []string
	for _, target := range panel.Targets {
		query, ok := target.(*prometheus.Dataquery)
		if !ok {
			t.Fatalf("panel %q has a query of type %T", *panel.Title, target)
		}
		queries = append(queries, query.Expr)
	}
	return queries
}

func TestEveryPanelExplainsItself(t *testing.T) {
	for _, panel := range readPanels(t) {
		t.Run(*panel.Title, func(t *testing.T) {
			if _, checked := cog.ConfigForPanelcfgVariant(panel.Type); !checked {
				t.Errorf("the options of a %s panel go unchecked: register that type in readPanels", panel.Type)
			}
			if panel.Description == nil || *panel.Description == "" {
				t.Error("it has no description")
			}
			if unit := panel.FieldConfig.Defaults.Unit; unit == nil || *unit == "" {
				t.Error("it has no unit")
			}
			if len(queriesOf(t, panel)) == 0 {
				t.Error("it has no query")
			}
		})
	}
}

func TestPanelsFitTheGrid(t *testing.T) {
	const columns = 24
	placed := map[string]image.Rectangle{}
	for _, panel := range readPanels(t) {
		at := panel.GridPos
		area := image.Rect(int(at.X), int(at.Y), int(at.X+at.W), int(at.Y+at.H))
		if area.Max.X > columns {
			t.Errorf("%q is wider than the grid", *panel.Title)
		}
		for title, other := range placed {
			if area.Overlaps(other) {
				t.Errorf("%q overlaps %q", *panel.Title, title)
			}
		}
		placed[*panel.Title] = area
	}
}
