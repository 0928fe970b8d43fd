package worker

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/stage"
	"github.com/mapstage/mapstage/stage/internal/joblog"
)

// previous reads the map of the earlier job that the request names. If there
// is none to build on, the map is a fresh one, and the note says why.
func (j *job) previous(ctx context.Context) (earlier *discovery.State, notes []string, err error) {
	id := j.request.Previous
	if id == "" {
		return nil, nil, nil
	}
	fresh := func(why string) (*discovery.State, []string, error) {
		return nil, []string{fmt.Sprintf("This is a fresh map: the previous job %s %s.", id, why)}, nil
	}
	log, err := j.store.Open(ctx, id)
	switch {
	case err != nil:
		return nil, nil, err
	case log.Empty():
		return fresh("has expired, or never ran")
	case log.Tail.Status != string(stage.StatusCompleted):
		return fresh("did not complete")
	case log.Tail.Chunks == 0:
		return fresh("was a submitted plan, not a map")
	}
	folded, err := log.Fold(ctx)
	switch {
	case joblog.Damage(err) != nil:
		return fresh("has expired")
	case err != nil:
		return nil, nil, err
	case !samePolicy(folded.Request.Policy, j.request.Policy):
		return fresh("had another policy")
	}
	return folded.State, nil, nil
}

// samePolicy reports whether what one policy sent on, the other would have too.
func samePolicy(a, b json.RawMessage) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	first, errFirst := planner.ParsePolicy(a)
	second, errSecond := planner.ParsePolicy(b)
	return errFirst == nil && errSecond == nil && first.SameButOnlyChanged(second)
}
