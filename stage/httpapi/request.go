package httpapi

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/mapstage/mapstage/discovery"
)

// readRequest reads the body as JSON whatever its Content-Type, so that a plain `curl -d` works.
func readRequest(w http.ResponseWriter, r *http.Request) (discovery.Request, error) {
	if names := slices.Sorted(maps.Keys(r.URL.Query())); len(names) > 0 {
		return discovery.Request{}, refuse(discovery.CodeInvalidRequest, "query parameter %q: fields go in the JSON body", names[0])
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, discovery.MaxRequestSize))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return discovery.Request{}, errors.Join(err, refuse(discovery.CodeInvalidRequest, "a request is at most %d KiB", discovery.MaxRequestSize>>10))
	}
	if err != nil {
		return discovery.Request{}, refuse(discovery.CodeInvalidRequest, "the body was cut off, or took over %v to arrive", readTimeout)
	}
	// ParseRequest would take anything else for a bare URL, a form's fields too.
	blankOrMark := func(r rune) bool { return r <= ' ' || r > '~' }
	if !bytes.HasPrefix(bytes.TrimLeftFunc(body, blankOrMark), []byte("{")) {
		return discovery.Request{}, refuse(discovery.CodeInvalidRequest, `the body must be a JSON object, such as {"url": "https://example.com/"}`)
	}
	return discovery.ParseRequest(body)
}
