package httpapi

import (
	"cmp"
	"net/http"
	"time"

	"github.com/mapstage/mapstage/discovery"
)

const mapPath = "/v1/map"

// A map made while its client waits is bounded. Larger ones are for the queue.
const (
	defaultLimit, maxLimit = 500, 100_000
	defaultTimeout         = 30_000 // milliseconds
)

// mapSite maps in this process, and publishes nothing.
func (d *door) mapSite(w http.ResponseWriter, r *http.Request) error {
	request, err := readRequest(w, r)
	if err != nil {
		return err
	}
	if request, err = quickRequest(request); err != nil {
		return err
	}
	// The slot is held until the answer is written, since it also bounds memory.
	select {
	case d.mapSlots <- struct{}{}:
		defer func() { <-d.mapSlots }()
	default:
		return refuse(codeBusy, "this worker is running its %d maps already: try again shortly, or queue it with POST /v1/jobs", cap(d.mapSlots))
	}

	// The time allowed for writing starts once there is something to write.
	connection := http.NewResponseController(w)
	if err := connection.SetWriteDeadline(time.Time{}); err != nil {
		return err
	}
	state, err := d.runMap(r, request)
	_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout)) // if it fails, so does the write
	if err != nil {
		return err
	}
	summary := state.Summary()
	d.Log.Info("mapped over HTTP", "origin", summary.Origin, "status", statusOf(summary.Error), "urls", summary.Total, "coverage", summary.Coverage)
	beginJSON(w, statusOf(summary.Error))
	_ = state.WriteJSON(w) // it fails when the client has left
	return nil
}

// runMap stops when the client leaves or the worker shuts down.
func (d *door) runMap(r *http.Request, request discovery.Request) (*discovery.State, error) {
	gauges := d.Metrics.StartJob()
	defer gauges.Stop()
	state, err := d.Mapper.Run(r.Context(), request, discovery.Options{
		OnProgress: func(progress discovery.Progress) { gauges.SetFrontier(progress.Frontier) },
	})
	if err != nil && r.Context().Err() != nil {
		return nil, refuse(codeUnavailable, "the worker is shutting down: send the request again")
	}
	return state, err
}

// quickRequest fills in this route's defaults, and refuses what would make a job's answer differ.
func quickRequest(request discovery.Request) (discovery.Request, error) {
	request.Limit = cmp.Or(request.Limit, new(defaultLimit))
	request.Timeout = cmp.Or(request.Timeout, new(defaultTimeout))
	request, err := request.Normalize()
	switch {
	case err != nil:
		return request, err
	case *request.Limit > maxLimit:
		return request, refuse(discovery.CodeInvalidRequest, "limit is at most %d here: queue a larger map with POST /v1/jobs", maxLimit)
	case len(request.Policy) > 0:
		return request, onlyForJobs("policy")
	case request.Previous != "":
		return request, onlyForJobs("previous")
	}
	request.Retries = new(0) // the result holds the request as it ran
	return request, nil
}

func onlyForJobs(field string) error {
	return refuse(discovery.CodeInvalidRequest, "%s works only for a job: leave it out, or use POST /v1/jobs", field)
}
