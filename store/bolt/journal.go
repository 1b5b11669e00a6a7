package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync/atomic"

	"github.com/histstore/histstore/store"
)

// A journal is changes that are committed, but not yet under their own keys.
//
// A commit rewrites a page for each conversation in it, several times what an append adds.
// So under heavy load a group only adds its changes to a run of entries at the start of the
// tree, which readers lay over the rest. They are settled, all in one commit, when the
// journal is full, by the first update that has not had to wait, and on closing.
type journal struct {
	changes changes // shared by readers, so never changed
	entries int
	size    int
}

const (
	journalEntry = 2 << 10 // bytes; small entries fill their pages well

	// journalFlag, in the bucket's sequence, says that the journal has entries.
	journalFlag = 1 << 63
)

// firstKey is the lowest key that is the callers', and not the journal's.
var firstKey = []byte{0, 1}

func inJournal(key []byte) bool { return bytes.Compare(key, firstKey) < 0 }

func journalKey(n int) []byte { return binary.BigEndian.AppendUint32([]byte{0, 0}, uint32(n)) }

// with returns the journal that has cs too, and the writes that make it so.
func (j journal) with(cs changes) (_ journal, writes changes) {
	value := make([]byte, 0, 4*journalEntry)
	for i, c := range cs {
		if value = appendField(appendField(value, c.key), c.stored); len(value) >= journalEntry || i == len(cs)-1 {
			key := journalKey(j.entries)
			writes = append(writes, change{key: key, stored: encode(key, value)})
			j.entries, j.size, value = j.entries+1, j.size+len(value), value[:0]
		}
	}
	j.changes = merge(nil, j.changes, cs)
	return j, writes
}

// deletions returns the writes that remove the journal's entries.
func (j *journal) deletions() changes {
	writes := make(changes, j.entries)
	for n := range writes {
		writes[n].key = journalKey(n)
	}
	return writes
}

// readJournal sets t.journal. A tree that has none is still of use without its first page.
func (t *tree) readJournal() error {
	var entries changes
	err := t.scan(store.Range{To: firstKey}, func(key, stored []byte) bool {
		entries = append(entries, change{key: key, stored: stored})
		return true
	})
	if n := len(entries); n == 0 && !t.journaled {
		return nil
	} else if err == nil && n > 0 && !bytes.Equal(entries[n-1].key, journalKey(n-1)) {
		err = errors.New("an entry is missing")
	}
	if err == nil {
		t.journal, err = parseJournal(entries)
	}
	if e, ok := errors.AsType[*store.CorruptError](err); ok {
		err = e.Err
	}
	if err != nil {
		return damage("the latest changes to any conversation may be lost with their journal: %w", err)
	}
	return nil
}

// parseJournal returns a journal that does not refer to the entries' memory.
func parseJournal(entries changes) (journal, error) {
	j := journal{entries: len(entries)}
	var writes []change
	for _, entry := range entries {
		value, err := decode(entry.key, entry.stored)
		if err != nil {
			return journal{}, err
		}
		j.size += len(value)
		for rest := bytes.Clone(value); len(rest) > 0; {
			var c change
			c.key, rest = cutField(rest)
			if c.stored, rest = cutField(rest); rest == nil || c.stored != nil && !keyMatches(c.key, c.stored) {
				return journal{}, damage("an entry of the journal is malformed")
			}
			writes = append(writes, c)
		}
	}
	j.changes = latest(writes)
	return j, nil
}

func appendField(dst, field []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// cutField returns nil for an empty field, and a nil rest if b is too short.
func cutField(b []byte) (field, rest []byte) {
	size, n := binary.Uvarint(b)
	switch {
	case n <= 0 || size > uint64(len(b)-n):
		return nil, nil
	case size == 0:
		return nil, b[n:]
	}
	return b[n:][:size:size], b[n:][size:]
}

// journals saves transactions from reading the journal: it holds those of the last two commits.
type journals [2]atomic.Pointer[keptJournal]

type keptJournal struct {
	txid    uint64
	journal journal
}

func (js *journals) keep(txid uint64, j journal) { js[txid%2].Store(&keptJournal{txid, j}) }

// recall sets t.journal, if it can.
func (js *journals) recall(t *tree) bool {
	kept := js[t.meta.txid%2].Load()
	if kept == nil || kept.txid != t.meta.txid {
		return false
	}
	t.journal = kept.journal
	return true
}
