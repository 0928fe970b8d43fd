package document_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mapstage/mapstage/planner/internal/document"
)

func TestMembersAreGivenAsWritten(t *testing.T) {
	for value, want := range map[document.Value]string{
		``: ``, `7`: ``, `"[1]"`: ``, `{}`: ``,
		`[{}, "a", [ ], null]`: `={} ="a" =[ ] =null`,
		`{"a" : {"b": [{}, "}"]}, "\u0063": -1.5e3, "é": "\""}`: `a={"b": [{}, "}"]} c=-1.5e3 é="\""`,
	} {
		var got []string
		for name, member := range value.Members() {
			got = append(got, fmt.Sprintf("%s=%s", name, member))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s has the members %q, want %s", value, got, want)
		}
	}
}

func TestMembersAgreeWithEncodingJSON(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("\"\\{}[],: \naé")))
	var anyValue *rapid.Generator[any]
	inner := rapid.Deferred(func() *rapid.Generator[any] { return anyValue })
	anyValue = rapid.OneOf(text.AsAny(), rapid.Float64().AsAny(), rapid.SampledFrom([]any{nil, true}),
		rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(text, inner, 0, 3).AsAny())
	for seed := range 1000 {
		object := rapid.MapOfN(text, anyValue, 0, 4).Example(seed)
		data, err := json.Marshal(object)
		if seed%2 == 0 {
			data, err = json.MarshalIndent(object, "\r", "\t ")
		}
		var want map[string]json.RawMessage
		if err != nil || json.Unmarshal(data, &want) != nil {
			t.Fatalf("%v is not JSON: %v", object, err)
		}
		got := maps.Collect(document.Value(data).Members())
		if !maps.EqualFunc(got, want, func(a document.Value, b json.RawMessage) bool { return string(a) == string(b) }) {
			t.Fatalf("%s has the members %q", data, got)
		}
	}
}

func TestTextUndoesEscapes(t *testing.T) {
	for value, want := range map[document.Value]string{
		`"a\/\n"`: "a/\n", `"\ud83d\ude00"`: "😀", `"\ud83dx"`: "\ufffdx", `""`: "", `7`: "", `null`: "",
	} {
		if got := value.Text(); got != want {
			t.Errorf("%s holds %q, want %q", value, got, want)
		}
	}
}
