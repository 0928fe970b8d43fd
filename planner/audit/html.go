package audit

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/mapstage/mapstage/planner/internal/jsonout"
	"github.com/mapstage/mapstage/planner/internal/sitetree"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageJS string
)

// page is what the template shows. The findings and the tree follow it as
// JSON, of which the script shows a part at a time, so that a large site stays quick.
type page struct {
	*Report
	Policy, Host, Verdict, CoverageText string
	Style                               template.CSS
	InSitemap, Linked                   int
	Sections                            []section
	Chart                               []bar
}

// WriteHTML writes one page that needs no other file. Its content security
// policy forbids any request, and any script or style but its own.
func (r *Report) WriteHTML(w io.Writer) error {
	// Parsed here, so that other commands do not pay for it when they start.
	layout, err := template.New("page").Funcs(template.FuncMap{"comma": comma}).Parse(pageHTML)
	if err != nil {
		return err
	}
	// An HTML parser turns CRLF, which a checkout may have, into LF before the hash is checked.
	style, script := strings.ReplaceAll(pageCSS, "\r", ""), strings.ReplaceAll(pageJS, "\r", "")
	_, host, _ := strings.Cut(r.Origin, "://")
	out := bufio.NewWriterSize(w, 256<<10)
	err = layout.Execute(out, page{
		Report: r, Host: host, Verdict: r.verdict(), CoverageText: r.coverage(), Style: template.CSS(style),
		Policy:    fmt.Sprintf("default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; style-src %s; script-src %s", hashSource(style), hashSource(script)),
		InSitemap: r.inSitemap, Linked: r.Total - r.byClicks[noRoute], Sections: r.sections(), Chart: r.chart(),
	})
	if err != nil {
		return err
	}
	for _, section := range r.sections() {
		writeData(out, section.Key, func() { writeRows(out, section) })
	}
	writeData(out, "tree", func() { writeNodes(out, sitetree.Build(r.saved)) })
	fmt.Fprintf(out, "<script>%s</script>\n</body>\n</html>\n", script)
	return out.Flush()
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func writeData(out io.Writer, name string, writeElements func()) {
	fmt.Fprintf(out, `<script type="application/json" id="%s-data">[`, name)
	writeElements()
	fmt.Fprint(out, "]</script>\n")
}

// writeRows writes each finding as a list of its cells.
func writeRows(out io.Writer, section section) {
	var line []byte
	cells := make([]string, len(section.Columns))
	for i, finding := range section.Findings {
		for j, column := range section.Columns {
			cells[j] = column.cell(finding)
		}
		if line = line[:0]; i > 0 {
			line = append(line, ",\n"...)
		}
		line = jsonout.AppendValue(line, &cells)
		_, _ = out.Write(line) // out keeps an error until it is flushed
	}
}

// writeNodes writes a page as its name, and a directory as [name, count, listed, children].
func writeNodes(out *bufio.Writer, nodes []*sitetree.Node) {
	for i, node := range nodes {
		text := out.AvailableBuffer()
		if i > 0 {
			text = append(text, ',')
		}
		if len(node.Children) == 0 {
			_, _ = out.Write(jsonout.AppendValue(text, &node.Name))
			continue
		}
		text = jsonout.AppendValue(append(text, "\n["...), &node.Name)
		_, _ = out.Write(fmt.Appendf(text, ",%d,%t,[", node.Count, node.Listed))
		writeNodes(out, node.Children)
		fmt.Fprint(out, "]]")
	}
}
