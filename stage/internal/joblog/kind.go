package joblog

// Kind says what a message in a log is.
type Kind string

// The kinds that the stage keeps to itself, on the state subject.
const (
	// Queued says that the request waits in the queue. Its body is the request.
	Queued Kind = "queued"
	// Claim shuts out any earlier worker. Until the job has events, its body is the request as it will be run.
	Claim Kind = "claim"
	// Events holds the next piece of the map's events, compressed.
	Events Kind = "events"
	// Handover says that a worker gave the job back of its own accord.
	Handover Kind = "handover"
	// Retry says that the map failed, and is to be run afresh at a due time.
	Retry Kind = "retry"
	// Cancel shuts out the worker, so that a cancelled job's record can be worked out in peace.
	Cancel Kind = "cancel"
)

// The public kinds, each on the subject of its name.
const (
	URLs    Kind = "urls"
	Plan    Kind = "plan"
	Removed Kind = "removed"
	Done    Kind = "done"
)

// Subject is where a job's messages of this kind go.
func (k Kind) Subject(prefix, id string) string {
	switch k {
	case URLs, Plan, Removed, Done:
		return prefix + "." + string(k) + "." + id
	default:
		return prefix + ".state." + id
	}
}
