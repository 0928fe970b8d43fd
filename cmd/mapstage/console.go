package main

import (
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mapstage/mapstage/planner/printable"
)

// console holds the standard streams. Data goes to stdout, all else to stderr.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// Whether each of them is a terminal.
	stdoutShown, stderrShown bool
}

func newConsole() *console {
	c := &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	c.stdoutShown, c.stderrShown = term.IsTerminal(int(os.Stdout.Fd())), term.IsTerminal(int(os.Stderr.Fd()))
	if c.stdoutShown {
		c.stdout = printable.Writer(os.Stdout)
	}
	return c
}

// open opens a file named on the command line, where "-" is stdin.
func (c *console) open(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(c.stdin), nil
	}
	return os.Open(name)
}

// readText reads all of such a file as UTF-8, and refuses one of more than limit bytes.
func (c *console) readText(name string, limit int) ([]byte, error) {
	file, err := c.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(text, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %s", name, humanize.IBytes(uint64(limit)))
	}
	return data, err
}

// notef writes one line to stderr. Its arguments may come from a site.
func (c *console) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(c.stderr, printable.Text(fmt.Sprintf(format, args...)))
}
