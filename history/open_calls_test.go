package history_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/pairing/pairingtest"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

func blockIDs(blocks []canonical.Block) []string {
	var ids []string
	for _, b := range blocks {
		ids = append(ids, b.ID)
	}
	return ids
}

func storedHeader(t tester, s store.Store) (h *record.Header) {
	ok(t, s.View(background, func(r store.Reader) (err error) {
		h, err = record.DecodeHeader(must(r.Get(record.HeaderKey("c"))))
		return err
	}))
	return h
}

func overflowKeys(t tester, s store.Store) (keys [][]byte) {
	ok(t, s.View(background, func(r store.Reader) error {
		return r.Scan(record.Overflow("c"), func(key, _ []byte) bool {
			keys = append(keys, slices.Clone(key))
			return true
		})
	}))
	return keys
}

func randomParent(random *rand.Rand, head, last int) int {
	switch random.IntN(12) {
	case 0:
		return 1 + random.IntN(last)
	case 1, 2:
		return max(last-random.IntN(4), 1)
	}
	return head
}

func TestAppendsPairAsThePlainWayDoes(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			s := storeOfVersion(t, bothVersions[min(seed%4, 1)])
			h := over(t, s)
			c := h.Conversation("c")
			var plain pairingtest.Tree
			width := []int{60, 200, 600}[seed%3]
			must(h.Import(background, canonical.Conversation{ID: "c", Turns: []canonical.Turn{plain.Grow(random, 0, width)}}, history.ImportOptions{}))
			for head := 1; len(plain.Turns) < 70; {
				parent := randomParent(random, head, len(plain.Turns))
				if random.IntN(2) == 0 {
					ok(t, c.Rewind(background, parent))
				}
				var turns []canonical.Turn
				head = parent
				for range 1 + random.IntN(2) {
					turns = append(turns, pairingtest.Unpaired(plain.Grow(random, head, width)))
					head = len(plain.Turns)
				}
				for _, stored := range must(c.AppendWith(background, history.AppendOptions{Parent: parent}, turns...)).Turns {
					equal(t, blockIDs(stored.Blocks), blockIDs(plain.Turns[stored.Seq-1].Blocks))
				}
				equal(t, slices.Equal(blockIDs(must(c.Pending(background))), plain.Open(head)), true)
				if random.IntN(10) == 0 {
					equal(t, must(h.Verify(background)), nil)
				}
				if header := storedHeader(t, s); random.IntN(10) == 0 && header.LatestLeftOut == 0 {
					header.Overflows = false // as a release that has no overflow leaves it
					putEntries(t, s, store.Entry{Key: record.HeaderKey("c"), Value: header.Encode()})
				}
			}
		})
	}
}

func TestImportsPairAsThePlainWayDoes(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			h := over(t, storeOfVersion(t, bothVersions[min(seed%4, 1)]))
			var plain pairingtest.Tree
			width := []int{5, 100, 500}[seed%3]
			plain.Grow(random, 0, width)
			for range 3 {
				var growing []canonical.Conversation // one commit extends the conversation once or twice
				for range 1 + random.IntN(2) {
					for range 15 {
						plain.Grow(random, randomParent(random, len(plain.Turns), len(plain.Turns)), width)
					}
					growing = append(growing, canonical.Conversation{ID: "c", Turns: plain.Turns})
				}
				for _, done := range must(h.ImportAll(background, growing, history.ImportOptions{Branch: true})) {
					ok(t, done.Err)
					for _, stored := range done.Turns {
						equal(t, slices.Equal(blockIDs(stored.Blocks), blockIDs(plain.Turns[stored.Seq-1].Blocks)), true)
					}
				}
				equal(t, must(h.Verify(background)), nil)
			}
		})
	}
}

func TestOnlyTooManyLatestCallsLeaveTheHeader(t *testing.T) {
	s := storeOfVersion(t, record.Version2)
	c := over(t, s).Conversation("c")
	say(c, canonical.User("go"), calling(numberedIDs(257)...))
	equal(t, storedHeader(t, s).LatestLeftOut, 257)

	say(c, canonical.Result("", "ok"))
	equal(t, storedHeader(t, s).LatestLeftOut, 0)
	equal(t, len(storedHeader(t, s).Open), 256)
	equal(t, overflowKeys(t, s), nil)
}

func TestVersion1HasNoOverflow(t *testing.T) {
	s := storeOfVersion(t, record.Version1)
	c := over(t, s).Conversation("c")
	say(c, canonical.User("go"), calling(numberedIDs(300)...))
	equal(t, len(storedHeader(t, s).Open), 300)

	say(c, canonical.User("stop"), calling("a"))
	equal(t, storedHeader(t, s).Overflows, false)
	equal(t, overflowKeys(t, s), nil)
}

func TestRedactionKeepsTheOverflow(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("pin 00042"), calling(numberedIDs(300)...))
	done := must(c.Redact(background, history.RedactOptions{Pattern: regexp.MustCompile("00042")}))
	equal(t, done, history.Redaction{Conversations: 1, Turns: 1, Matches: 1, Kept: 1})
	equal(t, say(c, canonical.Result("id00042", "ok"))[0].Blocks[0].ID != "", true)
}

func TestALossInTheOverflowIsFoundAndMended(t *testing.T) {
	s := storeOfVersion(t, record.Version2)
	h := over(t, s)
	say(h.Conversation("c"), canonical.User("go"), calling(numberedIDs(300)...))
	putEntries(t, s, store.Entry{Key: overflowKeys(t, s)[0]})
	equal(t, len(must(h.Verify(background))), 1)
	equal(t, must(h.Mend(background)), nil)
}

func TestSiblingsFollowFromTheParents(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tree := treeOf(120, func(seq int) int { return []int{seq - 1, seq - 1, random.IntN(seq), seq / 20}[random.IntN(4)] })
	tree.Head = 100
	h := inMemory(t)
	must(h.Import(background, tree, history.ImportOptions{}))
	leadsTo := func(ancestor, seq int) bool {
		for seq > ancestor {
			seq = tree.Turns[seq-1].Parent
		}
		return seq == ancestor
	}
	for _, turn := range tree.Turns {
		var got, want []string
		for _, s := range must(h.Conversation("c").Siblings(background, turn.Seq)) {
			got = append(got, fmt.Sprint(s.Turn.Seq, s.Live, s.Tip))
		}
		for _, other := range tree.Turns {
			if other.Parent != turn.Parent {
				continue
			}
			tip := len(tree.Turns)
			for !leadsTo(other.Seq, tip) {
				tip--
			}
			want = append(want, fmt.Sprint(other.Seq, leadsTo(other.Seq, tree.Head), tip))
		}
		equal(t, got, want)
	}
}
