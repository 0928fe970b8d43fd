package robots

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/mapstage/mapstage/discovery/glob"
)

const (
	keySize = 4
	// fewRules is how many rules are quicker to try in turn than to look up.
	fewRules = 8
)

// ruleIndex finds the deciding rule without trying them all. A rule is filed
// under a key: keySize bytes of its literal text, which every path that it
// matches must hold too.
type ruleIndex struct {
	rules   []rule  // highest rank first
	unfiled []int32 // the rules without a key, in order
	// A hash table with chains in rule order. It takes a look-up for each byte
	// of each URL, for which a map is several times too slow.
	heads []int32 // by slot: the first rule there, or len(rules)
	next  []int32 // by rule: the next in its slot, or len(rules)
}

func newRuleIndex(rules []rule) ruleIndex {
	slices.SortFunc(rules, func(a, b rule) int {
		return cmp.Or(b.rank-a.rank, strings.Compare(a.glob, b.glob))
	})
	x := ruleIndex{rules: slices.Compact(rules)}
	count := int32(len(x.rules))
	var uses map[string]int
	if count > fewRules {
		x.heads = slices.Repeat([]int32{count}, 16<<bits.Len(uint(count)))
		x.next = make([]int32, count)
		uses = countKeys(x.rules)
	}
	for i := count - 1; i >= 0; i-- {
		keys := keysOf(x.rules[i].glob)
		if x.heads == nil || len(keys) == 0 {
			x.unfiled = append(x.unfiled, i)
			continue
		}
		rarest := slices.MinFunc(keys, func(a, b string) int { return uses[a] - uses[b] })
		head := &x.heads[x.slot(rarest)]
		x.next[i], *head = *head, i
	}
	slices.Reverse(x.unfiled)
	return x
}

func countKeys(rules []rule) map[string]int {
	uses := map[string]int{}
	for _, r := range rules {
		for _, key := range keysOf(r.glob) {
			uses[key]++
		}
	}
	return uses
}

func keysOf(pattern string) (keys []string) {
	for literal := range strings.SplitSeq(pattern, "*") {
		for ; len(literal) >= keySize; literal = literal[1:] {
			keys = append(keys, literal[:keySize])
		}
	}
	return keys
}

func (x *ruleIndex) slot(key string) int {
	word := uint64(key[0]) | uint64(key[1])<<8 | uint64(key[2])<<16 | uint64(key[3])<<24
	return int(word*0x9E3779B97F4A7C15>>32) & (len(x.heads) - 1)
}

func (x *ruleIndex) allows(path string) bool {
	none := int32(len(x.rules))
	best := none
	for _, i := range x.unfiled {
		if glob.Match(x.rules[i].glob, path) {
			best = i
			break
		}
	}
	for at := 0; x.heads != nil && at+keySize <= len(path); at++ {
		key := path[at : at+keySize]
		i := x.heads[x.slot(key)]
		if i >= best || strings.Index(path, key) < at { // a repeated key was tried already
			continue
		}
		for ; i < best; i = x.next[i] {
			if glob.Match(x.rules[i].glob, path) {
				best = i
			}
		}
	}
	return best == none || x.rules[best].allow
}
