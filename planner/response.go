package planner

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner/internal/document"
)

// mapFrom reads a mapper's response, bare or in an envelope, and checks it against itself.
func mapFrom(file *document.Object) (*Map, error) {
	response := cmp.Or(file.Children["response"], file)
	data := cmp.Or(response.Children["data"], response)
	for _, object := range []*document.Object{file, response, data} {
		if err := checkSuccess(object); err != nil {
			return nil, err
		}
	}
	if response.Lists["links"] == nil && data.Lists["links"] == nil { // another mapper's versions are its own
		if err := checkVersion(response); err != nil {
			return nil, err
		}
	}

	saved := &Map{Format: FormatOther}
	request := firstGiven(file.Members["request"], response.Members["request"])
	saved.Request = rawJSON(request)
	saved.Policy = rawJSON(firstGiven(file.Members["policy"], request.Member("policy")))
	if err := saved.readTotals(response, data); err != nil {
		return nil, err
	}
	if err := saved.readSummary(response, request); err != nil {
		return nil, err
	}
	if err := saved.findRows(response, data); err != nil {
		return nil, err
	}
	if err := saved.checkTotals(request.Member("limit")); err != nil {
		return nil, err
	}
	return saved, nil
}

func checkSuccess(object *document.Object) error {
	for _, name := range []string{"ok", "success"} {
		success, err := boolean(name, object.Members[name])
		if err != nil {
			return err
		}
		if success != nil && !*success {
			return fmt.Errorf("the response is an error (%s is false), not a map: %s", name, cmp.Or(errorText(object), "it gives no cause"))
		}
	}
	return nil
}

// errorText returns the cause that an error body gives, or "".
func errorText(object *document.Object) string {
	cause := firstGiven(object.Members["error"], object.Members["message"], object.Members["errors"], object.Members["detail"])
	message := cause.Member("message")
	text := firstGiven(message, cause).Display()
	if code := cause.Member("code"); code.Given() && message.Given() {
		text = code.Display() + ": " + text
	}
	return fmt.Sprintf("%.500s", text)
}

func checkVersion(object *document.Object) error {
	if version, err := count("version", object.Members["version"]); err == nil && version != nil && *version > discovery.Version {
		return fmt.Errorf("the file has format version %d, and this mapstage reads up to version %d: use a newer mapstage", *version, discovery.Version)
	}
	return nil
}

func (m *Map) readTotals(response, data *document.Object) (err error) {
	if m.Total, err = count("total", firstGiven(response.Members["total"], data.Members["total"])); err != nil {
		return err
	}
	m.Truncated, err = boolean("truncated", firstGiven(response.Members["truncated"], data.Members["truncated"]))
	return err
}

func (m *Map) readSummary(response *document.Object, request document.Value) error {
	coverage := discovery.Coverage(response.Members["coverage"].Text())
	if coverage != discovery.Exhaustive && coverage != discovery.Partial {
		m.Summary.Origin = response.Members["origin"].Text()
		m.Summary.Request.URL = request.Member("url").Text()
		return nil
	}
	m.Format = FormatJSON
	response.Members["request"] = firstGiven(response.Members["request"], request)
	for _, name := range []string{"startedat", "finishedat"} {
		// No decision rests on these, so one that another program has respelled is just left out.
		if _, err := time.Parse(time.RFC3339, response.Members[name].Text()); err != nil {
			delete(response.Members, name)
		}
	}
	if err := response.Unmarshal(&m.Summary); err != nil {
		return fmt.Errorf("the file is not a result as mapstage writes it: %w", err)
	}
	if m.Summary.Truncated || len(m.Summary.Gaps) > 0 {
		m.Summary.Coverage = discovery.Partial
	}
	return nil
}

func (m *Map) findRows(response, data *document.Object) error {
	for _, rows := range [][]string{response.Lists["urls"], response.Lists["links"], data.Lists["links"], data.Lists["urls"]} {
		if rows != nil {
			m.inputs = rows
			return nil
		}
	}
	if m.Format == FormatJSON && m.Total != nil && *m.Total == 0 {
		return nil // an empty map as jsonl is its completion record alone
	}
	if cause := errorText(response); cause != "" {
		return fmt.Errorf("the response is an error, not a map: %s", cause)
	}
	return errors.New("the file has no list of rows under urls, links or data.links")
}

func (m *Map) checkTotals(savedLimit document.Value) error {
	limit, err := count("request.limit", savedLimit)
	switch rows := m.Len(); {
	case err != nil:
		return err
	case m.Total != nil && *m.Total < rows:
		return fmt.Errorf("the response contradicts itself: total is %d, but it has %d rows", *m.Total, rows)
	case m.Total != nil && *m.Total > rows && m.Truncated != nil && !*m.Truncated:
		return fmt.Errorf("rows are missing: total is %d and truncated is false, but the response has %d rows", *m.Total, rows)
	case limit != nil && *limit > 0 && rows > *limit:
		return fmt.Errorf("the response does not belong to its request: it has %d rows, but request.limit is %d", rows, *limit)
	}
	return nil
}
