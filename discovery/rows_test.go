package discovery_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mapstage/mapstage/discovery"
)

func TestWrittenJSONIsTheResult(t *testing.T) {
	for _, size := range []int{0, 1, 20_000} {
		urls := make([]string, size)
		for i := range urls {
			urls[i] = fmt.Sprint("/in/", i)
		}
		s := serve(t, routes{"/": html(strings.Repeat("<a href=/in/0>\"\x1b\xff</a>", min(size, 1))), "/sitemap.xml": urlset(urls...)})
		state, err := s.mapper(t).Run(t.Context(), discovery.Request{URL: home, PathPrefix: "/in/", MaxDepth: new(1)}, discovery.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var written bytes.Buffer
		var got discovery.Result
		if err := state.WriteJSON(&written); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(written.Bytes(), &got); err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(written.Bytes(), []byte("null")) || !reflect.DeepEqual(&got, state.Result()) || len(got.URLs) != size || !slices.IsSorted(urlsOf(&got)) {
			t.Errorf("with %d URLs, wrote %.1000s", size, &written)
		}
	}
}
