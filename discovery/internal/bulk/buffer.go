package bulk

import (
	"math/bits"
	"sync"
)

const smallestBuffer = 32 << 10

// A Buffer is bytes in borrowed memory. Memory is lent by size, so one large
// page does not make every later buffer large. The zero value is empty.
type Buffer struct {
	Bytes []byte
	loan  *[]byte
}

// lenders holds idle memory, by the logarithm of its size.
var lenders [bits.UintSize]sync.Pool

// Grow makes room for n more bytes.
func (b *Buffer) Grow(n int) {
	if len(b.Bytes)+n <= cap(b.Bytes) {
		return
	}
	class := bits.Len(uint(max(len(b.Bytes)+n, smallestBuffer) - 1))
	loan, _ := lenders[class].Get().(*[]byte)
	if loan == nil {
		loan = new(make([]byte, 0, 1<<class))
	}
	grown := append(*loan, b.Bytes...)
	b.Release()
	b.Bytes, b.loan = grown, loan
}

// Release empties the buffer, and gives its memory back.
func (b *Buffer) Release() {
	if b.loan != nil {
		lenders[bits.Len(uint(cap(*b.loan)-1))].Put(b.loan)
	}
	*b = Buffer{}
}
