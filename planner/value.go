package planner

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/mapstage/mapstage/planner/internal/document"
)

func firstGiven(values ...document.Value) document.Value {
	for _, value := range values {
		if value.Given() {
			return value
		}
	}
	return ""
}

func rawJSON(value document.Value) json.RawMessage {
	if !value.Given() {
		return nil
	}
	return json.RawMessage(value)
}

// count returns nil for a value that is not given, as does boolean.
func count(name string, value document.Value) (*int, error) {
	if !value.Given() {
		return nil, nil
	}
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil || number < 0 || number > 1<<53 || number != math.Trunc(number) {
		return nil, fmt.Errorf("%s is %.40s, where a whole number of 0 or more belongs", name, value)
	}
	return new(int(number)), nil
}

func boolean(name string, value document.Value) (*bool, error) {
	if !value.Given() {
		return nil, nil
	}
	if value != "true" && value != "false" {
		return nil, fmt.Errorf("%s is %.40s, where true or false belongs", name, value)
	}
	return new(value == "true"), nil
}
