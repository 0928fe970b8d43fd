package planner

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/tidwall/gjson"
)

// given reports whether a value is there and is not null.
func given(value gjson.Result) bool { return value.Type != gjson.Null }

func firstGiven(values ...gjson.Result) gjson.Result {
	for _, value := range values {
		if given(value) {
			return value
		}
	}
	return gjson.Result{}
}

// member looks a name up in an object, ignoring case.
func member(object gjson.Result, name string) gjson.Result {
	for key, value := range object.ForEach {
		if strings.EqualFold(key.Str, name) {
			return value
		}
	}
	return gjson.Result{}
}

func rawJSON(value gjson.Result) json.RawMessage {
	if !given(value) {
		return nil
	}
	return json.RawMessage(value.Raw)
}

// count returns nil for a value that is not given, as does boolean.
func count(name string, value gjson.Result) (*int, error) {
	if !given(value) {
		return nil, nil
	}
	if value.Type != gjson.Number || value.Num < 0 || value.Num > 1<<53 || value.Num != math.Trunc(value.Num) {
		return nil, fmt.Errorf("%s is %.40s, where a whole number of 0 or more belongs", name, value.Raw)
	}
	return new(int(value.Num)), nil
}

func boolean(name string, value gjson.Result) (*bool, error) {
	if !given(value) {
		return nil, nil
	}
	if !value.IsBool() {
		return nil, fmt.Errorf("%s is %.40s, where true or false belongs", name, value.Raw)
	}
	return new(value.Bool()), nil
}
