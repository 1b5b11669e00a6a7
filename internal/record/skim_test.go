package record

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

func billedSample(t *testing.T, text string) []byte {
	turn, err := DecodeTurn(9, sample(t, text))
	if err != nil {
		t.Fatal(err)
	}
	turn.Notes = map[string]string{"n": "v"}
	turn.Billing = canonical.Billing{
		ResponseID: "r", Tier: "flex", CacheWriteHour: 1,
		ServerCalls: map[string]int{"web_search": 1}, Advisors: map[string]canonical.Usage{"m": {Input: 1}},
	}
	data, err := ReplaceHead(sample(t, text), &turn)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSkimAgreesWithDecodeTurnWhateverByteChanges(t *testing.T) {
	longKey := bytes.Replace(sample(t, "x"), []byte{fieldKeyUUID, 0xC4, 16}, []byte{fieldKeyUUID, 0xC4, 17, 0}, 1)
	var s Skimmer
	for _, original := range [][]byte{billedSample(t, "a\n"), billedSample(t, strings.Repeat("compressed ", 50)), longKey} {
		for at := range original {
			data := bytes.Clone(original)
			for b := range 256 {
				data[at] = byte(b)
				want, err := DecodeTurn(9, data)
				got, ok := s.Skim(9, data)
				if ok != (err == nil) {
					t.Fatalf("with %#x at %d, Skim reports %v, and DecodeTurn gives %v", b, at, ok, err)
				}
				sameHead := got.Parent == want.Parent && got.Setup == want.Link.Setup && got.HasUnknown == (len(want.Unknown) > 0)
				if !sameHead || !reflect.DeepEqual(stored.Unescape(got.Blocks), want.Blocks) {
					t.Fatalf("with %#x at %d, got %+v, want %+v", b, at, got, want)
				}
			}
		}
	}
}

func TestSkimmerDoesNotKeepMemoryForEachLargerTurn(t *testing.T) {
	const size = 1 << 20
	var s Skimmer
	for i := range 3 * maxSkimChunks {
		if _, ok := s.Skim(9, sample(t, strings.Repeat("x", size+i<<14))); !ok {
			t.Fatal("the turn was not read")
		}
	}
	if n := len(s.arena.text.chunks); n > maxSkimChunks+1 {
		t.Errorf("it holds %d chunks", n)
	}
}
