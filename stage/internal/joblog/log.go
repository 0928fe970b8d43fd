package joblog

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Log is one job's log, as far as its holder knows it. It is not safe for concurrent use.
type Log struct {
	ID string
	// Tail is the last message that this holder has read or written.
	Tail Entry

	store *Store
}

// Entry is a stored message. In an empty log, the Tail is the zero Entry.
type Entry struct {
	Head
	Sequence uint64
	Time     time.Time
	// Body is set in an Entry that was read, not in one just written.
	Body []byte
}

// Open reads the tail of a job's log.
func (s *Store) Open(ctx context.Context, id string) (*Log, error) {
	log := &Log{ID: id, store: s}
	var err error
	log.Tail, err = log.readTail(ctx)
	return log, err
}

// Empty reports whether the job has no message.
func (l *Log) Empty() bool { return l.Tail.Sequence == 0 }

// MaxBody is the most bytes that Append takes.
func (l *Log) MaxBody() int { return l.store.MaxBody() }

// Next is the Head for a further message of the same request.
func (l *Log) Next(kind Kind) Head {
	head := l.Tail.Head
	head.Kind = kind
	return head
}

// Append stores a message if the log still ends with Tail. If it does not,
// Append returns ErrOvertaken, and Tail is then what the other writer stored.
func (l *Log) Append(ctx context.Context, head Head, body []byte) error {
	head.Version, head.Token = version, rand.Text()
	encoded, err := json.Marshal(&head)
	if err != nil {
		return err
	}
	msg := &nats.Msg{Subject: l.subject(head.Kind), Header: nats.Header{headHeader: {string(encoded)}}, Data: body}
	defer l.store.refusal.Store(nil)
	for try := 0; ; try++ {
		sequence, err := l.publish(ctx, msg)
		if err == nil {
			l.Tail = Entry{Head: head, Sequence: sequence, Time: time.Now()}
			return nil
		}
		if errors.Is(err, nats.ErrMaxPayload) || hasCode(err, jetstream.JSErrCodeStreamMessageExceedsMaximum) {
			return err
		}
		// Only the tail can tell a lost write from a lost answer, or from a lost race.
		tail, readErr := l.readTail(ctx)
		switch {
		case readErr != nil:
			return readErr
		case tail.Token == head.Token:
			l.Tail = tail
			return nil
		case tail.Sequence != l.Tail.Sequence:
			l.Tail = tail
			return ErrOvertaken
		case hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence), hasCode(err, jetstream.JSErrCodeStreamWrongLastSequenceConstant):
			err = backOff(ctx, try) // a cluster has yet to agree on a write in flight
		default:
			l.store.refusal.Store(new(err))
			err = l.store.outwait(ctx, try, err)
		}
		if err != nil {
			return err
		}
	}
}

// End appends the completion record.
func (l *Log) End(ctx context.Context, head Head, status string, record []byte) error {
	head.Kind, head.Status, head.Listed, head.Frontier = Done, status, head.URLs.Records, 0
	return l.Append(ctx, head, record)
}

// Check returns ErrOvertaken where Append would, but writes nothing.
func (l *Log) Check(ctx context.Context) error {
	tail, err := l.readTail(ctx)
	if err == nil && tail.Sequence != l.Tail.Sequence {
		l.Tail = tail
		return ErrOvertaken
	}
	return err
}

// After reads the first message on a kind's subject that follows a sequence. It returns nil if there is none.
func (l *Log) After(ctx context.Context, kind Kind, sequence uint64) (*Entry, error) {
	msg, err := l.store.next(ctx, l.store.Results, l.subject(kind), sequence+1)
	if msg == nil {
		return nil, err
	}
	entry, err := newEntry(msg)
	return &entry, err
}

func (l *Log) publish(ctx context.Context, msg *nats.Msg) (sequence uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ack, err := l.store.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequenceForSubject(l.Tail.Sequence, l.subjects()))
	if err != nil {
		return 0, Explain(l.store.Results, err)
	}
	return ack.Sequence, nil
}

func (l *Log) readTail(ctx context.Context) (Entry, error) {
	msg, err := l.store.get(ctx, l.store.Results, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetLastMsgForSubject(ctx, l.subjects())
	})
	if msg == nil {
		return Entry{}, err
	}
	return newEntry(msg)
}

func newEntry(msg *jetstream.RawStreamMsg) (Entry, error) {
	head, err := ParseHead(msg.Header)
	return Entry{Head: head, Sequence: msg.Sequence, Time: msg.Time, Body: msg.Data}, err
}

func (l *Log) subject(kind Kind) string { return kind.Subject(l.store.prefix, l.ID) }

func (l *Log) subjects() string { return l.store.prefix + ".*." + l.ID }

func hasCode(err error, code jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == code
}

// Encode gives the JSON of a request or a record, leaving <, > and & as they are, so that a meta keeps its size.
func Encode[T any](value *T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
