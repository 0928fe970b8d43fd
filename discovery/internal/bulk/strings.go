package bulk

import (
	"hash/maphash"
	"iter"
	"runtime"
	"slices"
	"strings"
)

const maxBlockSize = 1 << 20

// Strings is a list of strings that share large blocks of memory. The zero
// value is empty.
type Strings struct {
	places List[place]
	blocks []string
	last   *strings.Builder // the last block, which never outgrows its first buffer
}

// A place is where a string ends. It starts where the one before it ended, or
// with its block. That is half the size of a string header, and holds no
// pointer for the collector to follow.
type place struct{ block, end uint32 }

// Len returns the number of strings.
func (s *Strings) Len() int { return s.places.Len() }

// At returns string i.
func (s *Strings) At(i int) string {
	at, start := *s.places.At(i), uint32(0)
	if i > 0 && s.places.At(i-1).block == at.block {
		start = s.places.At(i - 1).end
	}
	return s.blocks[at.block][start:at.end]
}

// Add appends a copy of text and returns its index.
func (s *Strings) Add(text []byte) int {
	if s.last == nil || s.last.Cap()-s.last.Len() < len(text) {
		s.last, s.blocks = new(strings.Builder), append(s.blocks, "")
		s.last.Grow(max(len(text), min(1024+64*s.Len(), maxBlockSize)))
	}
	s.last.Write(text)
	block := len(s.blocks) - 1
	s.blocks[block] = s.last.String()
	return s.places.Add(place{uint32(block), uint32(s.last.Len())})
}

// Set is a list of distinct strings that can be looked up. The zero value is
// empty.
type Set struct {
	texts Strings
	// A slot has a string's hash in its upper half and its index plus one in
	// the lower, so neither growing nor a miss has to touch the strings.
	slots    []uint64
	expected []uint64
}

var seed = maphash.MakeSeed()

// Len returns the number of strings.
func (s *Set) Len() int { return s.texts.Len() }

// At returns string i.
func (s *Set) At(i int) string { return s.texts.At(i) }

// Find returns the index of text.
func (s *Set) Find(text []byte) (index int, found bool) {
	if len(s.slots) == 0 {
		return 0, false
	}
	hash := maphash.Bytes(seed, text) >> 32
	mask := uint64(len(s.slots) - 1)
	for i := hash & mask; s.slots[i] != 0; i = (i + 1) & mask {
		if index := int(uint32(s.slots[i])) - 1; s.slots[i]>>32 == hash && s.At(index) == string(text) {
			return index, true
		}
	}
	return 0, false
}

// Expect readies the set for many calls of Find. In a large set each would wait
// for memory in turn; here the processor can wait for many at once.
func (s *Set) Expect(texts iter.Seq[[]byte]) {
	if len(s.slots) < 1<<16 {
		return
	}
	s.expected = s.expected[:0]
	for text := range texts {
		s.expected = append(s.expected, maphash.Bytes(seed, text)>>32&uint64(len(s.slots)-1))
	}
	for i, slot := range s.expected {
		s.expected[i] = s.slots[slot]
	}
}

// Each yields the strings at the given indexes, and like Expect loads them many at a time.
func (s *Set) Each(indexes []int32) iter.Seq[string] {
	return func(yield func(string) bool) {
		var texts [64]string
		var loaded byte
		for batch := range slices.Chunk(indexes, len(texts)) {
			for i, index := range batch {
				texts[i] = s.At(int(index))
			}
			for _, text := range texts[:len(batch)] {
				if text != "" {
					loaded += text[0] + text[len(text)-1]
				}
			}
			for _, text := range texts[:len(batch)] {
				if !yield(text) {
					return
				}
			}
		}
		runtime.KeepAlive(loaded)
	}
}

// Add appends a copy of text, which must be new, and returns its index.
func (s *Set) Add(text []byte) int {
	if s.Len()*4 >= len(s.slots)*3 {
		old := s.slots
		s.slots = make([]uint64, max(2*len(old), 16))
		for _, slot := range old {
			if slot != 0 {
				s.insert(slot)
			}
		}
	}
	index := s.texts.Add(text)
	s.insert(maphash.Bytes(seed, text)>>32<<32 | uint64(index+1))
	return index
}

func (s *Set) insert(slot uint64) {
	mask := uint64(len(s.slots) - 1)
	i := slot >> 32 & mask
	for s.slots[i] != 0 {
		i = (i + 1) & mask
	}
	s.slots[i] = slot
}
