package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/mapstage/mapstage/planner/printable"
)

// output writes whole lines. Replace it to send pages to your own store.
type output struct {
	file *os.File
	w    io.Writer // the file, with a filter if it is a terminal
	stop func()    // ends the program, since a failed write may have left half a line

	mu  sync.Mutex
	err error
}

func openOutput(path string, stop func()) (*output, error) {
	if path == "" || path == "-" {
		out := &output{file: os.Stdout, w: os.Stdout, stop: stop}
		if term.IsTerminal(int(os.Stdout.Fd())) {
			out.w = printable.Writer(os.Stdout)
		}
		return out, nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	// A kill may have cut the last line short. Ending it keeps it from spoiling the next.
	if info, statErr := file.Stat(); statErr == nil && info.Size() > 0 {
		last := make([]byte, 1)
		if _, err = file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
			_, err = file.WriteString("\n")
		}
	}
	return &output{file: file, w: file, stop: stop}, err
}

func (o *output) write(p page) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		lines := json.NewEncoder(o.w)
		lines.SetEscapeHTML(false)
		if o.err = lines.Encode(p); o.err != nil {
			o.stop()
		}
	}
	return o.err
}

// sync puts the lines on disk before their batch is acknowledged. A pipe or a terminal has no disk.
func (o *output) sync() error {
	if info, err := o.file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return o.file.Sync()
}

func (o *output) close() error { return errors.Join(o.err, o.file.Close()) }
