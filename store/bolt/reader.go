package bolt

import (
	"cmp"
	"fmt"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// A snapshot is the database as one commit left it.
type snapshot struct {
	pages.Snapshot
	journal journal
}

// A reader implements [store.Reader]. It reads three layers, of which the first
// that has a key wins: the writes of the group so far, the journal, and the pages.
type reader struct {
	path     string
	snapshot *snapshot
	pending  changeBuffer
	failed   bool // a read has met damage
}

func (r *reader) Get(key []byte) ([]byte, error) {
	if isJournalKey(key) {
		return nil, nil
	}
	for _, layer := range [...]changes{r.pending.changes, r.snapshot.journal.changes} {
		i, found := layer.search(key)
		if !found {
			continue
		}
		if layer[i].deletes() {
			return nil, nil
		}
		return pages.Decode(key, layer[i].stored)
	}
	value, err := r.snapshot.Get(key)
	if err != nil {
		return nil, r.fail(err, checksum.Conversation(key))
	}
	return value, nil
}

func (r *reader) Scan(keys store.Range, fn func(key, value []byte) bool) error {
	var valueErr error
	visited := 0
	keyErr := r.scanStored(keys, func(key, stored []byte) bool {
		var value []byte
		if !keys.KeysOnly {
			value, valueErr = pages.Decode(key, stored)
		}
		visited++
		return valueErr == nil && fn(key, value) && visited != keys.Limit
	})
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return r.fail(err, soleConversation(keys))
	}
	return nil
}

// soleConversation returns the conversation to which all of keys belong, or "".
func soleConversation(keys store.Range) string {
	id := checksum.Conversation(keys.From)
	if keys.To == nil || string(keys.To) > id+"\x01" {
		return ""
	}
	return id
}

// scanStored visits the current entries in order, without decoding their values.
func (r *reader) scanStored(keys store.Range, visit pages.Visitor) error {
	if isJournalKey(keys.From) {
		keys.From = journalEnd
	}
	scanPages := func(visit pages.Visitor) error {
		return r.snapshot.Scan(keys, visit)
	}
	scanCommitted := func(visit pages.Visitor) error {
		return r.snapshot.journal.changes.overlay(keys, visit, scanPages)
	}
	return r.pending.changes.overlay(keys, visit, scanCommitted)
}

// fail names the file in err, and the conversation unless one is named.
func (r *reader) fail(err error, conversation string) error {
	r.failed = true
	return fmt.Errorf("%s: %w", r.path, pages.InConversation(err, conversation))
}
