package discovery

import (
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery/weburl"
)

// This file decides which sitemaps are read. All of it needs mu.

const (
	maxSitemaps = 50_000
	maxNesting  = 100
)

// usualPaths are tried on an origin that has no sitemap where it should be.
var usualPaths = []string{
	"/sitemap_index.xml", "/sitemap-index.xml", "/wp-sitemap.xml", "/sitemap.xml.gz", "/sitemap.txt", "/sitemap/sitemap.xml",
}

type sitemapQueue struct {
	waiting  []*sitemapFile
	unread   int       // waiting, or being read
	guessing []*origin // whose first guesses have yet to be judged
	held     []id      // pages that may then be guessed too
	reading  map[*sitemapFile]chan struct{}
}

func (q *sitemapQueue) push(file *sitemapFile) {
	q.waiting = append(q.waiting, file)
	q.unread++
}

func (q *sitemapQueue) pop() (file *sitemapFile) {
	if len(q.waiting) == 0 {
		return nil
	}
	file, q.waiting = q.waiting[0], q.waiting[1:]
	if q.reading == nil {
		q.reading = map[*sitemapFile]chan struct{}{}
	}
	q.reading[file] = make(chan struct{})
	return file
}

func (q *sitemapQueue) finish(file *sitemapFile) {
	close(q.reading[file])
	delete(q.reading, file)
	q.unread--
}

func (q *sitemapQueue) resume(files []*sitemapFile) {
	for _, file := range files {
		if file.answer == nil {
			q.push(file)
		}
	}
}

// want queues a sitemap, unless it is known. It returns nil if it will not be read.
func (r *run) want(url string, declared bool, nesting int) *sitemapFile {
	file := r.fileIndex[url]
	switch {
	case !*r.request.UseSitemap || r.tooDeep(0):
		return nil
	case file != nil && (file.declared || !declared):
	case file != nil:
		if file.passedOver() {
			r.sitemaps.push(file)
		}
		if a := r.wanted(url, true, nesting).answer; a != nil && a.redirect != "" {
			r.want(a.redirect, true, file.nesting+1)
		}
	case len(url) > weburl.MaxLength || nesting > maxNesting:
		r.noteGap(GapTooLarge, url)
	case len(r.files) >= maxSitemaps:
		r.noteGap(GapTooLarge, r.files[len(r.files)-1].url)
	default:
		file = r.wanted(url, declared, nesting)
		r.sitemaps.push(file)
	}
	return file
}

func (r *run) wantDeclared(urls []string) {
	for _, url := range urls {
		r.want(url, true, 0)
	}
}

// wantSitemapsOf queues what an origin's robots.txt declares, and the first guesses.
func (r *run) wantSitemapsOf(o *origin) {
	if !*r.request.UseSitemap {
		return
	}
	base := weburl.NewBase(o.name+"/robots.txt", nil)
	for _, declared := range o.declares {
		if url, ok := appendLoosely(nil, base, o, []byte(declared)); ok {
			o.guesses = append(o.guesses, r.want(string(url), true, 0))
		} else {
			r.noteGap(GapSitemapFailed, o.name+"/robots.txt")
		}
	}
	if o.robotsErr != nil && o.closed {
		return
	}
	o.guesses = append(o.guesses, r.want(o.name+"/sitemap.xml", false, 0))
	for _, root := range r.roots {
		if name, _ := weburl.Split(r.url(root)); name == o.name {
			o.guesses = append(o.guesses, r.want(folderOf(r.url(root))+"sitemap.xml", false, 0))
		}
	}
	r.sitemaps.guessing = append(r.sitemaps.guessing, o)
	r.guessFurther()
}

// guessFurther tries the other usual paths on each origin that has shown no
// sitemap, once all that is wanted so far has been read.
func (r *run) guessFurther() {
	if r.sitemaps.unread > 0 {
		return
	}
	isSitemap := func(file *sitemapFile) bool {
		if file != nil {
			file = r.afterRedirects(file)
		}
		return file != nil && file.answer != nil && file.answer.format != ""
	}
	for _, o := range r.sitemaps.guessing {
		if start := r.visitOf(r.startPage()); o == r.home && start != nil {
			for _, url := range start.sitemaps {
				o.guesses = append(o.guesses, r.fileIndex[url])
			}
		}
		if !slices.ContainsFunc(o.guesses, isSitemap) {
			for _, path := range usualPaths {
				r.want(o.name+path, false, 0)
			}
		}
	}
	for _, n := range r.sitemaps.held {
		r.frontier.push(n, r.url(n))
	}
	r.sitemaps.guessing, r.sitemaps.held = nil, nil
}

// appendLoosely resolves an address in a sitemap or robots.txt. One that starts
// with the site's own host has only lost its scheme, and is no relative path.
func appendLoosely(dst []byte, base *weburl.Base, site *origin, ref []byte) ([]byte, bool) {
	rest := ref
	if len(rest) > 4 && string(rest[:4]) == "www." {
		rest = rest[4:]
	}
	if host := site.bareHost(); len(rest) >= len(host) && string(rest[:len(host)]) == host && strings.Contains(host, ".") &&
		(len(rest) == len(host) || rest[len(host)] == '/' || rest[len(host)] == ':') {
		ref = append([]byte("//"), ref...)
	}
	return base.Append(dst, ref)
}
