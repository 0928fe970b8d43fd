package export

import (
	"bufio"
	"fmt"
	"io"

	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/internal/sitetree"
)

// Tree draws the URLs by directory, with the number of URLs in each.
func Tree(w io.Writer, saved *planner.Map) error {
	out := bufio.NewWriterSize(w, 256<<10)
	for _, origin := range sitetree.Build(saved) {
		draw(out, origin, "")
	}
	return out.Flush()
}

// draw need not guard the terminal: a normalised URL is printable ASCII.
func draw(out io.Writer, node *sitetree.Node, indent string) {
	if len(node.Children) == 0 {
		fmt.Fprintln(out, node.Name)
		return
	}
	fmt.Fprintf(out, "%s (%d)\n", node.Name, node.Count)
	branch, below := indent+"├── ", indent+"│   "
	for i, child := range node.Children {
		if i == len(node.Children)-1 {
			branch, below = indent+"└── ", indent+"    "
		}
		fmt.Fprint(out, branch)
		draw(out, child, below)
	}
}
