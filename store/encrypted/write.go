package encrypted

import (
	"fmt"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A sealer turns the entries of one update into those that the back end stores.
//
// A conversation's data key follows its header: it is wrapped for the owner that
// the header names, and is deleted with it.
type sealer struct {
	*tx
	headers map[string][]byte // the last write of each header, by conversation
	sealed  []store.Entry
}

func (t *tx) seal(entries []store.Entry) ([]store.Entry, error) {
	s := sealer{tx: t, headers: map[string][]byte{}, sealed: make([]store.Entry, 0, len(entries))}
	for _, e := range entries {
		if record.IsHeaderKey(e.Key) {
			s.headers[string(conversationOf(e.Key))] = e.Value
		}
	}
	for id, header := range s.headers {
		if err := s.follow(id, header); err != nil {
			return nil, err
		}
	}
	for _, e := range entries {
		if err := s.add(e); err != nil {
			return nil, err
		}
	}
	return s.sealed, nil
}

func (s *sealer) add(e store.Entry) (err error) {
	id := string(conversationOf(e.Key))
	var k *dataKey
	switch {
	case isOwn(e.Key):
		err = fmt.Errorf("key %.80q is kept for encryption's own use", e.Key)
	case staysPlain(e.Key, e.Value):
	case e.Value == nil:
		k, err = s.lookUp(id).keyIfAny()
	default:
		k, err = s.keyToWrite(id)
	}
	if err != nil {
		return err
	}
	s.sealed = append(s.sealed, k.sealEntry(e))
	return nil
}

// sealEntry returns a write as the back end gets it. With no data key, that is the same.
func (k *dataKey) sealEntry(e store.Entry) store.Entry {
	if k != nil && e.Value != nil {
		e.Value = k.seal(e.Key, e.Value)
	}
	e.Key = k.hideHash(e.Key)
	return e
}

// keyToWrite returns a conversation's data key, and makes one if need be. It
// returns nil for a conversation that stays plain until Rekey reaches it.
func (s *sealer) keyToWrite(id string) (*dataKey, error) {
	found := s.lookUp(id)
	if found.key != nil || found.err != nil {
		return found.key, found.err
	}
	if found.plain {
		first, err := s.firstKey(record.Everything(id))
		if first != nil || err != nil {
			return nil, err
		}
	}
	if id == record.Global {
		return nil, errNoDatabaseKey
	}
	k := newDataKey(id, record.OwnerOf(s.headers[id]))
	s.remember(id, &lookup{key: k})
	return k, s.wrap(k)
}

// follow brings a conversation's data key into line with the header that is written.
func (s *sealer) follow(id string, header []byte) error {
	if header == nil {
		s.sealed = append(s.sealed, store.Entry{Key: record.DataKeyKey(id)})
		return nil
	}
	k := s.lookUp(id).key
	owner := record.OwnerOf(header)
	if k == nil || k.owner == owner && !k.spoiled {
		return nil
	}
	k.owner = owner
	return s.wrap(k)
}

// wrap stores a data key. It checks the database's key first, or a program that
// has missed a rotation would go on using keys that are about to be destroyed.
func (s *sealer) wrap(k *dataKey) error {
	database, err := s.databaseKey()
	if err != nil {
		return err
	}
	if database == nil {
		return errNoDatabaseKey
	}
	entries, err := s.storeDataKey(k)
	s.sealed = append(s.sealed, entries...)
	return err
}
