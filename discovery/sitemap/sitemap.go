// Package sitemap reads sitemaps: urlsets, indexes, plain lists, RSS and Atom,
// gzipped or not. The bytes decide the format and the encoding.
//
// Real files are sloppy, so the reader takes what their author meant, and
// returns an error whenever an entry may have been lost. It streams: memory
// does not grow with the file.
package sitemap

import (
	"cmp"
	"errors"
	"fmt"
	"io"
)

// MaxSize is the most bytes that a sitemap may have once unpacked.
const MaxSize = 100 << 20

// maxValue is the most bytes of one address or date, as written.
const maxValue = 64 << 10

var (
	// ErrNotSitemap means that the input does not try to be a sitemap: it is
	// empty, HTML, JSON or a message such as "Not found".
	ErrNotSitemap = errors.New("not a sitemap")
	// ErrTooLarge means that the file, or one part of it, passed a limit.
	ErrTooLarge = errors.New("sitemap too large")

	errEmpty     = fmt.Errorf("%w: the file is empty", ErrNotSitemap)
	errWebPage   = fmt.Errorf("%w: the file is a web page", ErrNotSitemap)
	errLongValue = fmt.Errorf("%w: an entry has a value of over %d KiB", ErrTooLarge, maxValue>>10)
)

// Format is a kind of sitemap.
type Format string

// The formats that Read knows.
const (
	URLSet Format = "urlset"
	Index  Format = "index"
	Text   Format = "text"
	RSS    Format = "rss"
	Atom   Format = "atom"
)

// Entry is one address in a sitemap. Its values are valid UTF-8, trimmed, with
// character references decoded, and otherwise as published.
type Entry struct {
	// Loc is never empty. It may be relative to the sitemap's own address.
	Loc []byte
	// Lastmod, in a feed, is the item's date.
	Lastmod, Changefreq, Priority []byte
	// IsSitemap marks another sitemap, as an index lists them.
	IsSitemap bool
	// IsAlternate marks a page that an hreflang link names.
	IsAlternate bool
}

// Read calls each for every entry of the sitemap in r, in order. The entry and
// its bytes are valid only during the call.
//
// The error is nil only if the whole file was read and understood. Entries
// before a break are delivered all the same. An error from r or each ends the
// reading and is returned wrapped. The format is empty if none was recognised.
func Read(r io.Reader, each func(*Entry) error) (Format, error) {
	unpacked, err := unpack(r)
	if err != nil {
		return "", err
	}
	out := &output{each: each}
	w := newWindow(decode(unpacked))
	if w.err != nil && len(trimLeft(w.data)) == 0 {
		out.stop(errEmpty)
	}
	if isMarkup := readLines(w, out); isMarkup {
		readXML(w, out)
	}
	if out.refusal != nil {
		return out.format, fmt.Errorf("taking a sitemap entry: %w", out.refusal)
	}
	// What went wrong with the bytes explains more than what they then lacked.
	if _, err := io.Copy(io.Discard, unpacked); err != nil {
		return out.format, err
	}
	if out.format == "" {
		return "", cmp.Or(out.fault, ErrNotSitemap)
	}
	return out.format, out.fault
}

// output is where the readers of all formats put what they find.
type output struct {
	each    func(*Entry) error
	entry   Entry // reused, so that an entry costs no allocation
	format  Format
	fault   error // the first sign that an entry was lost
	refusal error // from each
	stopped bool
}

func (o *output) emit(entry Entry) {
	if len(entry.Loc) == 0 || o.stopped {
		return
	}
	o.entry = entry
	o.refusal = o.each(&o.entry)
	o.stopped = o.refusal != nil
}

// note records a fault after which reading can go on.
func (o *output) note(fault error) {
	if o.fault == nil {
		o.fault = fault
	}
}

// stop records a fault after which it cannot.
func (o *output) stop(fault error) {
	o.note(fault)
	o.stopped = true
}
