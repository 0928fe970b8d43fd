package discovery

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
)

// Journal keeps a map's events in a file, so that a later run can resume the
// map if it is unfinished, or make it again if it has ended.
//
// A new map is written beside the file, under its name plus ".new", and takes
// its place only when whole.
type Journal struct {
	kept *journalFile
	next *journalFile // nil until a map is to replace the kept one
}

// OpenJournal locks and reads the journal at path, or makes an empty one. A
// file that is no journal, or is in use, is refused and left as it is.
func OpenJournal(path string) (*Journal, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	kept, err := openJournalFile(path)
	if err != nil {
		return nil, err
	}
	return &Journal{kept: kept}, nil
}

// Run is [Mapper.Run], with the journal's map to resume or to make again. Call
// it once. It sets the options Resume, Previous and OnEvents itself.
func (j *Journal) Run(ctx context.Context, m *Mapper, request Request, options Options) (*State, error) {
	request, err := request.Normalize()
	if err != nil {
		return nil, err
	}
	target := j.kept
	if kept := j.kept.state; kept.Ended() || kept.Begun() && !sameMap(kept.request, request) {
		if j.next, err = openJournalFile(j.kept.path + ".new"); err != nil {
			return nil, err
		}
		target, options.Previous = j.next, kept
		if next := j.next.state; !sameMap(next.request, request) || next.Ended() && !next.summary.OK {
			j.next.state, j.next.size = new(State), 0
		}
	}
	options.Resume = target.state
	options.OnEvents = func(events []byte) error {
		if err := target.append(events); err != nil {
			return fmt.Errorf("write journal: %w", err)
		}
		return nil
	}

	state, err := m.Run(ctx, request, options)
	if syncErr := target.file.Sync(); syncErr != nil {
		return state, fmt.Errorf("write journal: %w", syncErr)
	}
	switch {
	case err != nil || j.next == nil:
		return state, err
	case state.summary.OK:
		return state, os.Rename(j.next.path, j.kept.path)
	}
	return state, os.Remove(j.next.path) // a failed map must not cost the last good one
}

// sameMap reports whether an unfinished map of one request can serve the other.
func sameMap(a, b Request) bool {
	essence := func(r Request) Request {
		r.ID, r.Meta, r.Retries, r.Timeout, r.Policy = "", nil, nil, nil, nil
		r.Include, r.Exclude = append([]string{}, r.Include...), append([]string{}, r.Exclude...)
		return r
	}
	return reflect.DeepEqual(essence(a), essence(b))
}

// Close releases the journal.
func (j *Journal) Close() error {
	if j.next == nil {
		return j.kept.close()
	}
	return errors.Join(j.next.close(), j.kept.close())
}
