package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/mapstage/mapstage/planner"
)

type planCmd struct {
	File       string `arg:"" placeholder:"FILE" help:"A saved map, or an envelope with request, response and policy. - is stdin."`
	Policy     string `placeholder:"FILE" help:"A policy as JSON, in place of any that the map has."`
	Origin     string `placeholder:"ORIGIN" help:"Select only this exact origin. Default: the map's own."`
	PathPrefix string `placeholder:"/PATH/" help:"Select only paths that start with this."`
	MaxURLs    *int   `name:"max-urls" placeholder:"N" help:"Select at most this many URLs, and defer the rest."`
	Format     string `enum:"json,text,crawl" default:"json" help:"json: the report. text: the selected URLs. crawl: a bounded crawl request."`
}

func (*planCmd) Help() string {
	return `--origin, --path-prefix and --max-urls each override that field of the policy.

Example:

  mapstage plan map.json --path-prefix /docs/ --max-urls 100 > plan.json`
}

func (c *planCmd) Run(con *console) error {
	if c.File == "-" && c.Policy == "-" {
		return usagef("the map and the policy cannot both come from stdin")
	}
	saved, err := readMap(con, c.File)
	if err != nil {
		return err
	}
	policy, err := c.policy(con, saved)
	if err != nil {
		return err
	}
	report, err := planner.Plan(saved, policy)
	if err != nil {
		return err
	}
	if err := c.print(con, report); err != nil {
		return err
	}
	con.notef("Rows: %s. Coverage: %s.", cmp.Or(tally(report.Counts), "none"), report.Coverage)
	return nil
}

func (c *planCmd) policy(con *console, saved *planner.Map) (policy planner.Policy, err error) {
	if c.Policy != "" {
		policy, err = readFile(con, c.Policy, planner.ReadPolicy)
	} else if saved.Policy != nil {
		policy, err = planner.ParsePolicy(saved.Policy)
	}
	policy.Origin = cmp.Or(c.Origin, policy.Origin)
	policy.PathPrefix = cmp.Or(c.PathPrefix, policy.PathPrefix)
	policy.MaxURLs = cmp.Or(c.MaxURLs, policy.MaxURLs)
	return policy, err
}

func (c *planCmd) print(con *console, report *planner.Report) error {
	switch c.Format {
	case "text":
		out := bufio.NewWriter(con.stdout)
		for _, url := range report.Selected {
			fmt.Fprintln(out, url)
		}
		return out.Flush()
	case "crawl":
		request := report.CrawlRequest()
		if request == nil {
			con.notef("Nothing is selected, so there is no crawl request.")
			return nil
		}
		out := json.NewEncoder(con.stdout)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		return out.Encode(request)
	}
	return report.WriteJSON(con.stdout)
}
