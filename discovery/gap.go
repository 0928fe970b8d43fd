package discovery

// Gap is one reason why a map may lack URLs.
type Gap struct {
	Reason GapReason `json:"reason"`
	// Count is the number of URLs or files that it left unread.
	Count    int      `json:"count"`
	Examples []string `json:"examples,omitempty"`
	// Message tells a person what happened and what to do next.
	Message string `json:"message,omitempty"`
}

// GapReason names a kind of gap.
type GapReason string

// The reasons for a gap.
const (
	GapLimit           GapReason = "limit"
	GapMaxPages        GapReason = "maxPages"
	GapMaxDepth        GapReason = "maxDepth"
	GapTimeout         GapReason = "timeout"
	GapCancelled       GapReason = "cancelled"
	GapTrap            GapReason = "trap"
	GapBlocked         GapReason = "blocked"
	GapSitemapFailed   GapReason = "sitemapFailed"
	GapFetchFailed     GapReason = "fetchFailed"
	GapTooLarge        GapReason = "tooLarge"
	GapRobots          GapReason = "robots"
	GapNeedsJavaScript GapReason = "needsJavaScript"
	GapSitemapsOff     GapReason = "sitemapsOff"
	GapLinksOff        GapReason = "linksOff"
)

// GapReasons holds every GapReason, in the order in which a result gives them.
var GapReasons = []GapReason{
	GapLimit, GapMaxPages, GapMaxDepth, GapTimeout, GapCancelled, GapTrap, GapBlocked, GapSitemapFailed,
	GapFetchFailed, GapTooLarge, GapRobots, GapNeedsJavaScript, GapSitemapsOff, GapLinksOff,
}
