// Package settings holds what an operator sets, for every program of this
// module. Each setting is a flag, a MAPSTAGE_* variable and a key in a YAML
// file, in that order of precedence.
//
// A program embeds File and the groups that it needs in its kong grammar,
// passes Groups to kong, and calls File.Apply once kong has parsed the flags.
package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// tag marks a flag as a setting. Its value, if any, is a second variable to read.
const tag = "setting"

// every holds all groups, so that one file can serve every command.
type every struct {
	Fetch
	Ceilings
	Map
	NATS
	Worker
	Log
}

// Groups gives the groups their headings in --help.
var Groups = kong.Groups{
	"fetch":  "Fetch settings:",
	"nats":   "NATS settings:",
	"worker": "Worker settings:",
	"log":    "Log settings:",
}

// File is the --config flag.
type File struct {
	Config string `env:"MAPSTAGE_CONFIG" placeholder:"FILE" help:"A YAML file of settings. A setting such as --max-job-urls is also the variable MAPSTAGE_MAX_JOB_URLS and the key max_job_urls."`
}

// Apply gives each setting that the command line left out its value from the
// environment, or else from the file.
func (f *File) Apply(command *kong.Context) error {
	stored, err := load(f.Config)
	if err != nil {
		return err
	}
	for _, flag := range command.Flags() {
		typed := slices.ContainsFunc(command.Path, func(p *kong.Path) bool { return p.Flag == flag })
		if typed || !flag.Tag.Has(tag) {
			continue
		}
		if name := variableFor(flag); name != "" {
			if err := set(flag, os.Getenv(name)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		} else if value, ok := stored[keyOf(flag)]; ok {
			flag.Target.Set(value)
		}
	}
	return nil
}

func keyOf(flag *kong.Flag) string { return strings.ReplaceAll(flag.Name, "-", "_") }

// variableFor names the variable that sets a flag, if any does. An empty one
// does not: that is how a Compose file passes on a variable that is not set.
func variableFor(flag *kong.Flag) string {
	for _, name := range []string{"MAPSTAGE_" + strings.ToUpper(keyOf(flag)), flag.Tag.Get(tag)} {
		if os.Getenv(name) != "" {
			return name
		}
	}
	return ""
}

// set parses values as if the flag had been typed once for each.
func set(flag *kong.Flag, values ...string) error {
	flag.Target.SetZero()
	for _, value := range values {
		if flag.Enum != "" && !flag.EnumMap()[value] {
			return fmt.Errorf("%q is not one of %s", value, strings.Join(flag.EnumSlice(), ", "))
		}
		scan := kong.ScanAsType(kong.FlagValueToken, value)
		if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scan}, flag.Target); err != nil {
			return err
		}
	}
	return nil
}
