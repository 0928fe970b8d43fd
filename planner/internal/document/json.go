package document

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object. All its names are in lower case.
type Object struct {
	// Lists holds the elements of the members that may be rows, each as saved.
	Lists map[string][]string
	// Children holds the members in which rows may be nested.
	Children map[string]*Object
	// Members holds the rest.
	Members map[string]Value
}

// Unmarshal decodes the object's Members into the struct that target points to.
func (o *Object) Unmarshal(target any) error {
	members := map[string]json.RawMessage{}
	for name, value := range o.Members {
		members[name] = json.RawMessage(cmp.Or(value, "null"))
	}
	data, err := json.Marshal(members)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, target)
}

// Decoder reads the JSON values of a file.
type Decoder struct{ json *jsontext.Decoder }

// NewDecoder returns a Decoder for text that comes from Open.
func NewDecoder(text io.Reader) Decoder {
	return Decoder{jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
}

// Object reads a file that is one object.
func (d Decoder) Object() (*Object, error) {
	object, err := d.object()
	return object, d.end(err)
}

// Array reads a file that is one array.
func (d Decoder) Array() ([]string, error) {
	elements, err := d.array()
	return elements, d.end(err)
}

// Values reads a file of one value after another.
func (d Decoder) Values() ([]string, error) {
	values, err := d.values()
	if errors.Is(err, io.EOF) {
		return values, nil
	}
	return nil, d.end(err)
}

func (d Decoder) object() (*Object, error) {
	object := &Object{Lists: map[string][]string{}, Children: map[string]*Object{}, Members: map[string]Value{}}
	seen := map[string]bool{}
	_, err := d.json.ReadToken()
	for err == nil {
		var token jsontext.Token
		if token, err = d.json.ReadToken(); err != nil || token.Kind() == '}' {
			break
		}
		name := strings.ToLower(token.String())
		if seen[name] {
			return nil, fmt.Errorf("the file gives %q twice", name)
		}
		seen[name] = true
		switch kind := d.json.PeekKind(); {
		case kind == '[' && (name == "urls" || name == "links" || name == "decisions" || name == "selected"):
			object.Lists[name], err = d.array()
		case kind == '{' && (name == "response" || name == "data"):
			object.Children[name], err = d.object()
		default:
			var value jsontext.Value
			value, err = d.json.ReadValue()
			object.Members[name] = Value(value)
		}
	}
	return object, err
}

func (d Decoder) array() ([]string, error) {
	if _, err := d.json.ReadToken(); err != nil {
		return nil, err
	}
	elements, err := d.values()
	if err == nil {
		_, err = d.json.ReadToken()
	}
	return elements, err
}

// values reads up to the end of an array, or to the first error.
func (d Decoder) values() ([]string, error) {
	values := []string{}
	for d.json.PeekKind() != ']' {
		value, err := d.json.ReadValue()
		if err != nil {
			return values, err
		}
		if values, err = addRow(values, string(value)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// end checks that the file is at its end, and words any error for a person.
func (d Decoder) end(err error) error {
	if err == nil {
		offset := d.json.InputOffset()
		if _, err = d.json.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		}
		return fmt.Errorf("more follows the JSON that ends at byte %d: save each map in a file of its own, without the messages from stderr", offset)
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the file is cut off: its JSON ends too early, so save it again")
	case strings.Count(string(syntax.JSONPointer), "/") >= MaxNesting-1:
		return fmt.Errorf("the JSON is nested deeper than the limit of %d levels", MaxNesting)
	}
	return fmt.Errorf("the file is not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
}
