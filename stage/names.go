package stage

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// Names says where in NATS a stage lives. The zero value gives the defaults.
type Names struct {
	// Prefix begins every subject. Default: map.
	Prefix string
	// Requests is the stream of waiting requests. Default: MAP_REQUESTS.
	Requests string
	// Results is the stream of all that jobs publish. Default: MAP_RESULTS.
	Results string
}

var validStream = regexp.MustCompile(`^[\w-]+$`)

// Validate reports a name that NATS cannot use.
func (n Names) Validate() error {
	for word := range strings.SplitSeq(n.prefix(), ".") {
		if !validStream.MatchString(word) {
			return fmt.Errorf("subject prefix %q: use words of letters, digits, _ and -, with dots between them", n.Prefix)
		}
	}
	for _, name := range []string{n.RequestStream(), n.ResultStream()} {
		if !validStream.MatchString(name) {
			return fmt.Errorf("stream name %q: use letters, digits, _ and -", name)
		}
	}
	if n.RequestStream() == n.ResultStream() {
		return fmt.Errorf("requests and results need a stream each, but both are named %s", n.ResultStream())
	}
	return nil
}

// RequestStream is the name of the stream of requests.
func (n Names) RequestStream() string { return cmp.Or(n.Requests, "MAP_REQUESTS") }

// ResultStream is the name of the stream of results.
func (n Names) ResultStream() string { return cmp.Or(n.Results, "MAP_RESULTS") }

// Consumer is the name of the workers' durable consumer on the stream of requests.
func (Names) Consumer() string { return "mapstage" }

// Bucket is the name of the key-value bucket in which workers share each host's rate.
func (n Names) Bucket() string { return n.RequestStream() + "_HOSTS" }

// RequestSubject is where requests are published.
func (n Names) RequestSubject() string { return n.prefix() + ".request" }

// URLs is the subject of a job's discovered URLs. Here and below, the id "*" stands for every job.
func (n Names) URLs(id string) string { return joblog.URLs.Subject(n.prefix(), id) }

// Plan is the subject of the URLs that a job's policy selected.
func (n Names) Plan(id string) string { return joblog.Plan.Subject(n.prefix(), id) }

// Removed is the subject of the URLs that a site has lost since the previous job.
func (n Names) Removed(id string) string { return joblog.Removed.Subject(n.prefix(), id) }

// Done is the subject of a job's completion record.
func (n Names) Done(id string) string { return joblog.Done.Subject(n.prefix(), id) }

// State is the subject that is private to workers.
func (n Names) State(id string) string { return joblog.Events.Subject(n.prefix(), id) }

func (n Names) prefix() string { return cmp.Or(n.Prefix, "map") }
