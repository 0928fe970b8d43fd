// Package sitetree arranges URLs by the directories of their paths.
package sitetree

import (
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/planner"
)

// maxDepth keeps a trap's endless path from making an endless tree. The rest of
// a deeper path is one name.
const maxDepth = 32

// Node is an origin, a directory or a page.
type Node struct {
	// Name follows the names above it to make a URL. That of an origin or a directory ends with a slash.
	Name string
	// Listed is false for a directory that is not itself one of the URLs.
	Listed bool
	// Count is the number of URLs at and below the node.
	Count    int
	Children []*Node
}

// Build returns a node for each origin of a map.
func Build(saved *planner.Map) []*Node {
	urls := make([]string, 0, saved.Len())
	for _, url := range saved.URLs() {
		urls = append(urls, url)
	}
	slices.Sort(urls)
	var top Node
	for _, url := range slices.Compact(urls) {
		origin, _ := weburl.Split(url)
		node, rest := top.enter(url[:len(origin)+1]), url[len(origin)+1:]
		for depth := 1; rest != ""; depth++ {
			end := strings.IndexAny(rest, "/?") + 1
			if end == 0 || rest[end-1] == '?' || depth == maxDepth {
				end = len(rest)
			}
			node, rest = node.enter(rest[:end]), rest[end:]
		}
		node.Listed = true
	}
	return top.Children
}

// enter counts a URL in a child. As the URLs are sorted, that is the last child or a new one.
func (n *Node) enter(name string) *Node {
	if len(n.Children) == 0 || n.Children[len(n.Children)-1].Name != name {
		n.Children = append(n.Children, &Node{Name: name})
	}
	child := n.Children[len(n.Children)-1]
	child.Count++
	return child
}
