package fetch

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// maxZstdWindow is the limit that RFC 9659 sets for HTTP.
	maxZstdWindow = 8 << 20
	maxEncodings  = 3
)

var compressions = []string{"gzip", "x-gzip", "zstd", "deflate", "br", "compress"}

var decoders = sync.Pool{New: func() any { return &decoder{packed: bufio.NewReaderSize(nil, 32<<10)} }}

// decode undoes the encodings that Content-Encoding headers name, and calls read.
func decode(body io.Reader, headers []string, read func(io.Reader) error) error {
	labels := strings.Split(strings.ToLower(strings.Join(headers, ",")), ",")
	if len(labels) > maxEncodings {
		return &failure{result: ResultBroken, message: "the body is compressed too many times"}
	}
	for _, label := range slices.Backward(labels) {
		d := decoders.Get().(*decoder)
		defer d.release()
		d.packed.Reset(body)
		d.label = strings.TrimSpace(label)
		body = d
	}
	return read(body)
}

// decoder undoes one encoding. Servers mislabel, so the bytes decide wherever
// they can: a body that is not compressed after all is passed through.
type decoder struct {
	label    string
	packed   *bufio.Reader
	unpacked io.Reader // nil until the first Read
	err      error
	gzip     gzip.Reader
	zstd     *zstd.Decoder
}

func (d *decoder) Read(p []byte) (n int, err error) {
	if d.unpacked == nil && d.err == nil {
		d.unpacked, d.err = d.open()
	}
	if d.err == nil {
		n, d.err = d.unpacked.Read(p)
	}
	// Another gzip member may follow. Anything else is junk, which browsers ignore.
	if errors.Is(d.err, io.EOF) && d.unpacked == &d.gzip && d.startsWith(gzipMagic) {
		d.unpacked, d.err = nil, nil
	}
	if d.err == nil || errors.Is(d.err, io.EOF) {
		return n, d.err
	}
	if fault, ok := errors.AsType[*failure](d.err); ok {
		return n, fault
	}
	return n, &failure{result: ResultBroken, message: "the compressed body is damaged", cause: d.err}
}

func (d *decoder) open() (io.Reader, error) {
	// Scripts print stray line ends before their gzip data.
	if head := d.peek(16); bytes.HasPrefix(bytes.TrimSpace(head), []byte(gzipMagic)) {
		_, _ = d.packed.Discard(bytes.Index(head, []byte(gzipMagic)))
	}
	switch {
	case d.startsWith(gzipMagic):
		err := d.gzip.Reset(d.packed)
		d.gzip.Multistream(false)
		return &d.gzip, err
	case d.startsWith(zstdMagic):
		return d.openZstd()
	case !slices.Contains(compressions, d.label), d.looksLikeText():
		return d.packed, nil
	case d.label == "br" || d.label == "compress":
		return nil, &failure{result: ResultBroken, message: "the body has the encoding " + d.label + ", which was not asked for"}
	case d.hasZlibHeader():
		return zlib.NewReader(d.packed)
	case d.label == "deflate":
		return flate.NewReader(d.packed), nil
	}
	return nil, gzip.ErrHeader
}

func (d *decoder) openZstd() (_ io.Reader, err error) {
	if d.zstd == nil {
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
	}
	return d.zstd, d.zstd.Reset(d.packed)
}

// peek returns up to n bytes. It leaves errors to the next Read, as the wire repeats them.
func (d *decoder) peek(n int) []byte {
	head, _ := d.packed.Peek(n)
	return head
}

func (d *decoder) startsWith(magic string) bool { return string(d.peek(len(magic))) == magic }

func (d *decoder) hasZlibHeader() bool {
	head := d.peek(2)
	return len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0
}

// looksLikeText tells plain text from the encodings that have no signature,
// whose bytes are as good as random.
func (d *decoder) looksLikeText() bool {
	return !bytes.ContainsFunc(d.peek(256), func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' })
}

func (d *decoder) release() {
	d.packed.Reset(nil)
	d.unpacked, d.err = nil, nil
	decoders.Put(d)
}
