package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Each script hands the words typed so far to `mapstage complete`, and falls
// back on file names if that prints nothing.
var completionScripts = map[string]string{
	"bash": `_mapstage() { COMPREPLY=($(mapstage complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)); }
complete -o default -F _mapstage mapstage
`,
	"zsh": `#compdef mapstage
_mapstage() {
  local -a found=($(mapstage complete -- "${(@)words[2,CURRENT]}" 2>/dev/null))
  if (( $#found )); then compadd -a found; else compset -P '--*='; _files; fi
}
if [[ $funcstack[1] == _mapstage ]]; then _mapstage; else compdef _mapstage mapstage; fi
`,
	"fish": `function __mapstage_complete
    set -l word (commandline -ct)
    mapstage complete -- (commandline -opc)[2..] "$word" 2>/dev/null | string match '*'; or __fish_complete_path "$word"
end
complete -c mapstage -f -a '(__mapstage_complete)'
`,
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `Examples, for the shell's start-up file:

  source <(mapstage completion bash)
  source <(mapstage completion zsh)
  mapstage completion fish | source`
}

func (c *completionCmd) Run(con *console) error {
	_, err := io.WriteString(con.stdout, completionScripts[c.Shell])
	return err
}

// completeCmd prints what the last word may become.
type completeCmd struct {
	Words []string `arg:""`
}

func (c *completeCmd) Run(parser *kong.Kong, con *console) error {
	before, word := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	// Bash makes three words of --format=json.
	if word == "=" {
		word = ""
	} else if n := len(before); n > 0 && before[n-1] == "=" {
		before = before[:n-1]
	}
	for _, candidate := range candidates(parser.Model.Node, before, word) {
		if strings.HasPrefix(candidate, word) && candidate != "" {
			if _, err := fmt.Fprintln(con.stdout, candidate); err != nil {
				return err
			}
		}
	}
	return nil
}

func candidates(node *kong.Node, before []string, word string) []string {
	if at := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return slices.Contains(before, child.Name) }); at >= 0 {
		node = node.Children[at]
	}
	var found []string
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		name := "--" + flag.Name
		switch {
		case len(before) > 0 && before[len(before)-1] == name && !flag.IsBool():
			return flag.EnumSlice()
		case strings.HasPrefix(word, name+"=") && flag.Enum != "":
			for _, value := range flag.EnumSlice() {
				found = append(found, name+"="+value)
			}
		case strings.HasPrefix(word, "-"):
			found = append(found, name)
		}
	}
	for _, child := range node.Children {
		if !child.Hidden {
			found = append(found, child.Name)
		}
	}
	for _, argument := range node.Positional {
		found = append(found, argument.EnumSlice()...)
	}
	return found
}
