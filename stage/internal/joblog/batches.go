package joblog

import (
	"context"
	"fmt"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/mapstage/mapstage/discovery"
)

// DefaultBatchSize is the most records in a batch unless the operator says otherwise.
const DefaultBatchSize = 1000

// Batcher turns a job's URL records into the batches of one subject.
type Batcher struct {
	Log  *Log
	Kind Kind
	// Size is the most records in a batch.
	Size    int
	Meta    []byte
	Planned bool
	// Stored, if set, is told of the records in each batch that was stored.
	Stored func([]discovery.Record)

	buffer []byte
}

// Append stores records in as few batches as their number and size allow.
func (b *Batcher) Append(ctx context.Context, records []discovery.Record) error {
	for len(records) > 0 {
		head := b.Log.Next(b.Kind)
		count := head.Count(b.Kind)
		count.Batches++
		taken := b.encode(count.Batches, records[:min(len(records), b.Size)])
		count.Records += taken
		head.Claims = 0
		if err := b.Log.Append(ctx, head, b.buffer); err != nil {
			return err
		}
		if b.Stored != nil {
			b.Stored(records[:taken])
		}
		records = records[taken:]
	}
	return nil
}

// AppendURLs stores records that are only an address, but for those that the log has already.
func (b *Batcher) AppendURLs(ctx context.Context, urls []string) error {
	urls = urls[min(b.Log.Tail.Count(b.Kind).Records, len(urls)):]
	records := make([]discovery.Record, len(urls))
	for i, url := range urls {
		records[i].URL = url
	}
	return b.Append(ctx, records)
}

// encode fills the buffer with a batch of as many records as fit a message, and returns their number.
func (b *Batcher) encode(number int, records []discovery.Record) int {
	out := fmt.Appendf(b.buffer[:0], `{"version":%d,"id":%q,"batch":%d,"observedAt":%q,`,
		discovery.Version, b.Log.ID, number, time.Now().UTC().Truncate(time.Millisecond).Format(time.RFC3339Nano))
	if len(b.Meta) > 0 {
		out = fmt.Appendf(out, `"meta":%s,`, b.Meta)
	}
	out = fmt.Appendf(out, `"planned":%t,"urls":[`, b.Planned)
	limit, taken := b.Log.MaxBody()-len("]}"), 0
	for ; taken < len(records); taken++ {
		record, start := &records[taken], len(out)
		if out = appendRecord(out, record); len(out) > limit {
			if out = out[:start]; taken > 0 {
				break
			}
			// Where messages are this small, a long URL has to go without its details.
			out = appendRecord(out, &discovery.Record{URL: record.URL, Source: record.Source, Depth: record.Depth, Disallowed: record.Disallowed})
		}
		out = append(out, ',')
	}
	out = append(out[:len(out)-len(",")], "]}"...)
	b.buffer = out
	return taken
}

func appendRecord(out []byte, record *discovery.Record) []byte {
	if record.Source == "" {
		return append(json.AppendEscape(append(out, `{"url":`...), record.URL, 0), '}')
	}
	return record.AppendJSON(out)
}
