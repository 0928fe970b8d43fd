package joblog

import (
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/segmentio/encoding/json"
)

const (
	// version is that of the Head and of the private messages' bodies.
	version    = 1
	headHeader = "Mapstage-Log"
)

// Head describes a message and sums up its log, that message included.
type Head struct {
	Version int  `json:"version"`
	Kind    Kind `json:"kind"`
	// Token is unique to one write, so that a writer who got no answer can tell whether it was stored.
	Token string `json:"token"`
	// Request is the sequence of the job's request in the queue, and Hash stands for its content.
	Request uint64 `json:"request"`
	Hash    string `json:"hash"`
	// URL is the start page, cut short if it is long.
	URL string `json:"url,omitempty"`

	// Claims counts the claims since the job last made progress, but for those that were handed over.
	Claims int `json:"claims,omitempty"`
	// Retries counts the Retry messages. Due is when the last one falls due.
	Retries int       `json:"retries,omitempty"`
	Due     time.Time `json:"due,omitzero"`

	// Chunks counts the Events messages.
	Chunks  int   `json:"chunks,omitempty"`
	URLs    Count `json:"urls,omitzero"`
	Plan    Count `json:"plan,omitzero"`
	Removed Count `json:"removed,omitzero"`

	Listed   int `json:"listed,omitempty"`
	Fetched  int `json:"fetched,omitempty"`
	Frontier int `json:"frontier,omitempty"`
	// Status is the completion record's.
	Status string `json:"status,omitempty"`
}

// Count is how much has been stored on one of the subjects that carry batches.
type Count struct {
	Batches int `json:"batches"`
	Records int `json:"records"`
}

// Count is the count for the kind URLs, Plan or Removed.
func (h *Head) Count(kind Kind) *Count {
	switch kind {
	case Plan:
		return &h.Plan
	case Removed:
		return &h.Removed
	default:
		return &h.URLs
	}
}

// ParseHead reads a message's Head. That of a message which no worker wrote is empty.
func ParseHead(header nats.Header) (Head, error) {
	var head Head
	if err := json.Unmarshal([]byte(header.Get(headHeader)), &head); err != nil && head.Version <= version {
		head = Head{}
	}
	if head.Version > version {
		return head, fmt.Errorf("%w (log format %d): upgrade this one", ErrNewerFormat, head.Version)
	}
	return head, nil
}
