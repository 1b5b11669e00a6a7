package encrypted

import (
	"bytes"
	"cmp"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// Get implements [store.Reader].
func (t *tx) Get(key []byte) ([]byte, error) {
	if isOwn(key) {
		return nil, nil
	}
	place, err := t.placeOf(key)
	if err != nil {
		return nil, err
	}
	stored, err := t.inner.Get(place)
	if stored == nil || staysPlain(key, stored) {
		return stored, err
	}
	id := string(conversationOf(key))
	if record.IsHeaderKey(key) {
		t.noteHeader(id, stored)
	}
	return t.lookUp(id).value(key, stored, t.memory)
}

// placeOf returns the key that the back end has for a caller's.
func (t *tx) placeOf(key []byte) ([]byte, error) {
	if !hasHash(key) {
		return key, nil
	}
	found := t.lookUp(string(conversationOf(key)))
	return found.key.hideHash(key), found.err
}

// Scan implements [store.Reader]. Nothing can be read while the back end scans,
// so it stops the back end wherever it needs another data key, and then goes on.
func (t *tx) Scan(r store.Range, fn func(key, value []byte) bool) error {
	var fromErr, toErr error
	r.From, fromErr = t.placeOf(r.From)
	r.To, toErr = t.placeOf(r.To)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	s := scan{tx: t, rest: r, fn: fn}
	for {
		s.paused = false
		s.wantsKey = false
		if err := t.inner.Scan(s.rest, s.visit); err != nil {
			return err
		}
		if !s.paused {
			return s.err
		}
		if s.wantsKey {
			t.lookUp(s.id)
		}
	}
}

type scan struct {
	*tx
	rest store.Range
	fn   func(key, value []byte) bool
	err  error

	paused   bool // it goes on with rest
	wantsKey bool // and first looks up the data key of id

	id    string // the conversation whose data key was needed last
	found *lookup
}

func (s *scan) visit(place, stored []byte) bool {
	if isOwn(place) {
		return s.pausePast(place)
	}
	asStored := staysPlain(place, stored)
	if s.rest.KeysOnly {
		asStored = !hasHiddenHash(place)
		stored = nil
	}
	if asStored {
		return s.yield(place, stored)
	}
	if !s.turnTo(conversationOf(place)) {
		return s.pauseAt(place)
	}
	key, value, err := s.decrypt(place, stored)
	s.err = err
	return err == nil && s.yield(key, value)
}

// turnTo makes id the current conversation, and reports whether its data key has been looked up.
func (s *scan) turnTo(id []byte) bool {
	if s.found == nil || s.id != string(id) {
		s.id = string(id)
		s.found = s.known[s.id]
	}
	return s.found != nil
}

func (s *scan) decrypt(place, stored []byte) (key, value []byte, err error) {
	if s.rest.KeysOnly {
		k, err := s.found.keyIfAny()
		return k.showHash(place), nil, err
	}
	key = s.found.key.showHash(place)
	value, err = s.found.value(key, stored, s.memory)
	return key, value, err
}

func (s *scan) yield(key, value []byte) bool {
	last := s.rest.Limit == 1
	s.rest.Limit = max(s.rest.Limit-1, 0)
	return s.fn(key, value) && !last
}

// pauseAt stops the back end, to go on with the entry at place.
func (s *scan) pauseAt(place []byte) bool {
	s.wantsKey = true
	at := only(place)
	return s.pause(at.From, at.To)
}

// pausePast stops the back end, to go on past a hidden entry, or past the whole table of data keys.
func (s *scan) pausePast(place []byte) bool {
	hidden := only(place)
	if record.IsDataKey(place) {
		hidden = record.Table(record.Global, record.DataKeys)
	}
	return s.pause(hidden.To, hidden.From)
}

// pause moves the bound at which the scan begins: from, or if it is in reverse, to.
func (s *scan) pause(from, to []byte) bool {
	if s.rest.Reverse {
		s.rest.To = to
	} else {
		s.rest.From = from
	}
	s.paused = true
	return false
}

// only returns the range of one key.
func only(key []byte) store.Range {
	return store.Range{From: bytes.Clone(key), To: append(bytes.Clone(key), 0)}
}
