package main

import "fmt"

// The exit statuses.
const (
	exitOK     = 0 // a result was produced, even a partial or empty one
	exitFailed = 1
	exitUsage  = 2 // bad flags or a bad request
)

// usageError marks a mistake in the flags or the request.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usagef is fmt.Errorf for a mistake that ends in exitUsage.
func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
