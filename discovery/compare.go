package discovery

// Compare says how a URL's row differs from its row in an earlier map: by
// status and validators if both maps fetched the page, else by the sitemap's
// lastmod. It returns "" where nothing tells.
func Compare(earlier, later *Row) Change {
	if earlier.Disallowed != later.Disallowed {
		return Changed
	}
	if earlier.Error != "" || later.Error != "" {
		return either(earlier.Error == "" || later.Error == "", Changed, "")
	}
	if earlier.Status == 0 || later.Status == 0 {
		// A sitemap's date says nothing of a page that is known not to be there.
		return either(max(earlier.Status, later.Status) < 300, compareMarks(earlier.Lastmod, later.Lastmod), "")
	}
	switch {
	case earlier.Status != later.Status || earlier.Redirect != later.Redirect:
		return Changed
	case later.Status >= 300:
		return Same
	case earlier.ETag != "" && later.ETag != "":
		return compareMarks(earlier.ETag, later.ETag)
	}
	return compareMarks(earlier.LastModified, later.LastModified)
}

func compareMarks(earlier, later string) Change {
	if earlier == "" || later == "" {
		return ""
	}
	return either(earlier == later, Same, Changed)
}

func either(condition bool, yes, no Change) Change {
	if condition {
		return yes
	}
	return no
}

// ProvesAbsence reports whether a URL that a map lacks may be called removed.
// A partial map proves nothing, and nor does one with no row deeper than the
// start page: that is how a site under maintenance looks.
func ProvesAbsence(coverage Coverage, deepestRow int) bool {
	return coverage == Exhaustive && deepestRow > 0
}
