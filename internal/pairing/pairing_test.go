package pairing

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing/pairingtest"
)

func TestTreePairsAsThePlainWayDoes(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var plain pairingtest.Tree
		for range 150 {
			parent := len(plain.Turns)
			if random.IntN(8) == 0 {
				parent = random.IntN(parent + 1)
			}
			plain.Grow(random, parent, 80)
		}
		turns := slices.Clone(plain.Turns)
		for i := range turns {
			turns[i] = pairingtest.Unpaired(turns[i])
		}
		Tree(turns, func(derived canonical.Turn, after Counts) {
			got := fmt.Sprint(idsOf(derived.Blocks), after.Open)
			want := fmt.Sprint(idsOf(plain.Turns[derived.Seq-1].Blocks), len(plain.Open(derived.Seq)))
			if got != want {
				t.Fatalf("seed %d, turn %d: got %s, want %s", seed, derived.Seq, got, want)
			}
		})
	}
}

func TestAResultIsComparedWithFewOfManyCalls(t *testing.T) {
	var s State
	turn := canonical.Turn{Role: canonical.RoleAssistant, Seq: 1}
	for range 1000 {
		turn.Blocks = append(turn.Blocks, canonical.Call("same", "f", "{}"))
	}
	s.Step(&turn)
	for _, id := range []string{"same", "", "unknown", turn.Blocks[500].ID} {
		compared := 0
		for range 1000 {
			compared += len(s.Held.candidates(&canonical.Block{RawID: id}, s.Latest))
		}
		if compared > (few+2)*1000 {
			t.Errorf("1,000 results with the id %q were compared with %d calls", id, compared)
		}
	}
}
