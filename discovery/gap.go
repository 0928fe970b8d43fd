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

var advice = map[GapReason]string{
	GapLimit:           "More URLs were found than the limit allows. Raise --limit, or leave it out.",
	GapMaxPages:        "Pages were listed but not read. Raise --max-pages, or set it to 0 for no cap.",
	GapMaxDepth:        "Pages at the greatest depth were listed but not read. Raise --max-depth, or leave it out.",
	GapTimeout:         "Time ran out. Raise --timeout or --max-job-time, or go faster with --rate and --concurrency.",
	GapCancelled:       "The map was stopped before its end. Run it again; with --journal, it can go on from where it stops.",
	GapTrap:            "An endless-looking run of URLs was cut. Leave it out with --exclude, or follow it with --cut-traps=false.",
	GapBlocked:         "The host kept refusing, or asked for a pause of over 120 s. Try later with a lower --rate, or ask its owner to admit your --user-agent.",
	GapSitemapFailed:   "A sitemap is missing or broken; \"sitemaps\" in --format json has the cause. Mend it, or try again later.",
	GapFetchFailed:     "Pages gave an error or no answer; their rows in --format json have the cause. Try again later, or leave them out with --exclude.",
	GapTooLarge:        "A page passed 32 MiB, a sitemap 100 MiB, a URL 8 KiB, or the site 50,000 sitemaps or --max-job-urls. Raise that flag, or map the site in parts with --path-prefix.",
	GapRobots:          "robots.txt disallows the start page, asks for a Crawl-delay of over 60 s, or could not be read on a subdomain. On a site of your own, use --respect-robots-txt=false.",
	GapNeedsJavaScript: "The start page has scripts and no links, so its links may be made by JavaScript, which is not run. Publish a sitemap, or start from another page.",
	GapSitemapsOff:     "Sitemaps were not read. Leave out --use-sitemap=false.",
	GapLinksOff:        "Links were not followed. Leave out --use-links=false.",
}
