package sitemap

import (
	"bytes"
	"io"
	"slices"
)

// maxWindow is the size to which a window grows for one long tag or line.
const maxWindow = 1 << 20

// window holds the part of a file that is being read.
type window struct {
	r      io.Reader
	buffer []byte
	data   []byte // the unread bytes in buffer; readers cut them off the front
	err    error  // why no more will come; io.EOF at the end of the file
}

func newWindow(r io.Reader) *window {
	w := &window{r: r, buffer: newBuffer(bufferSize)}
	w.fill()
	return w
}

// newBuffer leaves room for the end mark that the XML lexer appends.
func newBuffer(size int) []byte { return make([]byte, size, size+1) }

// isStuck reports whether fill has no room to add anything.
func (w *window) isStuck() bool { return len(w.data) == maxWindow }

// fill adds to the unread bytes. It drops NULs, which end the XML lexer.
func (w *window) fill() {
	if len(w.data) > len(w.buffer)/2 && len(w.buffer) < maxWindow {
		w.buffer = newBuffer(2 * len(w.buffer))
	}
	size := copy(w.buffer, w.data)
	for size < len(w.buffer) && w.err == nil {
		var n int
		n, w.err = w.r.Read(w.buffer[size:])
		if fresh := w.buffer[size : size+n]; bytes.IndexByte(fresh, 0) >= 0 {
			n = len(slices.DeleteFunc(fresh, func(c byte) bool { return c == 0 }))
		}
		size += n
	}
	w.data = w.buffer[:size]
}
