package joblog

import (
	"context"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// InQueue reports whether the request that a log's Tail names has yet to be acknowledged or deleted.
func (l *Log) InQueue(ctx context.Context) (bool, error) {
	if l.Tail.Request == 0 {
		return false, nil
	}
	msg, err := l.store.get(ctx, l.store.Requests, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, l.Tail.Request)
	})
	if msg == nil {
		return false, err
	}
	// A queue that was made anew uses its sequences again.
	request := ReadRequest(msg.Data, msg.Sequence, msg.Time)
	return request.ID == l.ID && request.Hash == l.Tail.Hash, nil
}

// Dequeue deletes the request that a log's Tail names, if it is still in the queue.
func (l *Log) Dequeue(ctx context.Context) error {
	if waiting, err := l.InQueue(ctx); !waiting {
		return err
	}
	return l.store.call(ctx, l.store.Requests, func(ctx context.Context, stream jetstream.Stream) error {
		return stream.DeleteMsg(ctx, l.Tail.Request)
	})
}

// Queue reads the waiting requests in order, but for the sequences that are known already.
// A work queue allows no second consumer, so it asks for them one by one, in several lanes.
func (s *Store) Queue(ctx context.Context, known map[uint64]bool, keep func(*Request) bool) ([]*Request, error) {
	var state jetstream.StreamState
	err := s.call(ctx, s.Requests, func(ctx context.Context, stream jetstream.Stream) error {
		info, err := stream.Info(ctx)
		if err == nil {
			state = info.State
		}
		return err
	})
	if err != nil || state.Msgs == 0 {
		return nil, err
	}
	select {
	case s.scanning <- struct{}{}:
		defer func() { <-s.scanning }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	lanes := make([][]*Request, min(state.Msgs, 64))
	width := (state.LastSeq-state.FirstSeq)/uint64(len(lanes)) + 1
	group, ctx := errgroup.WithContext(ctx)
	for lane := range lanes {
		first := state.FirstSeq + uint64(lane)*width
		group.Go(func() error {
			for sequence := first; sequence < first+width; sequence++ {
				if known[sequence] {
					continue
				}
				msg, err := s.next(ctx, s.Requests, s.requestSubject, sequence)
				if msg == nil || msg.Sequence >= first+width {
					return err
				}
				sequence = msg.Sequence
				if request := ReadRequest(msg.Data, msg.Sequence, msg.Time); keep(request) {
					lanes[lane] = append(lanes[lane], request)
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.Concat(lanes...), err
}
