package bulk

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

// Sort orders indexes of the set by their strings, bytewise. The strings must
// hold no zero byte.
func (s *Set) Sort(indexes []int32) {
	items := make([]sortItem, len(indexes))
	for i, index := range indexes {
		items[i].index = index
	}
	s.sortFrom(items, 0)
	for i, item := range items {
		indexes[i] = item.index
	}
}

// A group of more items than this is worth a goroutine.
const largeGroup = 4096

type sortItem struct {
	key   uint64
	index int32
}

// sortFrom sorts items that agree in their first offset bytes. A site's URLs
// share long prefixes and lie far apart in memory, so it compares eight bytes
// at a time, copied next to the index.
func (s *Set) sortFrom(items []sortItem, offset int) {
	s.loadKeys(items, offset)
	sortByKey(items)
	var large sync.WaitGroup
	defer large.Wait()
	for len(items) > 0 {
		tied := 1
		for tied < len(items) && items[tied].key == items[0].key {
			tied++
		}
		switch group := items[:tied]; {
		case tied == 1 || group[0].key == 0:
		case tied > largeGroup:
			large.Go(func() { s.sortFrom(group, offset+8) })
		default:
			s.sortFrom(group, offset+8)
		}
		items = items[tied:]
	}
}

func (s *Set) loadKeys(items []sortItem, offset int) {
	if half := len(items) / 2; half > 8*largeGroup {
		var other sync.WaitGroup
		other.Go(func() { s.loadKeys(items[:half], offset) })
		s.loadKeys(items[half:], offset)
		other.Wait()
		return
	}
	var texts [32]string // two short loops let the processor load many strings at once
	for batch := range slices.Chunk(items, len(texts)) {
		for i, item := range batch {
			texts[i] = s.At(int(item.index))
		}
		for i := range batch {
			batch[i].key = keyAt(texts[i], offset)
		}
	}
}

func keyAt(text string, offset int) uint64 {
	if offset+8 <= len(text) {
		return binary.BigEndian.Uint64([]byte(text[offset : offset+8]))
	}
	var key [8]byte
	copy(key[:], text[min(offset, len(text)):])
	return binary.BigEndian.Uint64(key[:])
}

// sortByKey is a radix sort in place, on the highest eight bits that differ.
// slices.SortFunc would take a sixth of a large map's time.
func sortByKey(items []sortItem) {
	if len(items) <= 32 {
		for i := range items {
			for ; i > 0 && items[i].key < items[i-1].key; i-- {
				items[i], items[i-1] = items[i-1], items[i]
			}
		}
		return
	}
	var differing uint64
	for _, item := range items {
		differing |= item.key ^ items[0].key
	}
	if differing == 0 {
		return
	}
	shift := max(bits.Len64(differing)-8, 0)
	var next, ends [256]int32
	for _, item := range items {
		ends[byte(item.key>>shift)]++
	}
	for digit := 1; digit < len(ends); digit++ {
		next[digit] = ends[digit-1]
		ends[digit] += ends[digit-1]
	}
	start := int32(0)
	for digit, end := range ends {
		// Each swap puts an item among those with its digit.
		for next[digit] < end {
			for i := next[digit]; i < end; i++ {
				to := &next[byte(items[i].key>>shift)]
				items[i], items[*to] = items[*to], items[i]
				*to++
			}
		}
		if end-start > 1 {
			sortByKey(items[start:end])
		}
		start = end
	}
}
