package pages

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/histstore/histstore/store"
)

func TestReadsWhatBboltWrote(t *testing.T) {
	for count, wantLevels := range map[int]int{0: 1, 2: 1, 30: 2, deepCount: 3} {
		s := newSample(t, count)
		if levels := len(s.path(t, 0)); levels != wantLevels {
			t.Fatalf("%d entries have %d levels, want %d", count, levels, wantLevels)
		}
		for i, key := range s.keys {
			if got, err := s.Get(key); err != nil || !bytes.Equal(got, valueOf(i)) {
				t.Fatalf("entry %d of %d = %q, %v", i, count, got, err)
			}
			if got, err := s.Get(append(keyOf(i), 'x')); err != nil || got != nil {
				t.Fatalf("the gap after entry %d of %d = %q, %v", i, count, got, err)
			}
		}
		wantRange(t, s, store.Range{}, s.keys)
		wantRange(t, s, store.Range{From: keyOf(count / 3), To: keyOf(count / 2)}, s.keys[count/3:count/2])
		if faults, err := s.Verify(noHeartbeat); len(faults) > 0 || err != nil {
			t.Errorf("Verify of %d entries = %v, %v", count, faults, err)
		}
		check(t, s.AuditFreelist())
	}
}

// wantRange scans keys in both directions.
func wantRange(t *testing.T, s *sample, keys store.Range, want [][]byte) {
	t.Helper()
	for _, keys.Reverse = range []bool{false, true} {
		got, err := scan(&s.Snapshot, keys)
		if keys.Reverse {
			slices.Reverse(got)
		}
		if err != nil || !sameKeys(got, want) {
			t.Errorf("scan (reverse: %t) = %d keys, %v, want %d", keys.Reverse, len(got), err, len(want))
		}
	}
}

func TestDamageFailsOnlyTheReadsThatMeetIt(t *testing.T) {
	const victim = deepCount / 2
	s := newSample(t, deepCount)
	path := s.path(t, victim)
	branch, leaf := path[1], path[2]
	_, valueStart, _ := leaf.span(leaf.index)
	for want, harm := range map[string]func(fileCopy){
		"checksum mismatch":    func(f fileCopy) { f.page(leaf.id)[valueStart+keySumSize]++ },
		"is unreadable":        func(f fileCopy) { f.page(leaf.id)[valueStart-1]++ },
		"has a bad header":     func(f fileCopy) { clear(f.page(leaf.id)) },
		"beyond the end":       func(f fileCopy) { f.relink(branch, 1<<40) },
		"does not belong":      func(f fileCopy) { f.relink(branch, s.path(t, 0)[2].id) },
		"both linked and free": func(f fileCopy) { f.relink(branch, s.outdatedCopyOf(t, leaf)) },
	} {
		t.Run(want, func(t *testing.T) {
			file := s.copy()
			harm(file)
			damaged, err := Open(file, s.Meta)
			check(t, err)
			_, err = damaged.Get(keyOf(victim))
			wantDamage(t, err, want)
			faults, err := damaged.Verify(noHeartbeat)
			check(t, err)
			wantDamage(t, errors.Join(faults...), want)
			if got, err := damaged.Get(keyOf(0)); err != nil || !bytes.Equal(got, valueOf(0)) {
				t.Errorf("an entry far from the damage = %q, %v", got, err)
			}
		})
	}
}

// outdatedCopyOf returns the free page that once was the leaf.
func (s *sample) outdatedCopyOf(t *testing.T, leaf Step) uint64 {
	for i := range s.free.len() {
		p, err := s.page(s.free.id(i))
		if err == nil && p.leaf && bytes.Equal(p.key(0), leaf.key(0)) {
			return p.id
		}
	}
	t.Fatal("the leaf has no outdated copy")
	return 0
}

func TestCycleEnds(t *testing.T) {
	s := newSample(t, deepCount)
	root := s.path(t, 0)[0]
	file := s.copy()
	file.relink(root, root.id)
	_, err := inspect(t, file).LastCommit.Get(keyOf(0))
	wantDamage(t, err, "cycle")
}

// FuzzDamage changes one byte. No call may panic, and a scan that succeeds has every key.
func FuzzDamage(f *testing.F) {
	s := newSample(f, 30)
	for id := range s.Meta.HighWater {
		for _, offset := range []uint64{0, 8, 10, 12, 16, 20, 24, 28} {
			f.Add(id*minPageSize+offset, byte(0x41))
		}
	}
	f.Fuzz(func(t *testing.T, offset uint64, flip byte) {
		file := s.copy()
		check(t, s.WriteCloseMark(file))
		file[offset%uint64(len(file))] ^= flip
		in := inspect(t, file)
		_, err := in.Recover(noHeartbeat, discard, discard)
		check(t, err)
		got, err := scan(&in.LastCommit, store.Range{})
		if err != nil {
			wantDamage(t, err, "")
		} else if !sameKeys(got, s.keys) {
			t.Errorf("a scan gave %d keys of %d, and no error", len(got), len(s.keys))
		}
	})
}
