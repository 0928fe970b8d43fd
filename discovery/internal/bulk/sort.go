package bulk

import (
	"cmp"
	"encoding/binary"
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

type sortItem struct {
	key   uint64
	index int32
}

// sortFrom sorts items that agree in their first offset bytes. A site's URLs
// share long prefixes and lie far apart in memory, so it compares eight bytes
// at a time, copied next to the index.
func (s *Set) sortFrom(items []sortItem, offset int) {
	for i := range items {
		var key [8]byte
		text := s.At(int(items[i].index))
		copy(key[:], text[min(offset, len(text)):])
		items[i].key = binary.BigEndian.Uint64(key[:])
	}
	slices.SortFunc(items, func(a, b sortItem) int { return cmp.Compare(a.key, b.key) })
	var large sync.WaitGroup
	defer large.Wait()
	for len(items) > 0 {
		tied := 1
		for tied < len(items) && items[tied].key == items[0].key {
			tied++
		}
		switch group := items[:tied]; {
		case tied == 1 || group[0].key == 0:
		case tied > 4096:
			large.Go(func() { s.sortFrom(group, offset+8) })
		default:
			s.sortFrom(group, offset+8)
		}
		items = items[tied:]
	}
}
