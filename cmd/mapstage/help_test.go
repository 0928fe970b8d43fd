package main

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/mapstage/mapstage/discovery"
)

func model() *kong.Application { return kong.Must(&commands{}).Model }

func TestEveryCommandShowsAnExample(t *testing.T) {
	for _, command := range model().Leaves(true) {
		var help strings.Builder
		status := run(t.Context(), []string{command.Name, "--help"}, &console{stdout: &help, stderr: t.Output()})
		if _, examples, _ := strings.Cut(help.String(), "Example"); status != exitOK || !strings.Contains(examples, "  mapstage "+command.Name) {
			t.Errorf("%s --help: status %d\n%s", command.Name, status, &help)
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range model().Leaves(true) {
		for _, flag := range command.Flags {
			if flag.Tag.Has("setting") && !flag.Hidden && !strings.Contains(string(page), "`--"+flag.Name+"`") {
				t.Errorf("docs/settings.md lacks --%s", flag.Name)
			}
		}
	}
}

func TestEveryRequestFieldIsAFlag(t *testing.T) {
	var line commands
	_, err := kong.Must(&line).Parse(strings.Fields(`map a.test --id=x --max-depth=0 --use-sitemap=false --use-links=false
		--limit=1 --max-pages=0 --timeout=1s --include-subdomains --path-prefix=/a --exclude=/b --include=/c --search=d
		--ignore-params=e --cut-traps=false --retries=0 --policy={} --previous=y --meta=1`))
	if err != nil {
		t.Fatal(err)
	}
	override, err := line.Map.Request.overrides(nil)
	if err != nil {
		t.Fatal(err)
	}
	request := discovery.Request{URL: line.Map.URL}
	override(&request)
	for field, value := range reflect.ValueOf(request).Fields() {
		if value.IsZero() {
			t.Errorf("no flag sets %s", field.Name)
		}
	}
}
