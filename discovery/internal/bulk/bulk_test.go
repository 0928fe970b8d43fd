package bulk_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mapstage/mapstage/discovery/internal/bulk"
)

func TestSetAgreesWithMapAndSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var set bulk.Set
	var indexes []int32
	var texts []string
	known := map[string]int{}
	for range 200_000 {
		text := []byte("https://example.com/")[:random.IntN(2)*20]
		for range random.IntN(20) {
			text = append(text, "ab\xff"[random.IntN(3)])
		}
		want, wantFound := known[string(text)]
		if got, found := set.Find(text); got != want || found != wantFound {
			t.Fatalf("Find(%q) = %d, %v; want %d, %v", text, got, found, want, wantFound)
		}
		if !wantFound {
			known[string(text)] = set.Add(text)
			indexes, texts = append(indexes, int32(len(texts))), append(texts, string(text))
		}
	}
	set.Sort(indexes)
	slices.Sort(texts)
	for i, index := range indexes {
		if got := set.At(int(index)); got != texts[i] {
			t.Fatalf("place %d holds %q, want %q", i, got, texts[i])
		}
	}
}
