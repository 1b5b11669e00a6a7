package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/histstore/histstore/store"
)

func setChild(data []byte, parent rawPage, i int, child uint64) {
	binary.NativeEndian.PutUint64(pageOf(data, parent.id)[elementAt(i)+8:], child)
}

// outdatedCopy returns a link to a leaf, and a free page that once was that leaf.
func (f *fixture) outdatedCopy(t *testing.T) (parent rawPage, i int, id uint64) {
	for _, parent := range f.branches[1:] {
		for i := range parent.count {
			if !bytes.HasPrefix(parent.key(i), []byte(chatID(12))) {
				continue
			}
			for _, id := range f.free {
				p := rawPageAt(f.data, id)
				if p.isLeaf() && bytes.Equal(p.key(0), parent.key(i)) {
					return parent, i, id
				}
			}
		}
	}
	t.Fatal("the fixture has no outdated leaf")
	return
}

// freeLivePage makes the list of free pages name a leaf, and stay in order.
func (f *fixture) freeLivePage(data []byte) {
	for i, id := range f.free {
		next := id + 1
		if slices.ContainsFunc(f.leaves[1:], func(p rawPage) bool { return p.id == next }) {
			binary.NativeEndian.PutUint64(pageOf(data, f.meta.Freelist)[headerSize+8*i:], next)
			return
		}
	}
}

func TestDamage(t *testing.T) {
	f := newFixture(t)
	m := f.meta
	root := f.branches[0]
	branch := f.branches[2]
	leaf := f.leaves[len(f.leaves)/2]
	zero := func(id uint64) func([]byte) { return func(d []byte) { clear(pageOf(d, id)) } }
	flip := func(id uint64, at int) func([]byte) { return func(d []byte) { pageOf(d, id)[at] ^= 0x7f } }
	_, valueStart := leaf.keySpan(1)
	oldParent, oldIndex, old := f.outdatedCopy(t)
	const all = 20
	for name, test := range map[string]struct {
		harm             func([]byte)
		unreadable, lost int // at most
	}{
		"value":                     {flip(leaf.id, valueStart+2), 1, 1},
		"key":                       {flip(leaf.id, valueStart-1), 2, 1},
		"giant value size":          {flip(leaf.id, headerSize+elementSize+15), 2, 1},
		"giant overflow":            {flip(leaf.id, 15), 2, 0},
		"leaf's count":              {flip(leaf.id, 10), 2, 0},
		"zeroed leaf":               {zero(leaf.id), 2, leaf.count},
		"zeroed first leaf":         {zero(f.leaves[0].id), 1, f.leaves[0].count},
		"zeroed branch":             {zero(branch.id), all - 1, 0},
		"branch in reach of merges": {flip(branch.id, headerSize+2), all - 1, 0},
		"zeroed root":               {zero(root.id), all, 0},
		"zeroed bucket page":        {zero(m.Buckets), all, 0},
		"branch links itself":       {func(d []byte) { setChild(d, branch, 0, branch.id) }, 2, 0},
		"link skips a level":        {func(d []byte) { setChild(d, root, root.count-1, f.branches[len(f.branches)-1].child(0)) }, all - 1, 0},
		"link to outdated leaf":     {func(d []byte) { setChild(d, oldParent, oldIndex, old) }, 2, 20},
		"zeroed freelist":           {zero(m.Freelist), 0, 0},
		"giant freelist":            {flip(m.Freelist, 14), 0, 0},
		"freelist names a leaf":     {f.freeLivePage, 2, 20},
		"zeroed newest meta":        {zero(m.TxID % 2), 0, 0},
		"flipped newest meta":       {flip(m.TxID%2, 64), 0, 0},
		"zeroed older meta":         {zero((m.TxID + 1) % 2), 0, 0},
		"both meta pages zeroed":    {func(d []byte) { clear(d[:2*pageSize]) }, all, 0},
	} {
		for _, crashed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/crashed=", crashed), func(t *testing.T) {
				data := f.copy(crashed)
				test.harm(data)
				o := f.try(t, data)
				wronglyRefused := o.refused && test.unreadable < all
				unreported := !o.refused && len(o.faults) == 0
				tooHarmful := len(o.unreadable) > test.unreadable || o.lost > test.lost
				if wronglyRefused || unreported || tooHarmful {
					t.Errorf("refused: %t, unreadable: %d, lost: %d, faults: %.200v", o.refused, len(o.unreadable), o.lost, o.faults)
				}
			})
		}
	}
}

func TestDamagedValueNamesItsConversation(t *testing.T) {
	f := newFixture(t)
	data := f.copy(false)
	data = bytes.ReplaceAll(data, []byte(f.want[string(turnKey(chatID(5), 0))][:20]), make([]byte, 20))
	s := openAt(t, f.place(t, data), Options{})
	faults := must(s.Verify(t.Context()))
	if len(faults) != 1 || wantCorrupt(t, faults[0]) != chatID(5) {
		t.Errorf("Verify = %v", faults)
	}
	_, _, err := s.Compact(t.Context())
	wantCorrupt(t, err)
	wantCorrupt(t, s.Backup(t.Context(), f.path+".bak"))
	wantFiles(t, f.path, "test.db", "test.db.lock", "test.db.wait")

	check(t, write(s, store.Entry{Key: turnKey(chatID(5), 0)}))
	wantSound(t, s)
}

func TestCompactRebuildsBookkeeping(t *testing.T) {
	f := newFixture(t)
	for _, id := range []uint64{f.meta.Freelist, f.meta.TxID % 2, f.meta.Buckets} {
		data := f.copy(false)
		clear(pageOf(data, id))
		s := openAt(t, f.place(t, data), Options{})
		wantCorrupt(t, write(s, set("a", "1")))
		_, _, err := s.Compact(t.Context())
		check(t, err)
		wantSound(t, s)
		wantContents(t, s, f.want)
		check(t, write(s, set("a", "1")))
		check(t, s.Close())
	}
}

func TestSalvageOfInterruptedCopyOfBackup(t *testing.T) {
	s, backup := openAt(t, tempPath(t), Options{}), tempPath(t)
	must(appendTurns(s, "a", slices.Repeat([][]byte{make([]byte, 4000)}, 3*batchSize/4000)...))
	check(t, s.Backup(t.Context(), backup))
	check(t, os.Truncate(backup, batchSize))
	report := must(Salvage(t.Context(), backup, tempPath(t), SalvageOptions{}))
	if report.Entries < batchSize/4000*9/10 || report.Uncertain > 0 || len(report.Faults) == 0 {
		t.Errorf("Salvage = %+v", report)
	}
}

func TestScavenge(t *testing.T) {
	f := newFixture(t)
	data := f.copy(false)
	clear(pageOf(data, f.meta.Freelist))
	clear(pageOf(data, f.branches[2].id))
	certain, report := f.salvage(t, f.place(t, data))
	if report.Uncertain == 0 || report.Entries != len(certain) || len(certain) == len(f.want) {
		t.Fatalf("Salvage = %+v", report)
	}
	into := tempPath(t)
	must(Salvage(t.Context(), f.path, into, SalvageOptions{Scavenge: true}))
	got := must(read(openAt(t, into, Options{}), store.Range{}))
	for key := range f.want {
		if value, ok := certain[key]; got[key] == "" || ok && got[key] != value {
			t.Fatalf("Scavenge lost or replaced an entry of %.6q", key)
		}
	}
}

// harm does one random damage, and returns its kind.
func (f *fixture) harm(rng *rand.Rand, data []byte) (string, []byte) {
	id := rng.Uint64N(f.meta.HighWater)
	if rng.IntN(3) == 0 { // few pages have a say in the structure
		m := f.meta
		id = []uint64{0, 1, m.Buckets, m.Freelist, f.branches[0].id, f.branches[1].id, f.branches[2].id}[rng.IntN(7)]
	}
	p := pageOf(data, id)
	switch rng.IntN(8) {
	case 0:
		return "truncated", data[:rng.IntN(len(data))]
	case 1:
		clear(p)
		return "zeroed page", data
	case 2:
		copy(p[rng.IntN(4)*4096:], noise(rng, 512<<rng.IntN(4)))
		return "garbage block", data
	case 3, 4:
		p[rng.IntN(len(p))] ^= byte(1 + rng.IntN(255))
		return "flipped byte", data
	default:
		p[rng.IntN(16<<rng.IntN(5))] ^= 1 << rng.IntN(8)
		return "flipped header bit", data
	}
}

func TestRandomDamage(t *testing.T) {
	f, counts := newFixture(t), map[string]int{}
	for round := range rounds(16) {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			kind, data := f.harm(rand.New(rand.NewPCG(uint64(round), 0)), f.copy(round%2 == 0))
			result := "harmless"
			switch o := f.try(t, data); {
			case o.refused:
				result = "refused at open"
			case len(o.unreadable) > 0:
				result = "some reads refused"
			case len(o.faults) > 0:
				result = "reported, all readable"
			}
			counts[kind+": "+result]++
		})
	}
	t.Log(counts)
}
