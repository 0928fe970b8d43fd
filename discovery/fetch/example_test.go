package fetch_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/mapstage/mapstage/discovery/fetch"
)

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, "Hello,", r.UserAgent())
	}))
	defer site.Close()

	client, err := fetch.New(fetch.Config{UserAgent: "example/1.0", Rate: 10})
	if err != nil {
		log.Print(err)
		return
	}
	defer client.Close()

	// Without TrustStart, this loopback address would be refused.
	start := site.URL + "/"
	session := client.NewSession(fetch.SessionConfig{StartURL: start, TrustStart: true})
	defer session.Close()

	resp, err := session.Get(context.Background(), fetch.Request{URL: start}, func(_ fetch.Response, body io.Reader) error {
		_, err := io.Copy(os.Stdout, body)
		return err
	})
	fmt.Println(resp.Status, err)
	// Output:
	// Hello, example/1.0
	// 200 <nil>
}
