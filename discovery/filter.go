package discovery

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery/glob"
)

// A filter holds the parts of a request that choose among the URLs in scope.
type filter struct {
	prefix           string
	exclude, include []string
	search           string // in lower case
}

func newFilter(request Request) filter {
	return filter{
		prefix: glob.Escape(request.PathPrefix), search: strings.ToLower(request.Search),
		exclude: glob.EscapeAll(request.Exclude), include: glob.EscapeAll(request.Include),
	}
}

func (f *filter) kindOf(address, pathAndQuery string) kind {
	switch {
	case !strings.HasPrefix(pathAndQuery, f.prefix):
		return kindOutsidePrefix
	case glob.MatchURL(f.exclude, address):
		return kindExcluded
	case len(f.include) > 0 && !glob.MatchURL(f.include, address):
		return kindUnlisted
	case f.search == "" || f.matches(address):
		return kindListed
	}
	// People search for "café", not for "caf%C3%A9".
	if readable, err := url.PathUnescape(address); err == nil && f.matches(readable) {
		return kindListed
	}
	return kindListedByText
}

func (f *filter) matches(text string) bool {
	return f.search != "" && strings.Contains(strings.ToLower(text), f.search)
}

// binaryTypes are extensions that are all but never a page. Those that may
// be one, as in /wiki/Node.js, are left for the response to decide.
var binaryTypes = slices.Sorted(strings.FieldsSeq(`
	.pdf .doc .docx .xls .xlsx .ppt .pptx .odt .ods .odp .rtf .epub .mobi
	.zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .jar .war .whl .deb .rpm .apk .dmg .exe .msi .iso .bin
	.png .jpg .jpeg .gif .webp .avif .heic .bmp .tif .tiff .ico .svg .psd .eps
	.mp3 .m4a .wav .flac .ogg .opus .mp4 .m4v .mov .avi .mkv .webm .wmv .mpg .mpeg .flv .swf
	.woff .woff2 .ttf .otf .eot .wasm`))

func isBinary(pathAndQuery string) bool {
	file, _, _ := strings.Cut(pathAndQuery, "?")
	extension := path.Ext(file)
	if extension == "" {
		return false
	}
	_, known := slices.BinarySearch(binaryTypes, strings.ToLower(extension))
	return known
}
