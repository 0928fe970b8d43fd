package main

import (
	"fmt"
	"io"
	"os"

	"github.com/mapstage/mapstage/planner/printable"
)

// console holds the standard streams. Data goes to stdout, all else to stderr.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// open opens a file named on the command line, where "-" is stdin.
func (c *console) open(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(c.stdin), nil
	}
	return os.Open(name)
}

// notef writes one line to stderr. Its arguments may come from a site.
func (c *console) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(c.stderr, printable.Text(fmt.Sprintf(format, args...)))
}
