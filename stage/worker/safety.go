package worker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// faults holds the settings with which NATS could lose a job, each with what it must be.
type faults []string

func (f *faults) add(broken bool, remedy string) {
	if broken {
		*f = append(*f, remedy)
	}
}

func streamFaults(have, want *jetstream.StreamConfig) faults {
	var f faults
	for _, subject := range want.Subjects {
		f.add(!covers(have.Subjects, subject), "its subjects must include "+subject)
	}
	f.add(have.Retention != want.Retention, fmt.Sprintf("its retention must be %s, not %s", want.Retention, have.Retention))
	f.add(have.Discard != jetstream.DiscardNew, "its discard policy must be new, or it drops old messages when full")
	f.add(have.MaxMsgsPerSubject > 0 && !have.DiscardNewPerSubject, "it must have no limit of messages per subject")
	f.add(have.NoAck, "it must acknowledge messages")
	f.add(have.Sealed, "it must not be sealed")
	f.add(have.SubjectTransform != nil, "it must have no subject transform")
	f.add(have.PersistMode == jetstream.AsyncPersistMode, "its persist mode must not be async")
	f.add(have.SubjectDeleteMarkerTTL > 0, "it must have no subject delete markers")
	if want.Retention == jetstream.WorkQueuePolicy {
		f.add(have.MaxAge > 0, "it must have no max age, or requests expire unseen")
	} else {
		f.add(have.AllowDirect, "it must not allow direct get, which a replica that is behind may answer")
		f.add(have.MaxMsgSize > 0 && have.MaxMsgSize < joblog.MinMessageSize, fmt.Sprintf("its max message size must be at least %d", joblog.MinMessageSize))
	}
	return f
}

func consumerFaults(have *jetstream.ConsumerConfig, subject string) faults {
	var f faults
	f.add(have.AckPolicy != jetstream.AckExplicitPolicy, "its ack policy must be explicit")
	f.add(have.MaxDeliver > 0, "its max deliver must be -1, or a request can be stranded with no completion record")
	f.add(have.MaxAckPending > 0, "its max ack pending must be -1, or waiting retries hold up the queue")
	f.add(len(have.BackOff) > 0, "it must have no backoff, which replaces the ack wait")
	f.add(have.HeadersOnly, "it must deliver whole messages")
	f.add(have.MaxRequestBatch > 0 || have.MaxRequestExpires > 0 || len(have.PriorityGroups) > 0, "it must not limit or group pulls")
	filters := have.FilterSubjects
	if have.FilterSubject != "" {
		filters = []string{have.FilterSubject}
	}
	f.add(len(filters) > 0 && !covers(filters, subject), "its filter must include "+subject)
	return f
}

// covers reports whether one of the patterns matches all that subject does.
func covers(patterns []string, subject string) bool {
	tokens := strings.Split(subject, ".")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		parts := strings.Split(pattern, ".")
		for i, part := range parts[:min(len(parts), len(tokens))] {
			if part == ">" {
				return true
			}
			if part != "*" && part != tokens[i] {
				return false
			}
		}
		return len(parts) == len(tokens)
	})
}
