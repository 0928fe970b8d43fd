package worker_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/fetch"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/worker"
)

// The file holds a job as a worker of format version 1 stored it, hand-over included. It must never be made anew.
func TestALogOfVersion1(t *testing.T) {
	var log []*jetstream.RawStreamMsg
	check(json.Unmarshal(must(os.ReadFile("../../testdata/v1/joblog.json")), &log))
	request := discovery.Request{URL: "http://v1.invalid/", ID: "v1", Policy: []byte(`{"pathPrefix":"/page/"}`), Meta: []byte(`{"team":"docs"}`)}

	for name, kept := range map[string]int{"ended": len(log), "half run": 5} {
		t.Run(name, func(t *testing.T) {
			r, s := newRig(t), newSite(t, 6)
			r.start(worker.Config{Mapper: newMapper(t, fetch.Config{ConnectTo: []string{":80:" + s.Listener.Addr().String()}})})
			r.restore(log[:kept])
			if !must(r.client.Submit(r.ctx, request)).Duplicate {
				t.Error("the stored request is not known again")
			}
			o := r.audit("v1", stage.StatusCompleted)
			if o.Total != 6 || len(o.plan) != 5 || o.Coverage != discovery.Exhaustive || s.served.Load() > 3 {
				t.Errorf("%d URLs and %d planned, %s, after %d pages were served", o.Total, len(o.plan), o.Coverage, s.served.Load())
			}

			again := request
			again.ID, again.Previous = "again", "v1"
			if next := r.audit(r.submit(again), stage.StatusCompleted); !slices.Equal(next.urls, o.urls) || next.Counts["selected"] != o.Counts["selected"] || s.notModified.Load() != 6 {
				t.Errorf("mapping again gave %v, with %d pages confirmed", next.urls, s.notModified.Load())
			}
		})
	}
}
