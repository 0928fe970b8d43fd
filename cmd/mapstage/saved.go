package main

import (
	"fmt"
	"io"

	"github.com/mapstage/mapstage/planner"
)

func readMap(con *console, name string) (*planner.Map, error) {
	saved, err := readFile(con, name, planner.ReadMap)
	if err == nil {
		noteIfEmpty(con, name, saved)
	}
	return saved, err
}

// noteIfEmpty warns of a list with no rows: as text, a failed map looks the same as an empty one.
func noteIfEmpty(con *console, name string, saved *planner.Map) {
	if saved.Format == planner.FormatText && saved.Len() == 0 {
		con.notef("%s is empty: either the map had no URLs, or the command that saved it failed.", fileLabel(name))
	}
}

func fileLabel(name string) string {
	if name == "-" {
		return "stdin"
	}
	return name
}

// readFile reads a file named on the command line, and names it in any error.
func readFile[T any](con *console, name string, read func(io.Reader) (T, error)) (content T, err error) {
	file, err := con.open(name)
	if err != nil {
		return content, err
	}
	defer file.Close()
	if content, err = read(file); err != nil {
		return content, fmt.Errorf("%s: %w", fileLabel(name), err)
	}
	return content, nil
}
