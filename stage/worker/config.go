package worker

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
	"github.com/mapstage/mapstage/stage/metrics"
)

// Config holds a worker's settings. Only Mapper is required.
type Config struct {
	Names stage.Names
	// Mapper runs the maps.
	Mapper *discovery.Mapper
	// Slots is the most jobs at once. Default: 128.
	Slots int
	// BatchSize is the most URLs in a message. Default: 1000.
	BatchSize int
	// Policy is for requests that bring none. Default: none.
	Policy json.RawMessage
	// RetryDelays are the waits before a failed map's further tries; the last one repeats. Default: 1 and 10 minutes.
	RetryDelays []time.Duration
	// MemoryLimit is the bytes within which the worker stays by running fewer jobs.
	// Default: GOMEMLIMIT, which New sets from the process's cgroup if the environment has not.
	MemoryLimit int64

	// AckWait is how long a silent worker keeps its jobs. Like the next three, it
	// counts only if this worker is the one that creates the streams. Default: 30 seconds.
	AckWait time.Duration
	// Retention is how long results are kept. Default: 7 days.
	Retention time.Duration
	// MaxBytes is the size of the result stream. Default: no limit.
	MaxBytes int64
	// Replicas is the number of copies of each stream. Default: 1.
	Replicas int

	// Metrics may serve only one worker. Default: metrics that nobody reads.
	Metrics *metrics.Metrics
	// Logger gets a line when a job starts and one when it ends. Default: none.
	Logger *slog.Logger
}

func (c Config) withDefaults() (Config, error) {
	if c.Mapper == nil || c.Mapper.Client == nil {
		return c, errors.New("a worker needs a Mapper with a Client")
	}
	if c.Slots < 0 || c.BatchSize < 0 || c.AckWait < 0 || c.Retention < 0 || c.MaxBytes < 0 || c.Replicas < 0 {
		return c, errors.New("--slots, --batch-size, --ack-wait, --retention, --max-bytes and --replicas cannot be negative")
	}
	c.Slots = cmp.Or(c.Slots, 128)
	c.BatchSize = cmp.Or(c.BatchSize, joblog.DefaultBatchSize)
	c.AckWait = cmp.Or(c.AckWait, 30*time.Second)
	c.Retention = cmp.Or(c.Retention, 7*24*time.Hour)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	if len(c.RetryDelays) == 0 {
		c.RetryDelays = []time.Duration{time.Minute, 10 * time.Minute}
	}
	if c.Metrics == nil {
		c.Metrics = metrics.New("")
	}
	if c.MemoryLimit <= 0 {
		c.MemoryLimit, _ = memlimit.Set() // outside a cgroup it returns the limit that there was
	}
	if c.Policy != nil {
		policy, err := planner.ParsePolicy(c.Policy)
		if err != nil {
			return c, fmt.Errorf("--policy: %w", err)
		}
		if c.Policy, err = joblog.Encode(&policy); err != nil {
			return c, err
		}
	}
	return c, c.Names.Validate()
}
