package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/histstore/histstore/store"
)

func TestInspectRefusesOtherFiles(t *testing.T) {
	for _, data := range [][]byte{nil, []byte("[]"), make([]byte, 1<<16)} {
		if _, err := Inspect(data); !errors.Is(err, store.ErrNotDatabase) {
			t.Errorf("%d bytes: got %v", len(data), err)
		}
	}
}

func TestCommitIsFoundWithoutItsMeta(t *testing.T) {
	s := newSample(t, 30)
	file := s.copy()
	clear(file.page(s.Meta.TxID % 2))
	in := inspect(t, file)
	wantDamage(t, errors.Join(in.Faults...), "meta page of the last commit")
	if got, err := in.LastCommit.Get(keyOf(7)); err != nil || !bytes.Equal(got, valueOf(7)) {
		t.Errorf("Get = %q, %v", got, err)
	}
}

func TestCloseMarkStandsInForTheBucket(t *testing.T) {
	s := newSample(t, 30)
	file := s.copy()
	clear(file.page(s.Meta.Buckets))
	wantDamage(t, inspect(t, file).Fatal, "bad header")

	check(t, s.WriteCloseMark(file))
	in := inspect(t, file)
	check(t, in.Fatal)
	wantDamage(t, errors.Join(in.Faults...), "bad header")
	if got, err := scan(&in.LastCommit, store.Range{}); err != nil || !sameKeys(got, s.keys) {
		t.Errorf("scan = %d keys, %v", len(got), err)
	}
}

func TestFreelistThatNamesAPageInUse(t *testing.T) {
	s := newSample(t, 30)
	file := s.copy()
	lastID := file.page(s.Meta.Freelist)[headerSize+8*(s.free.len()-1):]
	binary.NativeEndian.PutUint64(lastID, s.root)

	crashed := inspect(t, file)
	check(t, errors.Join(crashed.Faults...))
	wantDamage(t, crashed.LastCommit.AuditFreelist(), "both linked and free")

	check(t, s.WriteCloseMark(file))
	closed := inspect(t, file)
	wantDamage(t, errors.Join(closed.Faults...), "fails its checksum")
	wantDamage(t, closed.LastCommit.RequireFreelist(), "unreadable")
}

func TestRecoverFindsUnlinkedLeaves(t *testing.T) {
	s := newSample(t, deepCount)
	recoverFrom := func(file fileCopy) (current, uncertain int) {
		keepCurrent := func(_, stored []byte) error {
			if bytes.Contains(stored, []byte("outdated")) {
				return errors.New("an outdated entry passed for current")
			}
			current++
			return nil
		}
		keepUncertain := func(_, _ []byte) error {
			uncertain++
			return nil
		}
		faults, err := inspect(t, file).Recover(noHeartbeat, keepCurrent, keepUncertain)
		check(t, err)
		wantDamage(t, errors.Join(faults...), "bad header")
		return current, uncertain
	}

	file := s.copy()
	clear(file.page(s.root))
	if current, uncertain := recoverFrom(file); current != deepCount || uncertain != 0 {
		t.Errorf("without the root: %d current and %d uncertain", current, uncertain)
	}
	clear(file.page(s.Meta.Freelist))
	if current, uncertain := recoverFrom(file); current != 0 || uncertain != 2*deepCount {
		t.Errorf("without the list of free pages too: %d current and %d uncertain", current, uncertain)
	}
}
