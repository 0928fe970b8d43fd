package audit

import (
	"maps"
	"slices"
	"strconv"

	"github.com/mapstage/mapstage/planner/printable"
)

// lastClicksBar holds all URLs from that many clicks on.
const lastClicksBar = 10

// bar is one bar of the chart of URLs by clicks.
type bar struct {
	Label   string
	Count   int
	NoRoute bool
	// Percent is the length of the bar, where the longest has 100.
	Percent float64
}

func (r *Report) chart() []bar {
	var bars []bar
	for _, clicks := range slices.Sorted(maps.Keys(r.byClicks)) {
		if clicks == noRoute {
			continue
		}
		for len(bars) <= min(clicks, lastClicksBar) {
			bars = append(bars, bar{Label: clicksLabel(len(bars))})
		}
		bars[len(bars)-1].Count += r.byClicks[clicks]
	}
	if count := r.byClicks[noRoute]; count > 0 {
		bars = append(bars, bar{Label: "No route", Count: count, NoRoute: true})
	}
	longest := 1
	for _, bar := range bars {
		longest = max(longest, bar.Count)
	}
	for i := range bars {
		if bars[i].Count > 0 {
			bars[i].Percent = max(100*float64(bars[i].Count)/float64(longest), 0.6)
		}
	}
	return bars
}

func clicksLabel(clicks int) string {
	switch clicks {
	case 0:
		return "Start page"
	case lastClicksBar:
		return strconv.Itoa(clicks) + " or more"
	}
	return printable.Count(clicks, "click")
}
