// Package wait sleeps in a way that a context can end.
package wait

import (
	"context"
	"time"
)

// For sleeps for d. It returns ctx's error if ctx ends first.
func For(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
