// Package bulk holds the containers in which a map keeps millions of URLs.
// They grow without copying their contents and make almost no garbage, so a
// process needs little more memory than the URLs themselves.
package bulk

import "iter"

const chunkLen = 1 << 12

// List is a sequence that only grows. The zero value is empty.
type List[T any] struct {
	chunks [][]T
	length int
}

// Len returns the number of items.
func (l *List[T]) Len() int { return l.length }

// At returns item i. The pointer is good until the next Add.
func (l *List[T]) At(i int) *T { return &l.chunks[uint(i)/chunkLen][uint(i)%chunkLen] }

// Add appends an item and returns its index.
func (l *List[T]) Add(item T) int {
	switch {
	case l.length == 0: // most sites are small, so the first chunk grows by need
		l.chunks = [][]T{nil}
	case l.length%chunkLen == 0:
		l.chunks = append(l.chunks, make([]T, 0, chunkLen))
	}
	last := &l.chunks[len(l.chunks)-1]
	*last = append(*last, item)
	l.length++
	return l.length - 1
}

// All yields the items in order.
func (l *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range l.length {
			if !yield(*l.At(i)) {
				return
			}
		}
	}
}
