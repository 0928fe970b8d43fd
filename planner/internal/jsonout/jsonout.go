// Package jsonout writes a JSON object whose long lists have an element on each
// line: quick to write, easy to read and to grep, and never all in memory.
package jsonout

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/mapstage/mapstage/planner/internal/document"
)

// Object is an object that is being written. Close reports any error.
type Object struct {
	out *bufio.Writer
	err error
}

// NewObject starts an object with the fields of head, which has one at least.
// Each takes one line: indenting a deeply nested one would swell it without bound.
func NewObject(w io.Writer, head any) *Object {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	object := &Object{out: bufio.NewWriterSize(w, 256<<10), err: encoder.Encode(head)}
	separator := "{"
	for name, value := range document.Value(text.String()).Members() {
		object.write([]byte(separator + "\n  \"" + name + "\": " + string(value)))
		separator = ","
	}
	return object
}

// List adds a list to the object.
func List[T any](o *Object, name string, elements []T, appendElement func([]byte, T) []byte) {
	line := append(AppendString([]byte(",\n  "), name), ": ["...)
	for i, element := range elements {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendElement(append(line, "\n    "...), element)
		o.write(line)
		line = line[:0]
	}
	if len(elements) > 0 {
		line = append(line, "\n  "...)
	}
	o.write(append(line, ']'))
}

// Close ends the object.
func (o *Object) Close() error {
	if o.write([]byte("\n}\n")); o.err != nil {
		return o.err
	}
	return o.out.Flush()
}

func (o *Object) write(data []byte) {
	if o.err == nil {
		_, o.err = o.out.Write(data)
	}
}

// AppendString appends text as a JSON string.
func AppendString(out []byte, text string) []byte {
	return fastjson.AppendEscape(out, text, 0)
}

// AppendValue appends a value that is made of strings and whole numbers. The
// result is safe inside an HTML script element.
func AppendValue[T any](out []byte, value T) []byte {
	out, _ = fastjson.Append(out, value, fastjson.EscapeHTML) // such a value cannot fail
	return out
}
