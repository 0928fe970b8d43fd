package discovery

import (
	"encoding/binary"
	"encoding/json"
)

// An encoder appends events to a log: a code, then the fields, as varints and
// counted bytes. A nil encoder drops them.
type encoder struct{ pending []byte }

func (e *encoder) event(code int) *encoder { return e.int(code) }

func (e *encoder) int(value int) *encoder {
	if e != nil {
		e.pending = binary.AppendVarint(e.pending, int64(value))
	}
	return e
}

func (e *encoder) flags(values ...bool) *encoder {
	bits := 0
	for i, set := range values {
		if set {
			bits |= 1 << i
		}
	}
	return e.int(bits)
}

func (e *encoder) bytes(value []byte) *encoder {
	if e.int(len(value)) != nil {
		e.pending = append(e.pending, value...)
	}
	return e
}

func (e *encoder) string(value string) *encoder {
	if e.int(len(value)) != nil {
		e.pending = append(e.pending, value...)
	}
	return e
}

func (e *encoder) strings(values []string) *encoder {
	e.int(len(values))
	for _, value := range values {
		e.string(value)
	}
	return e
}

func (e *encoder) json(value any) *encoder {
	if e == nil {
		return nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only a checked request's raw JSON could fail
	}
	return e.bytes(data)
}
