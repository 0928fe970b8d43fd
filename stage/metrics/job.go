package metrics

// Job is one running job's share of the gauges. It is not for concurrent use.
type Job struct {
	metrics  *Metrics
	frontier int
	stopped  bool
}

// StartJob counts a job as in progress until its Stop, which the caller should defer.
func (m *Metrics) StartJob() *Job {
	m.inProgress.Inc()
	return &Job{metrics: m}
}

// SetFrontier reports how many of the job's URLs wait to be fetched.
func (j *Job) SetFrontier(size int) {
	if j.stopped {
		return
	}
	j.metrics.frontier.Add(float64(size - j.frontier))
	j.frontier = size
}

// Stop takes the job out of the gauges, however it ended. Later calls do nothing.
func (j *Job) Stop() {
	if j.stopped {
		return
	}
	j.SetFrontier(0)
	j.metrics.inProgress.Dec()
	j.stopped = true
}
