package bolt

import (
	"bytes"
	"encoding/binary"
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
	journalGroup = 12      // the fewest updates that begin a journal
	journalLimit = 2 << 20 // bytes; it bounds the commit that settles them
	journalEntry = 2 << 10 // bytes; small entries fill their pages well

	// journalFlag, in the bucket's sequence, says that the journal has entries.
	journalFlag = 1 << 63
)

var journalKeys = store.Range{To: []byte{0, 1}}

func journalKey(n int) []byte { return binary.BigEndian.AppendUint32([]byte{0, 0}, uint32(n)) }

func inJournal(key []byte) bool { return bytes.Compare(key, journalKeys.To) < 0 }

// takes reports whether the changes of a group are to go into the journal.
func (j *journal) takes(cs changes, updates int, queued bool) bool {
	size := j.size
	for _, c := range cs {
		size += len(c.key) + len(c.stored)
	}
	return size <= journalLimit && (updates >= journalGroup || queued && j.entries > 0)
}

// postpone returns the batch that adds cs to the journal.
func (t *tree) postpone(cs changes) (batch, error) {
	j := t.journal
	var writes changes
	var value []byte
	for i, c := range cs {
		if value = appendField(appendField(value, c.key), c.stored); len(value) >= journalEntry || i == len(cs)-1 {
			key := journalKey(j.entries)
			writes = append(writes, change{key: key, stored: encode(key, value)})
			j.entries, j.size, value = j.entries+1, j.size+len(value), value[:0]
		}
	}
	j.changes = merge(nil, j.changes, cs)
	b, err := t.vet(writes)
	b.journal = j
	return b, err
}

// settle returns the batch that empties the journal, and writes cs after its changes.
func (t *tree) settle(cs changes) (batch, error) {
	j := t.journal
	writes := make(changes, j.entries)
	for n := range writes {
		writes[n].key = journalKey(n)
	}
	return t.vet(merge(writes, j.changes, cs))
}

// readJournal sets t.journal. A tree that has none is still of use without its first page.
func (t *tree) readJournal() error {
	var j journal
	sound := true
	err := t.scan(journalKeys, func(key, stored []byte) bool {
		sound = bytes.Equal(key, journalKey(j.entries)) && j.read(key, stored) == nil
		return sound
	})
	if !sound || err != nil && (t.journaled || j.entries > 0) {
		return damage("the journal is unreadable, so the latest changes to any conversation may be lost")
	}
	t.journal = j
	return nil
}

// read adds a copy of an entry to j.
func (j *journal) read(key, stored []byte) error {
	value, err := decode(key, stored)
	if err != nil {
		return err
	}
	var cs changes
	for rest := bytes.Clone(value); len(rest) > 0; {
		var c change
		c.key, rest = cutField(rest)
		if c.stored, rest = cutField(rest); rest == nil || c.stored != nil && !keyMatches(c.key, c.stored) {
			return damage("an entry of the journal is malformed")
		}
		cs = append(cs, c)
	}
	j.changes, j.entries, j.size = merge(nil, j.changes, cs), j.entries+1, j.size+len(value)
	return nil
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
