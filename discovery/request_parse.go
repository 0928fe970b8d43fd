package discovery

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseRequest reads a JSON object, or a bare URL if data does not start like
// JSON. It leaves defaults and the checking of values to Normalize. With an
// error, the request holds no more than a valid ID and Meta.
func ParseRequest(data []byte) (Request, error) {
	if len(data) > MaxRequestSize {
		return Request{}, invalid("the request has %d bytes, and may have at most 64 KiB", len(data))
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return Request{}, invalid("the request is not text: %v", err)
	}
	data = bytes.TrimSpace(data)
	if len(data) == 0 || !bytes.ContainsAny(data[:1], `{["`) {
		return Request{URL: string(data)}, nil
	}

	fields, err := splitFields(data)
	if err != nil {
		return Request{}, err
	}
	var request Request
	var first error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := request.set(name, fields[name]); first == nil {
			first = err
		}
	}
	if first != nil {
		return request.label(), first
	}
	return request, nil
}

// splitFields returns the members of a JSON object. Decoding straight into a
// Request would let the later of two members with one name win unseen.
func splitFields(data []byte) (map[string]json.RawMessage, error) {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(data, &fields)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, invalid("the request is not valid JSON: %v, on line %d", err, 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
	} else if err != nil {
		return nil, invalid(`the request must be one JSON object, such as {"url": "https://example.com/"}`)
	}
	seen := map[string]bool{}
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err = decoder.Token()
	for err == nil && decoder.More() {
		token, _ := decoder.Token()
		name, _ := token.(string)
		if seen[strings.ToLower(name)] {
			return nil, invalid("field %q is given twice", clip(name, 64))
		}
		seen[strings.ToLower(name)] = true
		err = decoder.Decode(new(json.RawMessage))
	}
	return fields, nil
}

// set decodes one member, so that a bad one does not hide the id and meta.
func (r *Request) set(name string, value json.RawMessage) error {
	if !strings.EqualFold(name, "meta") {
		value = pointZero.ReplaceAll(value, []byte("$1")) // as Python and spreadsheets write whole numbers
	}
	key, _ := json.Marshal(name)
	decoder := json.NewDecoder(io.MultiReader(strings.NewReader("{"+string(key)+":"), bytes.NewReader(value), strings.NewReader("}")))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(r)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("%s must be %s", name, kindNames[mismatch.Type.Kind()])
	} else if err != nil {
		return invalid("unknown field %q", clip(name, 64))
	}
	return nil
}

var pointZero = regexp.MustCompile(`^(\d+)\.0+$`)

var kindNames = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.String: "text", reflect.Slice: "a list of texts",
}

// label returns what a refusal may echo of the request.
func (r *Request) label() Request {
	var label Request
	if ValidID(r.ID) {
		label.ID = r.ID
	}
	if len(r.Meta) <= maxMetaSize && json.Valid(r.Meta) {
		label.Meta = r.Meta
	}
	return label
}

func invalid(format string, args ...any) *Error {
	return &Error{Code: CodeInvalidRequest, Message: fmt.Sprintf(format, args...)}
}
