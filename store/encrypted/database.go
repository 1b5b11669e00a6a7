package encrypted

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
)

// The database has a data key of its own. Above all it tells a wrong key from the right
// one, before anything is written under the wrong one.

var errNoDatabaseKey = errors.New("the database has no data key")

// databaseKey returns nil if the database is plain, or has lost its data key to damage.
func (t *tx) databaseKey() (*dataKey, error) {
	found := t.lookUp(record.Global)
	return found.key, found.err
}

// begin gives the database a data key, unless another process has been quicker.
func (t *tx) begin() ([]store.Entry, error) {
	k, err := t.databaseKey()
	if k != nil || err != nil {
		return nil, err
	}
	if err := t.checkMayBegin(); err != nil {
		return nil, err
	}
	return t.storeDatabaseKey(newDataKey(record.Global, ""))
}

// storeDatabaseKey also writes the mark that keeps programs with no key out.
func (t *tx) storeDatabaseKey(k *dataKey) ([]store.Entry, error) {
	entries, err := t.storeDataKey(k)
	return append(entries, record.EncryptionEntry()), err
}

// checkMayBegin refuses a database with no data key, unless it has no plain conversations.
func (t *tx) checkMayBegin() error {
	encrypted, err := t.checkOtherDataKeys()
	if encrypted || err != nil {
		return err
	}
	first, err := t.firstKey(allConversations())
	if first != nil {
		return &store.KeyError{Err: errors.New("it is not encrypted; histctl rekey encrypts it")}
	}
	if err != nil {
		return err
	}
	return t.checkVersion()
}

// checkOtherDataKeys reports whether a database with no data key is encrypted all the same, and so has
// lost it. The app's keys must then open some conversation, or they could be the wrong ones.
func (t *tx) checkOtherDataKeys() (encrypted bool, err error) {
	encrypted = errkind.IsLocked(record.CheckPlain(t.inner))
	var locked error
	for rest := allConversations(); ; {
		key, err := t.firstKey(rest)
		if key == nil {
			return encrypted, cmp.Or(err, locked)
		}
		id, _, _ := record.SplitKey(key)
		switch found := t.lookUp(id); {
		case errkind.IsLocked(found.err):
			encrypted = true
			locked = &store.KeyError{Err: errors.New("the keys fit none of its conversations")}
		case found.key != nil || found.err != nil:
			return true, found.err
		case !encrypted:
			return false, nil
		}
		rest.From = record.Everything(id).To
	}
}

func (t *tx) checkVersion() error {
	version, err := record.ReadVersion(t.inner)
	if version == record.Version1 {
		return fmt.Errorf("encryption: %w", &schema.VersionError{Found: version, Supported: record.CurrentVersion})
	}
	return err
}

func allConversations() store.Range { return store.Range{From: record.Everything(record.Global).To} }

// firstKey returns the first key that the back end has in a range, or nil.
func (t *tx) firstKey(r store.Range) (first []byte, err error) {
	r.Limit = 1
	r.KeysOnly = true
	err = t.inner.Scan(r, func(key, _ []byte) bool {
		first = bytes.Clone(key)
		return false
	})
	return first, err
}
