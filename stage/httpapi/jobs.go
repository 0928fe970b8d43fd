package httpapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
)

// brokerTimeout is how long a job route waits for NATS.
const brokerTimeout = 15 * time.Second

var jobErrors = map[error]discovery.ErrorCode{
	stage.ErrNotFound:  codeNotFound,
	stage.ErrExpired:   codeExpired,
	stage.ErrIDInUse:   codeIDInUse,
	stage.ErrBadCursor: discovery.CodeInvalidRequest,
}

// onBroker bounds a handler's time, and gives the stage's errors their codes.
func onBroker(serve handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		ctx, cancel := context.WithTimeout(r.Context(), brokerTimeout)
		defer cancel()
		err := serve(w, r.WithContext(ctx))
		if _, coded := errors.AsType[*discovery.Error](err); coded || err == nil {
			return err
		}
		for known, code := range jobErrors {
			if errors.Is(err, known) {
				return refuse(code, "%v", err)
			}
		}
		return refuse(codeUnavailable, "the queue is not available: %v", err)
	}
}

func (d *door) submit(w http.ResponseWriter, r *http.Request) error {
	request, err := readRequest(w, r)
	if err != nil {
		return err
	}
	receipt, err := d.Jobs.Submit(r.Context(), request)
	if err != nil {
		return err
	}
	status, statusURL := http.StatusAccepted, "/v1/jobs/"+receipt.ID
	if receipt.Duplicate {
		status = http.StatusOK
	}
	w.Header().Set("Location", statusURL)
	writeJSON(w, status, struct {
		outcome
		ID        string `json:"id"`
		StatusURL string `json:"statusUrl"`
		Duplicate bool   `json:"duplicate"`
	}{outcome{OK: true}, receipt.ID, statusURL, receipt.Duplicate})
	return nil
}

func (d *door) status(w http.ResponseWriter, r *http.Request) error {
	job, err := d.Jobs.Job(r.Context(), r.PathValue("id"))
	switch {
	case err != nil:
		return err
	case job.Completion != nil:
		writeJSON(w, http.StatusOK, job.Completion)
	default:
		writeJSON(w, http.StatusOK, struct {
			outcome
			*stage.Job
		}{outcome{OK: true}, job})
	}
	return nil
}

func (d *door) urls(w http.ResponseWriter, r *http.Request) error {
	page, err := d.Jobs.URLs(r.Context(), r.PathValue("id"), r.URL.Query().Get("cursor"))
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, struct {
		outcome
		*stage.Page
	}{outcome{OK: true}, page})
	return nil
}

// cancel answers with the completion record, which for a job that had already ended is its own.
func (d *door) cancel(w http.ResponseWriter, r *http.Request) error {
	completion, err := d.Jobs.Cancel(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, completion)
	return nil
}
