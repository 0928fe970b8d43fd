package main

import (
	"fmt"
	"io"
)

// reportCommands are the commands that work on saved maps.
type reportCommands struct {
	Plan   planCmd   `cmd:"" help:"Give every row of a saved map a disposition."`
	Diff   diffCmd   `cmd:"" help:"Compare two saved maps, or two plan reports."`
	Audit  auditCmd  `cmd:"" help:"Find orphans, broken links and bad sitemap entries."`
	Export exportCmd `cmd:"" help:"Turn a saved map into CSV, a sitemap or a tree."`
}

// readFile reads a file named on the command line, and names it in any error.
func readFile[T any](con *console, name string, read func(io.Reader) (T, error)) (content T, err error) {
	file, err := con.open(name)
	if err != nil {
		return content, err
	}
	defer file.Close()
	if content, err = read(file); err != nil {
		if name == "-" {
			name = "stdin"
		}
		return content, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}
