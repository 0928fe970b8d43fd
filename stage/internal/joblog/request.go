package joblog

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
)

// Request is a message in the queue, read and checked.
type Request struct {
	// Request has its defaults filled in, and always an ID. That of an invalid one has at most ID and Meta.
	discovery.Request
	// Invalid says why it is to be rejected.
	Invalid  *discovery.Error
	Sequence uint64
	Time     time.Time
	Hash     string
}

// ReadRequest makes sense of any message in the queue.
func ReadRequest(body []byte, sequence uint64, stored time.Time) *Request {
	request, err := discovery.ParseRequest(body)
	if err == nil {
		request, err = Check(request)
	}
	r := &Request{Request: request, Sequence: sequence, Time: stored}
	if err == nil {
		r.Hash = Hash(request)
	} else {
		r.Request, r.Invalid, r.Hash = discovery.Request{ID: request.ID, Meta: request.Meta}, AsInvalid(err), hashBytes(body)
	}
	if r.ID == "" {
		r.ID = r.GeneratedID()
	}
	return r
}

// GeneratedID is the same for every delivery of a request, and differs from any other request's.
func (r *Request) GeneratedID() string {
	return strconv.FormatInt(r.Time.UnixNano(), 36) + "-" + strconv.FormatUint(r.Sequence, 10)
}

// Stamp makes a Head this request's.
func (r *Request) Stamp(head Head) Head {
	const maxURL = 200
	head.Request, head.Hash, head.URL = r.Sequence, r.Hash, r.URL[:min(len(r.URL), maxURL)]
	return head
}

// Check fills in a request's defaults and checks it, its policy included.
func Check(request discovery.Request) (discovery.Request, error) {
	request, err := request.Normalize()
	if err == nil && request.Policy != nil {
		if _, err = planner.ParsePolicy(request.Policy); err != nil {
			err = AsInvalid(err)
		}
	}
	return request, err
}

// AsInvalid is the cause with which err rejects a request.
func AsInvalid(err error) *discovery.Error {
	if invalid, ok := errors.AsType[*discovery.Error](err); ok {
		return invalid
	}
	return &discovery.Error{Code: discovery.CodeInvalidRequest, Message: err.Error()}
}

// Hash is equal for checked requests that ask for the same, however their JSON was written.
// Retries does not count, so that `submit --wait` can join a job that `submit` began.
func Hash(request discovery.Request) string {
	request.Retries = nil
	request.Meta, request.Policy = sortKeys(request.Meta), sortKeys(request.Policy)
	encoded, _ := json.Marshal(request) // a checked request holds only valid JSON
	return hashBytes(encoded)
}

func sortKeys(raw json.RawMessage) json.RawMessage {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return raw
	}
	sorted, _ := json.Marshal(value) // it was JSON a moment ago
	return sorted
}

func hashBytes(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// EncodeRequest gives the body of a Queued or Claim message. A request that would not fit one is invalid.
func (l *Log) EncodeRequest(request *discovery.Request) ([]byte, error) {
	body, err := Encode(request)
	if err == nil && len(body) > l.MaxBody() {
		err = fmt.Errorf("the request has %d bytes with its defaults, and this broker's messages leave room for %d", len(body), l.MaxBody())
	}
	if err != nil {
		return nil, AsInvalid(err)
	}
	return body, nil
}
