package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
	"github.com/mapstage/mapstage/stage/metrics"
)

// job is one delivery of a request, on its way through this worker.
type job struct {
	*Worker
	request joblog.Request
	log     *joblog.Log
	seat    *seat
	// claimed lets a later request with the same id be looked at.
	claimed func()
	// saving bounds the job's writes. It outlasts the work, so that progress is saved.
	saving context.Context
}

// run maps the site from where the log ends, and publishes all that follows from the map.
func (j *job) run(ctx context.Context) (verdict, error) {
	gauges := j.config.Metrics.StartJob()
	defer gauges.Stop()

	options := discovery.Options{Delivered: j.log.Tail.URLs.Records}
	if j.log.Tail.Chunks > 0 {
		folded, err := j.log.Fold(ctx)
		if cause := joblog.Damage(err); cause != nil {
			return j.fail(cause)
		} else if err != nil {
			return verdict{}, err
		}
		// An earlier worker may have had another default policy.
		j.request.Request = folded.Request
		if folded.State.Begun() {
			options.Resume = folded.State
		}
	}
	var err error
	if options.Previous, options.Notes, err = j.previous(ctx); err != nil {
		return verdict{}, err
	}

	ctx, abort := context.WithCancel(ctx)
	defer abort()
	recorder := j.record(abort)
	options.OnEvents, options.OnURLs = recorder.addEvents, recorder.addRecords
	options.OnProgress = func(progress discovery.Progress) {
		gauges.SetFrontier(progress.Frontier)
		recorder.setProgress(progress)
	}
	state, err := j.config.Mapper.Run(ctx, j.request.Request, options)
	if err := recorder.close(); err != nil {
		return verdict{}, err
	}
	if cause, ok := errors.AsType[*discovery.Error](err); ok {
		return j.fail(cause)
	} else if err != nil {
		return verdict{}, err
	}

	summary := state.Summary()
	if !summary.OK && summary.Error.Retryable && j.log.Tail.Retries < *j.request.Retries {
		return j.retry(summary.Error)
	}
	record := stage.NewCompletion(summary)
	if summary.OK {
		if err := j.publishOutcome(state, record); err != nil {
			return verdict{}, err
		}
	}
	return j.end(record)
}

// retry notes when the job is due again. The log counts the tries, since deliveries also count takeovers.
func (j *job) retry(cause *discovery.Error) (verdict, error) {
	head, delays := j.log.Next(joblog.Retry), j.config.RetryDelays
	delay := delays[min(head.Retries, len(delays)-1)]
	head.Retries++
	head.Due = time.Now().Add(delay).UTC()
	head.Claims, head.Listed, head.Fetched, head.Frontier = 0, 0, 0, 0
	if err := j.log.Append(j.saving, head, nil); err != nil {
		return verdict{}, err
	}
	j.config.Metrics.Retry()
	j.config.Logger.Warn("job will be retried", "id", j.log.ID, "host", j.host(), "in", delay, "code", cause.Code, "error", cause.Message)
	return later(delay), nil
}

// handOver marks the claim as given up freely, so that it does not count against the request.
func (j *job) handOver() verdict {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(j.saving), time.Second)
	defer cancel()
	head := j.log.Next(joblog.Handover)
	head.Claims = max(head.Claims-1, 0)
	_ = j.log.Append(ctx, head, nil) // without it, the next worker sees a takeover
	j.config.Logger.Info("job handed back", "id", j.log.ID, "host", j.host(), "listed", head.URLs.Records)
	return later(0)
}

// yield leaves a claimed job to the writer who has overtaken this worker.
func (j *job) yield(started time.Time) verdict {
	tail := j.log.Tail
	if tail.Kind == joblog.Cancel || tail.Status == string(stage.StatusCancelled) {
		j.logEnd(stage.NewCompletion(discovery.Summary{
			OK: true, StartedAt: started, FinishedAt: time.Now(), Total: tail.URLs.Records,
			Gaps: []discovery.Gap{{Reason: discovery.GapCancelled, Count: 1}},
		}))
	} else {
		j.config.Logger.Warn("job lost to another worker", "id", j.log.ID, "host", j.host())
	}
	switch {
	case tail.Kind == joblog.Done:
		return verdict{action: acknowledge}
	case tail.Kind == joblog.Cancel, j.log.Empty():
		// Nobody else holds the request. It comes back only if there is still something to do.
		return later(j.heartbeat())
	}
	return verdict{action: leaveAlone}
}

func (j *job) fail(cause *discovery.Error) (verdict, error) {
	record := stage.NewCompletion(discovery.Failure(j.request.Request, cause))
	if j.request.URL == "" {
		record.Request = discovery.Request{}
	}
	return j.end(record)
}

// end appends the job's one completion record.
func (j *job) end(record *stage.Completion) (verdict, error) {
	head := j.request.Stamp(j.log.Tail.Head)
	record.Batches, record.PlanBatches, record.RemovedBatches = head.URLs.Batches, head.Plan.Batches, head.Removed.Batches
	data, err := record.Encode(j.log.MaxBody())
	if err == nil {
		err = j.log.End(j.saving, head, string(record.Status), data)
	}
	if err == nil {
		j.config.Metrics.Ended(metrics.Outcome(record.Status), record.Summary)
		j.logEnd(record)
	}
	return verdict{action: acknowledge}, err
}

func (j *job) logEnd(record *stage.Completion) {
	gaps := make([]string, len(record.Gaps))
	for i, gap := range record.Gaps {
		gaps[i] = fmt.Sprintf("%s:%d", gap.Reason, gap.Count)
	}
	logger := j.config.Logger.With("id", j.log.ID, "host", j.host(), "status", record.Status)
	if record.Error != nil {
		logger = logger.With("code", record.Error.Code, "error", record.Error.Message)
	}
	logger.Info("job ended", "total", record.Total,
		"fetched", j.log.Tail.Fetched, "batches", j.log.Tail.URLs.Batches, "gaps", strings.Join(gaps, ","),
		"seconds", float64(record.FinishedAt.Sub(record.StartedAt).Milliseconds())/1000)
}

// host is empty for a request that could not be read.
func (j *job) host() string {
	if j.request.URL == "" {
		return ""
	}
	origin, _ := weburl.Split(j.request.URL)
	_, host, _ := strings.Cut(origin, "://")
	return host
}

func (j *job) batcher(kind joblog.Kind) *joblog.Batcher {
	return &joblog.Batcher{Log: j.log, Kind: kind, Size: j.config.BatchSize, Meta: j.request.Meta, Planned: j.request.Policy != nil}
}
