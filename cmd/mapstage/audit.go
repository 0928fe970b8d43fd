package main

import (
	"github.com/mapstage/mapstage/planner/audit"
)

type auditCmd struct {
	File   string `arg:"" placeholder:"FILE" help:"A map saved with --format json. - is stdin."`
	Format string `enum:"text,json,html" default:"text" help:"text, json, or html: one page that needs no other file."`
}

func (*auditCmd) Help() string {
	return `Example:

  mapstage map example.com --format json > map.json
  mapstage audit map.json --format html > audit.html`
}

func (c *auditCmd) Run(con *console) error {
	saved, err := readMap(con, c.File)
	if err != nil {
		return err
	}
	report, err := audit.New(saved)
	if err != nil {
		return err
	}
	switch c.Format {
	case "json":
		return report.WriteJSON(con.stdout)
	case "html":
		return report.WriteHTML(con.stdout)
	}
	return report.WriteText(con.stdout)
}
