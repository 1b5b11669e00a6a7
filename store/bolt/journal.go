package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync/atomic"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// A journal is changes that are committed, but not yet under their own keys.
//
// A commit rewrites a page for each conversation in it, several times what an append adds.
// So under heavy load a group only adds its changes to a run of entries at the start of the
// B+tree, which readers lay over the rest. They are flushed, all in one commit, when the
// journal is full, by the first update that has not had to wait, and on closing.
type journal struct {
	changes changes // shared by readers, so never changed
	entries int
	size    int // of the entries' values
}

// journalEntrySize is the size at which an entry ends. Small entries fill their pages well.
const journalEntrySize = 2 << 10

// journalEnd is the lowest key that belongs to callers. The journal's keys are below it.
var journalEnd = []byte{0, 1}

func isJournalKey(key []byte) bool { return bytes.Compare(key, journalEnd) < 0 }

func journalKey(n int) []byte { return binary.BigEndian.AppendUint32([]byte{0, 0}, uint32(n)) }

// with returns the journal that has cs too, and the writes that store its new entries.
func (j journal) with(cs changes) (after journal, writes changes) {
	value := make([]byte, 0, 4*journalEntrySize)
	for i, c := range cs {
		value = appendField(value, c.key)
		value = appendField(value, c.stored)
		if len(value) < journalEntrySize && i < len(cs)-1 {
			continue
		}
		key := journalKey(j.entries)
		writes = append(writes, change{key: key, stored: pages.Encode(key, value)})
		j.entries++
		j.size += len(value)
		value = value[:0]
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

// readJournal returns the journal of a commit.
func readJournal(s *pages.Snapshot) (journal, error) {
	var entries changes
	err := s.Scan(store.Range{To: journalEnd}, func(key, stored []byte) bool {
		entries = append(entries, change{key: key, stored: stored})
		return true
	})
	if len(entries) == 0 && !s.HasJournal {
		return journal{}, nil // there is none, so damage to the first leaf need not stop other reads
	}
	if err != nil {
		return journal{}, journalLost(err)
	}
	if last := len(entries) - 1; last >= 0 && !bytes.Equal(entries[last].key, journalKey(last)) {
		return journal{}, journalLost(errors.New("an entry is missing"))
	}
	j, err := parseJournal(entries)
	if err != nil {
		return journal{}, journalLost(err)
	}
	return j, nil
}

func journalLost(cause error) error {
	if e, ok := errors.AsType[*store.CorruptError](cause); ok {
		cause = e.Err
	}
	return pages.Damage("the latest changes to any conversation may be lost with their journal: %w", cause)
}

// parseJournal returns a journal that does not refer to the entries' memory.
func parseJournal(entries changes) (journal, error) {
	j := journal{entries: len(entries)}
	var writes []change
	for _, entry := range entries {
		value, err := pages.Decode(entry.key, entry.stored)
		if err != nil {
			return journal{}, err
		}
		j.size += len(value)
		for rest := bytes.Clone(value); len(rest) > 0; {
			var c change
			c.key, rest = cutField(rest)
			c.stored, rest = cutField(rest)
			wellFormed := rest != nil && (c.deletes() || pages.KeyMatches(c.key, c.stored))
			if !wellFormed {
				return journal{}, pages.Damage("an entry of the journal is malformed")
			}
			writes = append(writes, c)
		}
	}
	j.changes = latest(writes)
	return j, nil
}

func appendField(dst, field []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(field)))
	return append(dst, field...)
}

// cutField returns nil for an empty field, and a nil rest if b is too short.
func cutField(b []byte) (field, rest []byte) {
	size, n := binary.Uvarint(b)
	if n <= 0 || size > uint64(len(b)-n) {
		return nil, nil
	}
	b = b[n:]
	if size == 0 {
		return nil, b
	}
	return b[:size:size], b[size:]
}

// A journalCache holds the journals of the last two commits, so that transactions
// need not read them.
type journalCache [2]atomic.Pointer[cachedJournal]

type cachedJournal struct {
	txID    uint64
	journal journal
}

func (c *journalCache) put(txID uint64, j journal) { c[txID%2].Store(&cachedJournal{txID, j}) }

// get returns the journal of a commit, and reads it if the cache lacks it.
func (c *journalCache) get(s *pages.Snapshot) (journal, error) {
	cached := c[s.Meta.TxID%2].Load()
	if cached == nil || cached.txID != s.Meta.TxID {
		return readJournal(s)
	}
	return cached.journal, nil
}
