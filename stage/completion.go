package stage

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

const (
	maxListEntries = 1000
	maxMessageText = 2000
)

// Encode gives the record's JSON in at most size bytes, which must be 12 KiB
// or more. It shortens the record's long lists, and notes that in Omitted.
func (c *Completion) Encode(size int) ([]byte, error) {
	if c.Error != nil && len(c.Error.Message) > maxMessageText {
		short := *c.Error
		short.Message = strings.ToValidUTF8(short.Message[:maxMessageText/2], "") + "…"
		c.Error = &short
	}
	for entries := maxListEntries; ; entries /= 4 {
		c.Sitemaps = shorten(c, "sitemaps", c.Sitemaps, entries)
		c.Removed = shorten(c, "removed", c.Removed, entries)
		c.Unconfirmed = shorten(c, "unconfirmed", c.Unconfirmed, entries)
		c.Gaps = slices.Clone(c.Gaps)
		for i, gap := range c.Gaps {
			c.Gaps[i].Examples = gap.Examples[:min(len(gap.Examples), entries)]
		}
		if data, err := joblog.Encode(c); err != nil || len(data) <= size {
			return data, err
		}
		if entries == 0 {
			break
		}
	}
	// Only a huge request on a broker with tiny messages gets here.
	c.Request, c.Notes = discovery.Request{}, nil
	for i := range c.Gaps {
		c.Gaps[i].Message = ""
	}
	return joblog.Encode(c)
}

func shorten[T any](c *Completion, name string, list []T, entries int) []T {
	if len(list) <= entries {
		return list
	}
	if c.Omitted == nil {
		c.Omitted = map[string]int{}
	}
	c.Omitted[name] += len(list) - entries
	return list[:entries]
}

func decodeCompletion(id string, data []byte) (*Completion, error) {
	record := new(Completion)
	if err := json.Unmarshal(data, record); err != nil {
		return nil, fmt.Errorf("job %s: unreadable completion record: %w", id, err)
	}
	return record, nil
}

// end appends a completion record to a log.
func end(ctx context.Context, log *joblog.Log, record *Completion) error {
	record.ID = log.ID
	record.Batches, record.PlanBatches, record.RemovedBatches = log.Tail.URLs.Batches, log.Tail.Plan.Batches, log.Tail.Removed.Batches
	data, err := record.Encode(log.MaxBody())
	if err != nil {
		return err
	}
	return log.End(ctx, log.Tail.Head, string(record.Status), data)
}
