package export

import (
	"fmt"
	"slices"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/weburl"
	"github.com/mapstage/mapstage/planner"
	"github.com/mapstage/mapstage/planner/internal/health"
	"github.com/mapstage/mapstage/planner/internal/urlindex"
)

// The limits of the sitemap protocol.
const (
	maxFileURLs  = 50_000
	maxFileSize  = 50_000_000 // below 50 MB on either reading of the unit
	maxURLLength = 2047
)

const (
	xmlHead    = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
	namespace  = ` xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">` + "\n"
	urlsetHead = xmlHead + "<urlset" + namespace
	urlsetTail = "</urlset>\n"
)

// Sitemap is a sitemap that is ready to be served from the root of its origin.
type Sitemap struct {
	// Files is sitemap.xml alone, or the parts and then sitemap.xml as their index.
	Files []File
	// Listed is the number of URLs in it.
	Listed int
	// LeftOut counts the other well-formed URLs, by the first reason for each.
	LeftOut map[string]int
}

// File is one file of a Sitemap.
type File struct {
	Name string
	Data []byte
}

// NewSitemap lists the URLs of a map that belong in a sitemap. That leaves out
// those that are broken, redirect, are noindex or disallowed, have another
// canonical URL or are too long, and those of other origins. If origin is "" it
// is the map's, or else the one that all its rows share.
func NewSitemap(saved *planner.Map, origin string) (*Sitemap, error) {
	origin, err := sitemapOrigin(saved, origin)
	if err != nil {
		return nil, err
	}
	sitemap := &Sitemap{LeftOut: map[string]int{}}
	seen := urlindex.New(saved.Len())
	part, inPart := []byte(urlsetHead), 0
	var entry []byte
	for _, row := range saved.Rows() {
		if reason := reasonToLeaveOut(row, origin, seen); reason != "" {
			sitemap.LeftOut[reason]++
			continue
		}
		entry = appendEntry(entry[:0], row)
		if inPart == maxFileURLs || len(part)+len(entry)+len(urlsetTail) > maxFileSize {
			sitemap.addPart(part)
			part, inPart = part[:len(urlsetHead)], 0
		}
		part = append(part, entry...)
		inPart++
		sitemap.Listed++
	}
	sitemap.addPart(part)
	sitemap.addIndex(origin)
	return sitemap, nil
}

func sitemapOrigin(saved *planner.Map, given string) (string, error) {
	if given != "" {
		url, err := weburl.Parse(given)
		if err != nil {
			return "", fmt.Errorf("the origin must be a scheme and a host, such as https://example.com: %w", err)
		}
		origin, _ := weburl.Split(url)
		return origin, nil
	}
	if origin := saved.Origin(); origin != "" {
		return origin, nil
	}
	shared := ""
	for _, url := range saved.URLs() {
		origin, _ := weburl.Split(url)
		if shared != "" && origin != shared {
			return "", fmt.Errorf("a sitemap covers one origin, and the rows have both %s and %s: choose with --origin", shared, origin)
		}
		shared = origin
	}
	return shared, nil
}

func reasonToLeaveOut(row *discovery.Row, origin string, seen *urlindex.Index) string {
	if rowOrigin, _ := weburl.Split(row.URL); rowOrigin != origin {
		return "otherOrigin"
	}
	if _, again := seen.Add(row.URL, 0); again {
		return "duplicate"
	}
	if problems := health.Problems(row); len(problems) > 0 {
		return problems[0]
	}
	if len(row.URL) > maxURLLength {
		return "tooLong"
	}
	return ""
}

func (s *Sitemap) addPart(part []byte) {
	s.Files = append(s.Files, File{fmt.Sprintf("sitemap-%d.xml", len(s.Files)+1), slices.Concat(part, []byte(urlsetTail))})
}

func (s *Sitemap) addIndex(origin string) {
	const name = "sitemap.xml"
	if len(s.Files) == 1 {
		s.Files[0].Name = name
		return
	}
	index := []byte(xmlHead + "<sitemapindex" + namespace)
	for _, part := range s.Files {
		index = append(appendElement(append(index, "<sitemap>"...), "loc", origin+"/"+part.Name), "</sitemap>\n"...)
	}
	s.Files = append(s.Files, File{name, append(index, "</sitemapindex>\n"...)})
}
