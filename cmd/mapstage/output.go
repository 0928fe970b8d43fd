package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
)

// resultFormat is the --format flag of the commands that print a map.
type resultFormat struct {
	Format string `enum:"text,json,jsonl" default:"text" help:"text: sorted URLs, one a line. json: the whole result. jsonl: URL records as they are found, then the completion record."`
}

// streams reports whether URLs are printed as they are found.
func (f resultFormat) streams() bool { return f.Format == "jsonl" }

// finishedMap is a map that this process made, or one read back from the stage.
type finishedMap interface {
	URLs() iter.Seq[string]
	WriteJSON(io.Writer) error
}

// output prints maps to stdout. A bufio.Writer keeps its first error, so only flush checks for one.
type output struct {
	resultFormat
	w *bufio.Writer
}

func (f resultFormat) output(con *console) *output {
	return &output{f, bufio.NewWriterSize(con.stdout, 64<<10)}
}

// records prints URLs that have just been found.
func (o *output) records(records []discovery.Record) error {
	var line []byte
	for i := range records {
		line = append(records[i].AppendJSON(line[:0]), '\n')
		_, _ = o.w.Write(line)
	}
	return o.flush()
}

// end prints what is left to print once a map has ended. Only a format that streams needs no rows.
func (o *output) end(done *stage.Completion, rows finishedMap) error {
	switch o.Format {
	case "jsonl":
		return o.value(done)
	case "json":
		if err := rows.WriteJSON(o.w); err != nil {
			return fmt.Errorf("writing the result: %w", err)
		}
	default:
		for url := range rows.URLs() {
			_, _ = o.w.WriteString(url)
			_ = o.w.WriteByte('\n')
		}
	}
	return o.flush()
}

// refuse prints, in the JSON formats, the result of a request that is not valid,
// and returns the error to end with. Only the id and meta of that request are
// repeated: its URL may hold a password.
func (o *output) refuse(request discovery.Request, cause error) error {
	summary := discovery.Failure(discovery.Request{}, &discovery.Error{Code: discovery.CodeInvalidRequest, Message: cause.Error()})
	var err error
	switch o.Format {
	case "jsonl":
		done := stage.NewCompletion(summary)
		if discovery.ValidID(request.ID) {
			done.ID = request.ID
		}
		done.Meta = request.Meta
		err = o.value(done)
	case "json":
		err = o.value(discovery.Result{Summary: summary, URLs: []discovery.Row{}})
	}
	return usageError{errors.Join(cause, err)}
}

// value prints one line of JSON.
func (o *output) value(v any) error {
	encoder := json.NewEncoder(o.w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return fmt.Errorf("writing the result: %w", err)
	}
	return o.flush()
}

func (o *output) flush() error {
	if err := o.w.Flush(); err != nil {
		return fmt.Errorf("writing the result: %w", err)
	}
	return nil
}
