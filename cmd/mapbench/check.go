package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// check fails if a program, whose output is in this file, left out part of its job.
type check func(output string) error

// names checks that the output, in any format, names so many generated pages.
func names(want int) check {
	return func(output string) error {
		file, err := os.Open(output)
		if err != nil {
			return err
		}
		defer file.Close()
		return namesIn(file, want)
	}
}

func namesIn(r io.Reader, want int) error {
	var seen itemSet
	if _, err := io.Copy(&seen, r); err != nil {
		return err
	}
	if seen.count != want {
		return fmt.Errorf("it gave %d distinct pages, not %d", seen.count, want)
	}
	return nil
}

// itemSet counts the distinct numbers that follow itemMark in what is written to it.
type itemSet struct {
	seen    []bool
	count   int
	pending []byte // the end of the last write, which may be part of a name
}

func (s *itemSet) Write(p []byte) (int, error) {
	const longestName = 32
	text := append(s.pending, p...) //nolint:gocritic // pending is set again below
	s.pending = text[max(len(text)-longestName, 0):]
	for {
		var found bool
		if _, text, found = bytes.Cut(text, []byte(itemMark)); !found {
			return len(p), nil
		}
		item := 0
		for ; len(text) > 0 && '0' <= text[0] && text[0] <= '9'; text = text[1:] {
			item = item*10 + int(text[0]-'0')
		}
		if len(text) == 0 || text[0] != '.' {
			continue
		}
		if item >= len(s.seen) {
			s.seen = append(s.seen, make([]bool, item+1-len(s.seen))...)
		}
		if !s.seen[item] {
			s.seen[item] = true
			s.count++
		}
	}
}

// accessLog is the file in which nginx notes the requests to one site.
type accessLog string

// pages returns the HTML pages that were served since the log was cleared.
func (l accessLog) pages() (map[string]bool, error) {
	text, err := os.ReadFile(string(l))
	pages := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		status, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		if (status == "200" || status == "304") && strings.HasSuffix(path, ".html") {
			pages[path] = true
		}
	}
	return pages, err
}

func (l accessLog) clear() error { return os.Truncate(string(l), 0) }

// served checks that at least so many pages were fetched since the last check.
func (l accessLog) served(want int) check {
	return func(string) error {
		// nginx notes a request only after answering it.
		for giveUp := time.Now().Add(2 * time.Second); ; time.Sleep(20 * time.Millisecond) {
			pages, err := l.pages()
			if err != nil || len(pages) >= want {
				return errors.Join(err, l.clear())
			}
			if time.Now().After(giveUp) {
				return fmt.Errorf("it fetched %d pages, not %d", len(pages), want)
			}
		}
	}
}
