package discovery

import "time"

// Error says why a map failed or a request was refused.
type Error struct {
	Code    ErrorCode `json:"code"`
	Message string    `json:"message"`
	// Retryable is true if the same request may well succeed later.
	Retryable bool `json:"retryable"`
}

func (e *Error) Error() string { return e.Message }

// ErrorCode names a kind of failure.
type ErrorCode string

// The error codes.
const (
	CodeInvalidRequest    ErrorCode = "invalidRequest"
	CodeUnreachable       ErrorCode = "unreachable"
	CodeBlocked           ErrorCode = "blocked"
	CodeOffsiteRedirect   ErrorCode = "offsiteRedirect"
	CodeRobotsUnavailable ErrorCode = "robotsUnavailable"
	CodeForbiddenAddress  ErrorCode = "forbiddenAddress"
	CodeInternal          ErrorCode = "internal"
)

// ErrorCodes holds every ErrorCode.
var ErrorCodes = []ErrorCode{
	CodeInvalidRequest, CodeUnreachable, CodeBlocked, CodeOffsiteRedirect,
	CodeRobotsUnavailable, CodeForbiddenAddress, CodeInternal,
}

// Failure is the summary of a map that failed before it found anything. The
// request is the zero value if it could not be read.
func Failure(request Request, cause *Error) Summary {
	now := timestamp()
	return Summary{
		Version: Version, Error: cause, Request: request, StartedAt: now, FinishedAt: now,
		Coverage: Partial, Gaps: []Gap{}, Skipped: map[SkipReason]int{}, Sitemaps: []Sitemap{},
	}
}

func timestamp() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
