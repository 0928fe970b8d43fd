package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/mapstage/mapstage/discovery"
)

// The error codes that only HTTP has.
const (
	codeUnauthorized     discovery.ErrorCode = "unauthorized"
	codeForbidden        discovery.ErrorCode = "forbidden"
	codeNotFound         discovery.ErrorCode = "notFound"
	codeMethodNotAllowed discovery.ErrorCode = "methodNotAllowed"
	codeIDInUse          discovery.ErrorCode = "idInUse"
	codeExpired          discovery.ErrorCode = "expired"
	codeBusy             discovery.ErrorCode = "busy"
	codeUnavailable      discovery.ErrorCode = "unavailable"
)

// A site's faults are all 502, so that its 401 or 429 is never taken for the worker's.
var statuses = map[discovery.ErrorCode]int{
	discovery.CodeInvalidRequest:    http.StatusBadRequest,
	discovery.CodeForbiddenAddress:  http.StatusForbidden,
	discovery.CodeOffsiteRedirect:   http.StatusUnprocessableEntity,
	discovery.CodeUnreachable:       http.StatusBadGateway,
	discovery.CodeBlocked:           http.StatusBadGateway,
	discovery.CodeRobotsUnavailable: http.StatusBadGateway,
	codeUnauthorized:                http.StatusUnauthorized,
	codeForbidden:                   http.StatusForbidden,
	codeNotFound:                    http.StatusNotFound,
	codeMethodNotAllowed:            http.StatusMethodNotAllowed,
	codeIDInUse:                     http.StatusConflict,
	codeExpired:                     http.StatusGone,
	codeBusy:                        http.StatusTooManyRequests,
	codeUnavailable:                 http.StatusServiceUnavailable,
}

// statusOf gives the status for an error, which is nil if all went well.
func statusOf(cause *discovery.Error) int {
	if cause == nil {
		return http.StatusOK
	}
	return cmp.Or(statuses[cause.Code], http.StatusInternalServerError)
}

func refuse(code discovery.ErrorCode, format string, args ...any) error {
	return &discovery.Error{Code: code, Message: fmt.Sprintf(format, args...), Retryable: code == codeBusy || code == codeUnavailable}
}

// A handler either answers, or returns the error to answer with.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		writeError(w, err)
	}
}

// outcome begins every JSON answer.
type outcome struct {
	OK    bool             `json:"ok"`
	Error *discovery.Error `json:"error,omitempty"`
}

func writeError(w http.ResponseWriter, err error) {
	cause, ok := errors.AsType[*discovery.Error](err)
	if !ok {
		cause = &discovery.Error{Code: discovery.CodeInternal, Message: err.Error()}
	}
	status := statusOf(cause)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		status = http.StatusRequestEntityTooLarge
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, status, outcome{Error: cause})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	beginJSON(w, status)
	_ = json.NewEncoder(w).Encode(body) // it fails when the client has left, and then nobody can be told
}

func beginJSON(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
}
