package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxGzipLayers = 4
	bufferSize    = 32 << 10
	// headSize is how far into a file its XML declaration is looked for.
	headSize = 4 << 10
)

var (
	errOverMaxSize = fmt.Errorf("%w: over %d MiB once unpacked", ErrTooLarge, MaxSize>>20)
	errGzipLayers  = fmt.Errorf("gzipped more than %d times over", maxGzipLayers)

	declaredEncoding = regexp.MustCompile(`^<\?xml\s[^>]*?(?i:encoding)\s*=\s*["']?\s*([\w.:-]+)`)
)

// unpack undoes each layer of gzip. Every layer is held to MaxSize.
func unpack(r io.Reader) (*bufio.Reader, error) {
	for range maxGzipLayers + 1 {
		layer := bufio.NewReaderSize(&limitedReader{r: r, left: MaxSize}, bufferSize)
		if !seekGzip(layer) {
			return layer, nil
		}
		r = &gzipMembers{packed: layer}
	}
	return nil, errGzipLayers
}

// seekGzip reports whether gzip data comes next, and steps over the stray
// line ends that scripts print before it.
func seekGzip(r *bufio.Reader) bool {
	head, _ := r.Peek(16) // a limitedReader repeats its error later
	data := bytes.TrimLeft(head, " \t\r\n")
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return false
	}
	_, _ = r.Discard(len(head) - len(data)) // these bytes are buffered
	return true
}

// limitedReader fails once it has given MaxSize bytes and there are more. It
// keeps returning its first error.
type limitedReader struct {
	r    io.Reader
	left int
	err  error
}

func (l *limitedReader) Read(p []byte) (n int, err error) {
	if l.err != nil {
		return 0, l.err
	}
	n, l.err = l.r.Read(p)
	if n > l.left {
		n, l.err = l.left, errOverMaxSize
	}
	l.left -= n
	return n, l.err
}

// gzipMembers reads gzip members one after another. Unlike gzip.Reader, it
// ignores what follows the last, such as a comment that a page cache added.
type gzipMembers struct {
	packed   *bufio.Reader
	member   gzip.Reader
	inMember bool
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if !g.inMember {
			if !seekGzip(g.packed) {
				_, err = io.Copy(io.Discard, g.packed)
				if err == nil {
					return 0, io.EOF
				}
				break
			}
			if err = g.member.Reset(g.packed); err != nil {
				break
			}
			g.member.Multistream(false)
			g.inMember = true
		}
		if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			g.inMember, err = false, nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		err = fmt.Errorf("unpacking gzip: %w", err)
	}
	return n, err
}

// decode gives r as UTF-8, going by its byte order mark, else by its XML
// declaration. With neither, the bytes pass unchanged.
func decode(r *bufio.Reader) io.Reader {
	head, _ := r.Peek(headSize) // a limitedReader repeats its error later
	return transform.NewReader(r, unicode.BOMOverride(declaredDecoder(head)))
}

func declaredDecoder(head []byte) transform.Transformer {
	switch {
	case bytes.HasPrefix(head, []byte("<\x00")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case bytes.HasPrefix(head, []byte("\x00<")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	start := max(bytes.Index(head, []byte("<?xml")), 0)
	if match := declaredEncoding.FindSubmatch(head[start:]); match != nil {
		// A declaration that can be read as ASCII is wrong to claim UTF-16.
		if enc, name := charset.Lookup(string(match[1])); enc != nil && !strings.HasPrefix(name, "utf-") {
			return enc.NewDecoder()
		}
	}
	return transform.Nop
}
