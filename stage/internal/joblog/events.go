package joblog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
)

// compressionRoom is more than s2 adds to a chunk that it cannot shrink.
const compressionRoom = 32

// AppendEvents stores a map's next events, cut into chunks that fit a message. Progress is as of their end.
func (l *Log) AppendEvents(ctx context.Context, events []byte, progress discovery.Progress) error {
	for chunk := range slices.Chunk(events, l.MaxBody()-compressionRoom) {
		head := l.Next(Events)
		head.Chunks++
		if progress.Listed > head.Listed || progress.Fetched > head.Fetched {
			head.Claims = 0
		}
		head.Listed, head.Fetched, head.Frontier = max(head.Listed, progress.Listed), max(head.Fetched, progress.Fetched), progress.Frontier
		if err := l.Append(ctx, head, s2.Encode(nil, chunk)); err != nil {
			return err
		}
	}
	return nil
}

// Folded is what a log's private messages add up to.
type Folded struct {
	// Request is the request as the job's events were made for it.
	Request discovery.Request
	// State is the map of the job's latest try. It has not begun if that try has no events.
	State *discovery.State
}

// Fold reads the log up to Tail. It returns ErrExpired if a message that matters is gone.
func (l *Log) Fold(ctx context.Context) (*Folded, error) {
	folded := &Folded{State: new(discovery.State)}
	var request, rest []byte
	chunks := 0
	for sequence := uint64(0); sequence < l.Tail.Sequence; {
		entry, err := l.After(ctx, Events, sequence)
		if err != nil {
			return nil, err
		}
		if entry == nil || entry.Sequence > l.Tail.Sequence {
			break
		}
		sequence = entry.Sequence
		if entry.Kind == Events {
			if chunks++; entry.Chunks != chunks {
				return nil, ErrExpired
			}
			if rest, err = apply(folded.State, rest, entry.Body); err != nil {
				return nil, &discovery.Error{Code: discovery.CodeInternal, Message: fmt.Sprintf("the job's stored events cannot be read: %v", err)}
			}
			continue
		}
		rest = nil // an event that its writer left unfinished
		if entry.Kind == Retry {
			folded.State = new(discovery.State)
		}
		if len(entry.Body) > 0 {
			request = entry.Body
		}
	}
	if chunks != l.Tail.Chunks || json.Unmarshal(request, &folded.Request) != nil {
		return nil, ErrExpired
	}
	return folded, l.CheckBatches(ctx)
}

// apply folds a chunk that goes on from rest, and returns the start of an event that the next chunk ends.
func apply(state *discovery.State, rest, chunk []byte) ([]byte, error) {
	events, err := s2.Decode(nil, chunk)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		events = append(rest, events...)
	}
	used, err := state.Apply(events)
	return events[used:], err
}

// CheckBatches returns ErrExpired if the stream lacks a batch that Tail counts.
func (l *Log) CheckBatches(ctx context.Context) error {
	var stored map[string]uint64
	err := l.store.call(ctx, l.store.Results, func(ctx context.Context, stream jetstream.Stream) error {
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(l.subjects()))
		if err == nil {
			stored = info.State.Subjects
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, kind := range []Kind{URLs, Plan, Removed} {
		if int(stored[l.subject(kind)]) < l.Tail.Count(kind).Batches {
			return ErrExpired
		}
	}
	return nil
}

// Damage is the cause for which a job must fail if Fold returned err, or nil if trying again may help.
func Damage(err error) *discovery.Error {
	if errors.Is(err, ErrExpired) {
		return &discovery.Error{Code: discovery.CodeInternal, Message: err.Error() + "; submit it under a new id, and raise --retention if jobs take this long"}
	}
	cause, _ := errors.AsType[*discovery.Error](err)
	return cause
}
