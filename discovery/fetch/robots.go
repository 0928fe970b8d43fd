package fetch

import (
	"bytes"
	"context"
	"io"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// maxRobotsRedirects is twice what RFC 9309 asks for.
const maxRobotsRedirects = 10

// Robots reads an origin's robots.txt as RFC 9309 says, following redirects to
// any host. It returns at most limit bytes; cut says that there was more, and
// the incomplete last line is then dropped.
//
// A 4xx other than 429, or a redirect that leads nowhere, gives an empty body,
// which allows everything. A 5xx or 429 gives a [*StatusError].
func (s *Session) Robots(ctx context.Context, origin string, limit int) (body []byte, cut bool, err error) {
	read := func(_ Response, file io.Reader) (err error) {
		body, err = io.ReadAll(io.LimitReader(file, int64(limit)+1))
		return err
	}
	url := origin + "/robots.txt"
	for range maxRobotsRedirects + 1 {
		resp, err := s.Get(ctx, Request{URL: url}, read)
		switch {
		case RetryableStatus(resp.Status) && ctx.Err() == nil:
			return nil, false, &StatusError{resp.Status}
		case err != nil:
			return nil, false, err
		case resp.Status/100 == 2 && len(body) > limit:
			return body[:bytes.LastIndexAny(body[:limit], "\r\n")+1], true, nil
		case resp.Status/100 == 2:
			return body, false, nil
		}
		if url = weburl.Redirect(url, resp.Header.Get("Location")); resp.Status/100 != 3 || url == "" {
			break
		}
	}
	return nil, false, nil
}
