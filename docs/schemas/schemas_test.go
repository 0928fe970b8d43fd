package schemas_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/docs/schemas"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/stage"
)

// The tests of stage/httpapi hold these files to real messages and answers.
// Those here catch a field or a value that no such message happens to have.

type schema struct {
	Properties map[string]schema
	Defs       map[string]schema `json:"$defs"`
	AnyOf      []schema
	Enum       []string
}

func load(t *testing.T, name string) (s schema) {
	t.Helper()
	data, err := schemas.Files.ReadFile(name + ".schema.json")
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSchemasHaveTheFieldsOfTheirTypes(t *testing.T) {
	result, batch := load(t, "result"), load(t, "batch")
	for goType, s := range map[reflect.Type]schema{
		reflect.TypeFor[discovery.Request](): load(t, "request"),
		reflect.TypeFor[planner.Policy]():    load(t, "policy"),
		reflect.TypeFor[stage.Completion]():  load(t, "completion"),
		reflect.TypeFor[stage.Batch]():       batch,
		reflect.TypeFor[discovery.Record]():  batch.Defs["record"],
		reflect.TypeFor[discovery.Result]():  result,
		reflect.TypeFor[discovery.Summary](): result.Defs["summary"],
		reflect.TypeFor[discovery.Row]():     result.Defs["row"],
		reflect.TypeFor[discovery.Gap]():     result.Defs["gap"],
		reflect.TypeFor[discovery.Sitemap](): result.Defs["sitemap"],
		reflect.TypeFor[discovery.Error]():   result.Defs["error"],
	} {
		var fields []string
		for field := range goType.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				fields = append(fields, name)
			}
		}
		slices.Sort(fields)
		if described := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(described, fields) {
			t.Errorf("%v has %v, but its schema has %v", goType, fields, described)
		}
	}
}

func TestSchemasHaveEveryValue(t *testing.T) {
	result := load(t, "result")
	ended := slices.DeleteFunc(slices.Clone(stage.Statuses), func(s stage.Status) bool { return !s.Ended() })
	for values, s := range map[string]schema{
		fmt.Sprint(discovery.GapReasons): result.Defs["gap"].Properties["reason"],
		fmt.Sprint(discovery.ErrorCodes): result.Defs["error"].Properties["code"].AnyOf[0],
		fmt.Sprint(discovery.Sources):    result.Defs["source"],
		fmt.Sprint(ended):                load(t, "completion").Properties["status"],
	} {
		if fmt.Sprint(s.Enum) != values {
			t.Errorf("the code has %v, but the schema has %v", values, s.Enum)
		}
	}
}
