package main

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/mapstage/mapstage/cmd/internal/sitelist"
	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/stage"
)

const maxListSize = 128 << 20

// submission is a request, with the place where it was given if there are several.
type submission struct {
	discovery.Request
	place string
}

func (s *submission) wrap(err error) error {
	if s.place == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.place, err)
}

// requests returns what was asked for, with the flags applied, once all of it is known to be valid.
func (c *submitCmd) requests(con *console) ([]submission, error) {
	all, err := c.gather(con)
	if err != nil {
		return nil, err
	}
	if c.Request.ID != nil && len(all) > 1 {
		return nil, fmt.Errorf("--id names one job, but there are %d requests", len(all))
	}
	override, err := c.Request.overrides(con)
	if err != nil {
		return nil, err
	}
	byID := map[string]*submission{}
	for i := range all {
		s := &all[i]
		override(&s.Request)
		if c.Wait && s.Retries == nil {
			s.Retries = new(0) // nobody wants to sit through eleven minutes of them
		}
		if s.Request, err = stage.Check(s.Request); err != nil {
			return nil, s.wrap(err)
		}
		if first := byID[s.ID]; first != nil && !reflect.DeepEqual(first.Request, s.Request) {
			return nil, s.wrap(fmt.Errorf("id %s is also that of another request, at %s", s.ID, first.place))
		}
		if s.ID != "" {
			byID[s.ID] = s
		}
	}
	return all, nil
}

func (c *submitCmd) gather(con *console) ([]submission, error) {
	if slices.Equal(c.URLs, []string{"-"}) && c.File == "" {
		c.URLs, c.File = nil, "-"
	}
	if len(c.URLs) == 0 && c.File == "" && c.Request.Request == "" {
		return nil, errors.New("nothing to submit: give a URL, --file FILE, --request FILE or --plan FILE")
	}
	if c.File != "" && (len(c.URLs) > 0 || c.Request.Request != "") {
		return nil, errors.New("--file cannot be used with a URL or --request; request flags apply to each of its lines")
	}
	if c.File != "" {
		return readList(con, c.File)
	}
	base, err := c.Request.read(con)
	if err != nil || len(c.URLs) == 0 {
		return []submission{{Request: base}}, err
	}
	all := make([]submission, len(c.URLs))
	for i, url := range c.URLs {
		switch url {
		case "-":
			return nil, errors.New("- reads all the sites from stdin, so it takes no other URL")
		case "true", "false":
			return nil, fmt.Errorf("%s is not a site: join it to its flag, as in --use-sitemap=%[1]s", url)
		}
		all[i].Request, all[i].URL = base, url
		if len(all) > 1 {
			all[i].place = fmt.Sprint("URL ", i+1)
		}
	}
	return all, nil
}

func readList(con *console, name string) ([]submission, error) {
	text, err := con.readText(name, maxListSize)
	if err != nil {
		return nil, fmt.Errorf("--file: %w", err)
	}
	entries, err := sitelist.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s lists no site", name)
	}
	all := make([]submission, len(entries))
	for i, entry := range entries {
		all[i].place = fmt.Sprintf("%s: line %d", name, entry.Line)
		if all[i].Request, err = discovery.ParseRequest([]byte(entry.Text)); err != nil {
			return nil, all[i].wrap(err)
		}
	}
	return all, nil
}
