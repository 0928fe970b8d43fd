package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/export"
	"github.com/mapstage/mapstage/planner/printable"
)

type exportCmd struct {
	File   string `arg:"" placeholder:"FILE" help:"A saved map. - is stdin."`
	Format string `enum:"csv,sitemap,tree" default:"csv" help:"csv, sitemap or tree."`
	Out    string `placeholder:"DIR" help:"Write the sitemap to this directory, split under an index if it is large."`
	Origin string `placeholder:"ORIGIN" help:"The origin that the sitemap covers. Default: the map's own."`
}

func (*exportCmd) Help() string {
	return `Example:

  mapstage export map.json --format csv > map.csv
  mapstage export map.json --format sitemap --out public`
}

func (c *exportCmd) Run(con *console) error {
	if c.Format != "sitemap" && (c.Out != "" || c.Origin != "") {
		return usagef("--out and --origin go with --format sitemap only; %s is written to stdout", c.Format)
	}
	saved, err := readMap(con, c.File)
	if err != nil {
		return err
	}
	switch c.Format {
	case "csv":
		err = export.CSV(con.stdout, saved)
	case "tree":
		err = export.Tree(con.stdout, saved)
	default:
		err = c.sitemap(con, saved)
	}
	if err != nil {
		return err
	}
	noteOmissions(con, saved)
	return nil
}

func noteOmissions(con *console, saved *planner.Map) {
	malformed := saved.Len()
	for range saved.URLs() {
		malformed--
	}
	if malformed > 0 {
		con.notef("Left out %s with no well-formed URL, which mapstage plan shows as malformed.", printable.Count(malformed, "row"))
	}
	switch {
	case saved.Summary.Coverage == discovery.Partial:
		con.notef("The map is partial, so this export may lack pages of the site.")
	case saved.Summary.Request.Filtered():
		con.notef("The map is filtered, so this export may lack pages of the site.")
	case !saved.Whole():
		con.notef("The map does not say whether it is complete, so this export may lack pages of the site.")
	}
}

func (c *exportCmd) sitemap(con *console, saved *planner.Map) error {
	sitemap, err := export.NewSitemap(saved, c.Origin)
	if err != nil {
		return err
	}
	switch {
	case c.Out != "" && sitemap.Listed == 0:
		err = fmt.Errorf("no URL of the map belongs in a sitemap, and a sitemap needs one, so %s is left as it is", c.Out)
	case c.Out != "":
		err = writeSitemap(c.Out, sitemap)
	case len(sitemap.Files) > 1:
		err = fmt.Errorf("%d URLs do not fit one sitemap, which holds at most 50,000 URLs and 50 MB: give --out DIR to split it", sitemap.Listed)
	default:
		_, err = con.stdout.Write(sitemap.Files[0].Data)
	}
	if err != nil {
		return err
	}
	con.notef("The sitemap lists %s. Left out: %s.", printable.Count(sitemap.Listed, "URL"), cmp.Or(tally(sitemap.LeftOut), "none"))
	if sitemap.Listed == 0 {
		con.notef("Do not publish it: the protocol asks for one URL at least.")
	} else if saved.Format != planner.FormatJSON {
		con.notef("Only a map saved with --format json shows every broken, redirecting or noindex URL, so some may be in it.")
	}
	return nil
}

// writeSitemap writes the index last, so that it never names a missing part.
func writeSitemap(dir string, sitemap *export.Sitemap) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range sitemap.Files {
		if err := os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
