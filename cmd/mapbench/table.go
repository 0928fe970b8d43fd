package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// sample is the cost of one run.
type sample struct {
	wall, cpu float64 // seconds
	memory    float64 // peak resident megabytes
	ownCPU    float64 // seconds that mapbench spent meanwhile, serving and reading
}

// series is the runs of one program on one job.
type series []sample

func (s series) sorted(of func(sample) float64) []float64 {
	values := make([]float64, len(s))
	for i := range s {
		values[i] = of(s[i])
	}
	slices.Sort(values)
	return values
}

func (s series) walls() []float64    { return s.sorted(func(s sample) float64 { return s.wall }) }
func (s series) cpus() []float64     { return s.sorted(func(s sample) float64 { return s.cpu }) }
func (s series) memories() []float64 { return s.sorted(func(s sample) float64 { return s.memory }) }

func (s series) wall() float64   { return median(s.walls()) }
func (s series) cpu() float64    { return median(s.cpus()) }
func (s series) memory() float64 { return median(s.memories()) }

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// goal is a figure, and what it should be.
type goal struct {
	figure string
	bound  string // empty for a figure that is only reported
	met    bool
}

// The unit of these three follows the number, as in "x wget2".

func atLeast(value, bound float64, unit string) goal {
	return goal{number(value) + unit, "at least " + fmt.Sprint(bound), value >= bound}
}

func atMost(value, bound float64, unit string) goal {
	return goal{number(value) + unit, "at most " + fmt.Sprint(bound), value <= bound}
}

func reported(value float64, unit string) goal { return goal{figure: number(value) + unit} }

func (g goal) describe(isJudged bool) string {
	switch {
	case g.bound == "":
		return g.figure
	case !isJudged:
		return fmt.Sprintf("%s (%s)", g.figure, g.bound)
	case g.met:
		return fmt.Sprintf("%s (%s: met)", g.figure, g.bound)
	}
	return fmt.Sprintf("%s (%s: **missed**)", g.figure, g.bound)
}

type line struct {
	work, program string
	runs          series
	goals         []goal
}

type table []line

func (t *table) add(work, program string, runs series, goals ...goal) {
	*t = append(*t, line{work, program, runs, goals})
}

// addNote says why some work has no figures.
func (t *table) addNote(work, note string) { t.add(work, "", nil, goal{figure: note}) }

func (t table) write(w io.Writer, opts options) error {
	isJudged := opts.Scale == 1
	out := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	fmt.Fprintf(out, "Median (least-most) of %d runs, on %d cores, %s/%s.\n", opts.Runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	if !isJudged {
		fmt.Fprintf(out, "At scale %v no goal is judged.\n", opts.Scale)
	}
	fmt.Fprintln(out)
	writeCells := func(cells ...string) { fmt.Fprintf(out, "| %s |\n", strings.Join(cells, "\t| ")) }
	writeCells("Work", "Program", "Wall, s", "CPU, s", "Memory, MB", "Result (goal)")
	writeCells(slices.Repeat([]string{"---"}, 6)...)
	for i, l := range t {
		if i > 0 && t[i-1].work == l.work {
			l.work = ""
		}
		var goals []string
		for _, g := range l.goals {
			goals = append(goals, g.describe(isJudged))
		}
		writeCells(l.work, l.program, spread(l.runs.walls()), spread(l.runs.cpus()), spread(l.runs.memories()), strings.Join(goals, "; "))
	}
	return out.Flush()
}

func spread(sorted []float64) string {
	if len(sorted) == 0 {
		return ""
	}
	return fmt.Sprintf("%s (%s-%s)", number(median(sorted)), number(sorted[0]), number(sorted[len(sorted)-1]))
}

// number gives three digits, or all those before the point.
func number(value float64) string {
	decimals := 2 - math.Floor(math.Log10(value))
	return strconv.FormatFloat(value, 'f', int(min(max(decimals, 0), 4)), 64)
}

// count gives n with commas.
func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}
