// Package joblog keeps each job as one guarded log in JetStream.
//
// All of a job's messages, public and private, form one log. A write is stored
// only if its writer knows the log's last message, so of two workers that both
// think they own a job, only one can go on. Every message carries a Head that
// sums up the log so far: the last message alone says what to do next.
package joblog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/wait"
)

// The errors that callers tell apart.
var (
	ErrOvertaken   = errors.New("another writer has added to the job's log")
	ErrExpired     = errors.New("expired: the result stream no longer has all of the job's messages")
	ErrFull        = errors.New("the stream is full")
	ErrNoStream    = errors.New("the stage's streams do not exist: start a worker first, or check the stream names and subject prefix")
	ErrNewerFormat = errors.New("the job was written by a newer version of mapstage")
)

// callTimeout is how long one call to the broker may go unanswered.
const callTimeout = 5 * time.Second

// Store is a stage's two streams. It is safe for concurrent use.
type Store struct {
	// Requests and Results name the streams.
	Requests, Results string
	// Waiting, if set, makes the Store outwait a full stream or an absent
	// broker, and is told of each failed try. If it is nil, they are errors.
	Waiting func(cause error)

	js                     jetstream.JetStream
	requestSubject, prefix string
	streams                sync.Map // name to jetstream.Stream
	// scanning admits one reading of the whole queue at a time, so that a flood of unknown ids cannot swamp the broker.
	scanning chan struct{}
	refusal  atomic.Pointer[error]
}

// NewStore does not contact the broker. The logs' subjects differ from the requests' subject from its last word on.
func NewStore(js jetstream.JetStream, requestSubject, requests, results string) *Store {
	prefix := requestSubject[:strings.LastIndexByte(requestSubject, '.')]
	return &Store{js: js, requestSubject: requestSubject, prefix: prefix, Requests: requests, Results: results, scanning: make(chan struct{}, 1)}
}

// HeldSubject is where workers say which requests they hold. Like the next, it
// lies outside the prefix, so that no stream stores it and no reader of results sees it.
func (s *Store) HeldSubject() string { return "_MAPSTAGE." + s.Requests + ".held" }

// CancelledSubject is where whoever has stored a cancelled job's record repeats it, for the metrics.
func (s *Store) CancelledSubject() string { return "_MAPSTAGE." + s.Requests + ".cancelled" }

// Refusal is why a write is waiting, or nil if none has failed since the last one ended.
func (s *Store) Refusal() error {
	if cause := s.refusal.Load(); cause != nil {
		return *cause
	}
	return nil
}

// stream is the handle of one of the two streams.
func (s *Store) stream(ctx context.Context, name string) (jetstream.Stream, error) {
	if stream, ok := s.streams.Load(name); ok {
		return stream.(jetstream.Stream), nil
	}
	stream, err := s.js.Stream(ctx, name)
	if err != nil {
		return nil, Explain(name, err)
	}
	s.streams.Store(name, stream)
	return stream, nil
}

// get fetches one message from a stream. It returns nil if there is none.
func (s *Store) get(ctx context.Context, name string, read func(context.Context, jetstream.Stream) (*jetstream.RawStreamMsg, error)) (*jetstream.RawStreamMsg, error) {
	var msg *jetstream.RawStreamMsg
	err := s.call(ctx, name, func(ctx context.Context, stream jetstream.Stream) (err error) {
		if msg, err = read(ctx, stream); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return msg, err
}

// next fetches a stream's first message on subject at or after a sequence, or nil.
func (s *Store) next(ctx context.Context, name, subject string, from uint64) (*jetstream.RawStreamMsg, error) {
	return s.get(ctx, name, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(subject))
	})
}

// call runs a read of a stream, again and again if the Store is one that waits.
func (s *Store) call(ctx context.Context, name string, read func(context.Context, jetstream.Stream) error) error {
	for try := 0; ; try++ {
		tryCtx, cancel := context.WithTimeout(ctx, callTimeout)
		stream, err := s.stream(tryCtx, name)
		if err == nil {
			err = Explain(name, read(tryCtx, stream))
		}
		cancel()
		if err == nil {
			return nil
		}
		if err := s.outwait(ctx, try, err); err != nil {
			return err
		}
	}
}

// outwait pauses after a failed try. It returns an error if there should be no further one.
func (s *Store) outwait(ctx context.Context, try int, cause error) error {
	if s.Waiting == nil || ctx.Err() != nil || s.js.Conn().IsClosed() {
		return cause
	}
	s.Waiting(cause)
	return backOff(ctx, try)
}

func backOff(ctx context.Context, try int) error {
	return wait.For(ctx, 5*time.Millisecond<<min(try, 8))
}

// The server's error codes for which nats.go has no name.
const (
	codeAccountFull jetstream.ErrorCode = 10002
	codeServerFull  jetstream.ErrorCode = 10023
	codeStoreFailed jetstream.ErrorCode = 10077
)

// Explain names the stream in an error of the broker's, and marks it as ErrFull or ErrNoStream where it is one.
func Explain(stream string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = ErrNoStream
	} else if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		if api.ErrorCode == codeAccountFull || api.ErrorCode == codeServerFull ||
			api.ErrorCode == codeStoreFailed && strings.Contains(api.Description, "maximum") {
			err = fmt.Errorf("%w (%s)", ErrFull, api.Description)
		}
	}
	return fmt.Errorf("%s: %w", stream, err)
}

// MaxBody is the most bytes that the body of a message in a log may have.
func (s *Store) MaxBody() int {
	size := min(s.js.Conn().MaxPayload(), 1<<20)
	if stream, ok := s.streams.Load(s.Results); ok {
		if limit := stream.(jetstream.Stream).CachedInfo().Config.MaxMsgSize; limit > 0 {
			size = min(size, int64(limit))
		}
	}
	// The connection reports no size while it is being set up again.
	return max(int(size), MinMessageSize) - headerRoom
}

const (
	// MinMessageSize fits the longest URL and the largest meta.
	MinMessageSize = 16 << 10
	// headerRoom fits a Head and the guard.
	headerRoom = 2 << 10
)
