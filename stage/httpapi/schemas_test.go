package httpapi_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mapstage/mapstage/docs/schemas"
	"github.com/mapstage/mapstage/stage"
)

// strictFiles loads the published files. They allow unknown fields, for the
// sake of later versions; here a field that they lack must fail.
type strictFiles struct{}

func (strictFiles) Load(url string) (any, error) {
	data, err := schemas.Files.ReadFile(path.Base(url))
	if err != nil {
		return nil, err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	closeObjects(document)
	return document, err
}

func closeObjects(node any) {
	object, _ := node.(map[string]any)
	for name, child := range object {
		closeObjects(child)
		if name == "summary" { // the result and the completion record add to it
			if summary, ok := child.(map[string]any); ok {
				delete(summary, "unevaluatedProperties")
			}
		}
	}
	if object["properties"] != nil {
		object["unevaluatedProperties"] = false
	}
}

var (
	compilerMu sync.Mutex
	compiler   = jsonschema.NewCompiler()
	openAPI    = sync.OnceValues(func() (any, error) { return strictFiles{}.Load("openapi.json") })
)

func init() {
	compiler.UseLoader(strictFiles{})
	compiler.AssertFormat()
}

func validate(location string, data []byte) error {
	compilerMu.Lock()
	defer compilerMu.Unlock()
	schema, err := compiler.Compile("file:///" + location)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// lookUp follows a JSON pointer into the OpenAPI file. It gives nil for what is not there.
func lookUp(pointer string) any {
	node, _ := openAPI()
	for _, step := range strings.Split(pointer, "/")[1:] {
		object, _ := node.(map[string]any)
		node = object[strings.ReplaceAll(step, "~1", "/")]
	}
	return node
}

// checkAnswer holds an answer's status, type and body to the OpenAPI file.
func checkAnswer(request *http.Request, response *http.Response, body []byte) error {
	steps := strings.Split(request.URL.Path, "/")
	if len(steps) > 3 && steps[2] == "jobs" {
		steps[3] = "{id}"
	}
	operation := "#/paths/" + strings.Join(steps, "~1") + "/" + strings.ToLower(request.Method)
	pointer := operation + "/responses/" + strconv.Itoa(response.StatusCode)
	if lookUp(operation) == nil {
		pointer = "#/components/responses/Error"
	}
	for lookUp(pointer+"/$ref") != nil {
		pointer = lookUp(pointer + "/$ref").(string)
	}
	mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	pointer += "/content/" + strings.ReplaceAll(mediaType, "/", "~1") + "/schema"
	switch {
	case lookUp(pointer) == nil:
		return errors.New("the OpenAPI file lacks " + pointer)
	case mediaType != "application/json":
		return nil
	}
	return validate("openapi.json"+pointer, body)
}

func TestTheFilesAreServed(t *testing.T) {
	d := startDoor(t, options{})
	files, _ := schemas.Files.ReadDir(".")
	for _, file := range files {
		want, _ := schemas.Files.ReadFile(file.Name())
		if _, got := d.send(d.request("GET", "/v1/"+file.Name(), "")); !bytes.Equal(got, want) {
			t.Errorf("/v1/%s gives %.100s", file.Name(), got)
		}
	}
}

func TestRealMessagesFitTheirSchemas(t *testing.T) {
	d := startDoor(t, options{})
	d.startWorker()
	site := newSite(t, map[string]string{
		"/robots.txt":  "User-agent: *\nDisallow: /private\nSitemap: SITE/sitemap.xml\n",
		"/sitemap.xml": "<urlset><url><loc>SITE/a</loc><lastmod>2026-12-01</lastmod><priority>0.5</priority></url></urlset>",
		"/":            `<title>Home</title><a href=/a>A</a> <a href=/private>P</a> <a href=/old>Old</a> <a href=//other.test>O</a>`,
		"/a":           "<title>A</title>",
	})
	run := func(id, request string) {
		_, err := d.js.Publish(t.Context(), "map.request", []byte(request))
		d.check(err)
		_, err = d.jobs.Wait(t.Context(), id)
		d.check(err)
	}
	run("first", fmt.Sprintf(`{"url": %q, "id": "first", "meta": {"team": 7}, "policy": {"maxUrls": 1}}`, site.URL))
	site.set("/", "<title>Home</title><a href=/a>A</a>")
	run("again", fmt.Sprintf(`{"url": %q, "id": "again", "previous": "first", "policy": {"maxUrls": 1}}`, site.URL))
	run("partial", fmt.Sprintf(`{"url": %q, "id": "partial", "limit": 1, "previous": "absent"}`, site.URL))
	run("failed", fmt.Sprintf(`{"url": "%s/status/404", "id": "failed", "useSitemap": false}`, site.URL))
	run("rejected", `{"url": "example.test", "id": "rejected", "meta": [], "depth": 1}`)
	run("badPolicy", `{"url": "example.test", "id": "badPolicy", "policy": {"most": 1}}`)
	_, err := d.jobs.SubmitPlan(t.Context(), stage.Plan{URLs: []string{site.URL + "/a"}})
	d.check(err)

	results, err := d.js.Stream(t.Context(), "MAP_RESULTS")
	d.check(err)
	for kind, schema := range map[string]string{"urls": "batch", "plan": "batch", "removed": "batch", "done": "completion"} {
		for next := uint64(1); ; {
			msg, err := results.GetMsg(t.Context(), next, jetstream.WithGetMsgSubject("map."+kind+".*"))
			if errors.Is(err, jetstream.ErrMsgNotFound) && next > 1 {
				break
			} else if err != nil {
				t.Fatalf("reading map.%s: %v", kind, err)
			}
			if err := validate(schema+".schema.json", msg.Data); err != nil {
				t.Errorf("%s: %v\n%s", msg.Subject, err, msg.Data)
			}
			next = msg.Sequence + 1
		}
	}
}

func TestTheRequestSchemaAgreesWithTheWorker(t *testing.T) {
	d := startDoor(t, options{})
	for fields, valid := range map[string]bool{
		`"maxDepth": 0, "useSitemap": false, "useLinks": true, "limit": 1, "maxPages": 0, "timeout": 1, "retries": 10`: true,
		`"includeSubdomains": true, "pathPrefix": "/a", "exclude": ["*?*"], "include": ["/a*"], "search": "a"`:         true,
		`"id": "a_B-1", "ignoreParams": ["utm_*"], "cutTraps": false, "previous": "b", "meta": [1, {}]`:                true,
		`"policy": {"origin": "https://example.test", "pathPrefix": "/a/", "maxUrls": 1, "query": "allow"}`:            true,

		`"limit": 0`: false, `"maxDepth": -1`: false, `"timeout": "30s"`: false, `"retries": 11`: false, `"id": "a.b"`: false,
		`"depth": 1`: false, `"include": "/a"`: false, `"policy": {"maxUrls": 0}`: false, `"policy": {"query": "drop"}`: false,
	} {
		request := `{"url": "example.test", ` + fields + `}`
		if err := validate("request.schema.json", []byte(request)); (err == nil) != valid {
			t.Errorf("the schema says of %s: %v", request, err)
		}
		if got := d.call("POST", "/v1/jobs", request); got.OK != valid {
			t.Errorf("the worker says of %s: %v", request, got.Error)
		}
	}
}
