package fetch

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
)

var (
	// ErrForbiddenAddress means that a host's address is neither public nor allowed.
	ErrForbiddenAddress = errors.New("not a public address")
	// ErrBlocked means that a host is left alone: it asked for a pause of over
	// two minutes, or refused 50 requests in a row. Every later Get of that
	// session for that host fails at once.
	ErrBlocked = errors.New("the host refuses requests")
)

// StatusError is an answer whose status kept a file from being read.
type StatusError struct{ Status int }

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("status %d %s", e.Status, http.StatusText(e.Status)))
}

// Retryable reports whether an error of this package may well pass: a timeout,
// a refused or reset connection, a temporary DNS fault, a 429 or a 5xx.
func Retryable(err error) bool {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return RetryableStatus(status.Status)
	}
	fault, ok := errors.AsType[*failure](err)
	return ok && fault.retryable
}

// RetryableStatus reports whether a status is 429 or 5xx.
func RetryableStatus(status int) bool {
	return status == http.StatusTooManyRequests || status/100 == 5
}

// Result is how one try ended, as a label for metrics.
type Result string

// The results. The first five are answers.
const (
	ResultOK          Result = "ok"          // 2xx and 304
	ResultRedirect    Result = "redirect"    // any other 3xx
	ResultThrottled   Result = "throttled"   // 429
	ResultClientError Result = "clientError" // any other 4xx
	ResultServerError Result = "serverError" // 5xx
	ResultTimeout     Result = "timeout"
	ResultDNS         Result = "dns"
	ResultTLS         Result = "tls"
	ResultConnection  Result = "connection" // refused, reset or unreachable
	ResultBroken      Result = "broken"     // not HTTP, or not to be unpacked
	ResultForbidden   Result = "forbiddenAddress"
)

// Results holds every Result.
var Results = []Result{
	ResultOK, ResultRedirect, ResultThrottled, ResultClientError, ResultServerError,
	ResultTimeout, ResultDNS, ResultTLS, ResultConnection, ResultBroken, ResultForbidden,
}

func resultOf(status int, err error) Result {
	if fault, ok := errors.AsType[*failure](err); ok && fault.result != "" {
		return fault.result
	}
	switch {
	case status/100 == 2, status == http.StatusNotModified:
		return ResultOK
	case status/100 == 3:
		return ResultRedirect
	case status == http.StatusTooManyRequests:
		return ResultThrottled
	case status/100 == 4:
		return ResultClientError
	case status/100 == 5:
		return ResultServerError
	}
	return ResultBroken
}

// failure is a fault in words for a person. The message is our own, because
// those of net/http may quote headers, and text that a server chose.
type failure struct {
	result    Result // empty if the status says it
	message   string
	retryable bool
	cause     error
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.cause }

// describe names the cause of an error of net or net/http.
func describe(err error) *failure {
	if fault, ok := errors.AsType[*failure](err); ok {
		return fault
	}
	fault := classify(err)
	fault.cause = err
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		fault.message = "proxy: " + fault.message
	}
	return &fault
}

func classify(err error) failure {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return failure{result: ResultDNS, message: "DNS has no such host; check the spelling"}
		}
		return failure{result: ResultDNS, message: "the DNS lookup failed", retryable: dns.Temporary()}
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure{result: ResultTLS, message: "the TLS certificate " + certificateFault(invalid)}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return failure{result: ResultTLS, message: "the server does not speak TLS; try http://"}
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return failure{result: ResultTimeout, message: "timeout while connecting", retryable: true}
	}
	// The errors of TLS and HTTP/2 have no exported types.
	text := err.Error()
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return failure{result: ResultConnection, message: "connection refused", retryable: true}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, net.ErrClosed),
		errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.ECONNABORTED), errors.Is(err, syscall.EPIPE),
		strings.Contains(text, "http2: "), strings.Contains(text, "stream error"), strings.Contains(text, "server closed"):
		return failure{result: ResultConnection, message: "connection reset before the answer was complete", retryable: true}
	case strings.Contains(text, "tls: "):
		return failure{result: ResultTLS, message: "the TLS handshake failed"}
	case strings.Contains(text, "invalid header"):
		return failure{result: ResultBroken, message: "a request header is not valid"}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return failure{result: ResultConnection, message: "connection failed: " + errno.Error()}
	}
	return failure{result: ResultBroken, message: "the answer is not valid HTTP"}
}

func certificateFault(err error) string {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "is for another host"
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "is from an unknown authority; to trust it, name its file in SSL_CERT_FILE"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "has expired or is not yet valid"
	}
	return "is not valid"
}
