package budget

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery/wait"
)

const (
	// rateKind starts the keys of bookings. Its number is their format's version.
	rateKind = "rate1"
	// sliceLength weighs trips to the broker against turns booked in vain.
	sliceLength = 100 * time.Millisecond
	// maxLateness is how long a missed turn stays good.
	maxLateness = 25 * time.Millisecond
)

// booking is the value of a host's key.
type booking struct {
	// Last is the latest turn that is booked, and Until the end of its interval.
	Last  time.Time `json:"last"`
	Until time.Time `json:"until"`
}

// slice is the turns that this worker has booked, from next to booking.Last.
type slice struct {
	next     time.Time
	interval time.Duration
	booking  booking
	revision uint64
}

// Wait returns at this worker's next turn for host, such that the fleet's turns
// are interval apart. It fails only if ctx ends, and then keeps the turn for
// the next call. Calls for one host must not overlap.
//
// While the broker is away, it adds three intervals, at most a second, to the
// caller's own pace. So up to four workers together still keep a usual rate.
func (b *Budget) Wait(ctx context.Context, host string, interval time.Duration) error {
	if interval <= 0 {
		return nil
	}
	s, ok := b.sliceFor(ctx, host, interval)
	if !ok {
		return wait.For(ctx, min(3*interval, time.Second))
	}
	err := wait.For(ctx, time.Until(s.next))
	if err == nil {
		s.next = s.next.Add(interval)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.slices[host] = s
	return err
}

// sliceFor returns a slice with a turn left in it, unless the broker is away.
func (b *Budget) sliceFor(ctx context.Context, host string, interval time.Duration) (s slice, ok bool) {
	b.mu.Lock()
	s = b.slices[host]
	b.mu.Unlock()
	if s.interval == interval {
		if missed := time.Since(s.next) - maxLateness; missed > 0 {
			s.next = s.next.Add(missed.Truncate(interval) + interval)
		}
		if !s.next.After(s.booking.Last) {
			return s, true
		}
	}
	if b.away.Load() || !b.js.Conn().IsConnected() {
		return s, false
	}
	s, err := b.book(ctx, key(rateKind, host), interval, s)
	if err != nil && ctx.Err() == nil {
		b.away.Store(true)
	}
	return s, err == nil
}

// book appends a slice to a host's bookings. It first assumes that nobody has
// booked since known, which saves a worker that has a host to itself one trip.
func (b *Budget) book(ctx context.Context, key string, interval time.Duration, known slice) (slice, error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	// Only a worker that wants more the moment its slice ends will use a full one.
	turns := 1
	if time.Since(known.booking.Until) < maxLateness {
		turns = max(1, int(sliceLength/interval))
	}
	for {
		s := known.booking.following(time.Now(), interval, turns)
		value, err := json.Marshal(s.booking)
		if err != nil {
			return s, err
		}
		s.revision, err = b.bucket.Update(ctx, key, value, known.revision)
		if !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return s, err
		}
		if known, err = b.read(ctx, key); err != nil {
			return s, err
		}
	}
}

// following returns the first slice that may come after a booking.
func (b booking) following(now time.Time, interval time.Duration, turns int) slice {
	start := slices.MaxFunc([]time.Time{now, b.Until, b.Last.Add(interval)}, time.Time.Compare)
	until := start.Add(time.Duration(turns) * interval)
	return slice{next: start, interval: interval, booking: booking{Last: until.Add(-interval), Until: until}}
}

func (b *Budget) read(ctx context.Context, key string) (slice, error) {
	entry, err := b.bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return slice{}, nil
	}
	if err != nil {
		return slice{}, err
	}
	s := slice{revision: entry.Revision()}
	_ = json.Unmarshal(entry.Value(), &s.booking) // a value that is no booking is overwritten
	return s, nil
}
