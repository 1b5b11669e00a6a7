package encrypted

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
)

// A conversation's data key is stored twice, as no turn can be read without it: in a table
// of them all, and in the header, where most transactions get it with their first read.

// noteHeader takes the data key from a header that has been read, if it opens.
func (t *tx) noteHeader(id string, header []byte) {
	if t.known[id] != nil {
		return
	}
	if k, _ := t.openCopy(id, copyIn(header)); k != nil {
		t.remember(id, &lookup{key: k})
	}
}

// readCopies returns the copy in the table, and the one in the header. One that is damaged is nil.
func (t *tx) readCopies(id string) (inTable, inHeader []byte, err error) {
	inTable, err = t.getUnlessDamaged(record.DataKeyKey(id))
	if err != nil || id == record.Global {
		return inTable, nil, err
	}
	header, err := t.getUnlessDamaged(record.HeaderKey(id))
	return inTable, copyIn(header), err
}

func (t *tx) getUnlessDamaged(place []byte) ([]byte, error) {
	stored, err := t.inner.Get(place)
	if errkind.IsDamage(err) {
		return nil, nil
	}
	return stored, err
}

// readDataKey returns the first copy that opens. A data key that is lost counts as none.
func (t *tx) readDataKey(id string) (*dataKey, error) {
	inTable, inHeader, err := t.readCopies(id)
	if err != nil {
		return nil, err
	}
	var locked error
	for _, stored := range [][]byte{inTable, inHeader} {
		k, err := t.openCopy(id, stored)
		switch {
		case errkind.IsLocked(err): // or this copy was altered
			locked = cmp.Or(locked, err)
		case k != nil || err != nil && !errkind.IsDamage(err):
			return k, err
		}
	}
	return nil, locked
}

func (t *tx) openCopy(id string, stored []byte) (*dataKey, error) {
	if stored == nil {
		return nil, nil
	}
	k, wrapped, err := parseDataKey(id, stored)
	if err != nil {
		return nil, err
	}
	keys, err := t.keysFor(k)
	if err == nil {
		err = k.unwrap(wrapped, keys)
	}
	if err != nil {
		return nil, err
	}
	return k, nil
}

// CheckDataKey implements [record.KeyChecker].
func (t *tx) CheckDataKey(id string) (owner string, err error) {
	found := t.lookUp(id)
	if found.key == nil {
		return "", found.err
	}
	err = t.compareCopies(found.key)
	if found.key.spoiled {
		err = damage(id, errors.New("one copy of its data key is lost or altered"))
	}
	return found.key.owner, err
}

// compareCopies marks a conversation's data key as spoiled unless its two copies are the same.
func (t *tx) compareCopies(k *dataKey) error {
	inTable, inHeader, err := t.readCopies(k.id)
	k.spoiled = err == nil && !bytes.Equal(inTable, inHeader)
	return err
}

// A header's trailer is the data key, and then its length in this many bytes.
const lengthSize = 2

// cutTrailer returns two nils for a value that is not a sealed header.
func cutTrailer(header []byte) (sealed, trailer []byte) {
	end := len(header) - lengthSize
	if end < 0 || !record.IsSealed(header) {
		return nil, nil
	}
	start := end - int(binary.BigEndian.Uint16(header[end:]))
	if start < 0 {
		return nil, nil
	}
	return header[:start], header[start:]
}

// copyIn returns the stored data key in a header, or nil.
func copyIn(header []byte) []byte {
	_, trailer := cutTrailer(header)
	return trailer[:max(len(trailer)-lengthSize, 0)]
}
