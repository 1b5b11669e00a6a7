package history

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A snapshot reads one conversation within a transaction.
type snapshot struct {
	*tx
	id     string
	header *record.Header // nil if the conversation does not exist

	// What has been read so far, by ref.
	blobs  map[uint64]*record.Blob
	setups map[uint64]storedSetup

	loaded  loadedAttachments
	offered map[record.Hash]*record.Attachment // those that the caller has brought
	pieces  *record.Pieces                     // the memory that attachments are read into
}

func (c *Conversation) open(t *tx) (*snapshot, error) {
	s := &snapshot{tx: t, id: c.id}
	err := s.readHeader()
	if c.h.isAnothers(s, err) {
		return nil, s.notFound()
	}
	return s, err
}

func (c *Conversation) openExisting(t *tx) (*snapshot, error) {
	s, err := c.open(t)
	if err == nil && s.header == nil {
		return nil, s.notFound()
	}
	return s, err
}

// isAnothers reports whether the handle must not see a conversation. err is that of reading its header.
func (h *History) isAnothers(s *snapshot, err error) bool {
	if owner, locked := lockedOwner(err); locked {
		return !h.sees(owner)
	}
	if h.scoped && (errkind.IsNewer(err) || errkind.IsDamage(err)) {
		// With no header, only the owner's list says whose it is.
		key, listErr := s.findListed(h.owner)
		return key == nil && listErr == nil && record.CheckPlain(s.Reader) == nil
	}
	return s.header != nil && !h.sees(s.header.Owner)
}

// keyOwner checks the conversation's data key, if it is encrypted, and returns the owner that it is wrapped for.
func (s *snapshot) keyOwner() (string, error) {
	if checker, ok := s.Reader.(record.KeyChecker); ok {
		return checker.CheckDataKey(s.id)
	}
	return "", nil
}

// findListed returns the conversation's key in an owner's list, or nil.
func (s *snapshot) findListed(owner string) (found []byte, err error) {
	err = s.Scan(record.Under(record.ListPrefix(owner)), func(key, _ []byte) bool {
		if record.IndexedID(key) == s.id {
			found = bytes.Clone(key)
		}
		return found == nil
	})
	return found, err
}

func (s *snapshot) readHeader() error {
	data, err := s.Get(record.HeaderKey(s.id))
	if err != nil {
		return err
	}
	if data == nil {
		// A lost header must not pass for a new conversation, whose turns would overwrite the old.
		listed, err := s.Get(record.CatalogKey(s.id))
		if listed != nil {
			return s.damaged("the header", errMissing)
		}
		return err
	}
	header, err := record.DecodeHeader(data)
	if err == nil && len(header.Unknown) > 0 {
		err = s.allowOptional()
	}
	if err != nil {
		return s.damaged("the header", err)
	}
	s.header = header
	return nil
}

var errMissing = errors.New("it is missing")

func (s *snapshot) notFound() error { return fmt.Errorf("conversation %q: %w", s.id, ErrNotFound) }

// damaged returns the error for a part of the conversation that cannot be read, or nil if
// err is nil. A part that needs something unknown is not damaged but newer: see [tx.classify].
func (s *snapshot) damaged(what string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s: %w", what, err)
	if errors.Is(err, record.ErrUnknown) {
		return &store.NewerError{Conversation: s.id, Err: err}
	}
	return &store.CorruptError{Conversation: s.id, Err: err}
}

func (s *snapshot) damagedTurn(seq int, err error) error {
	if err == nil {
		return nil
	}
	return s.damaged(fmt.Sprintf("turn %d", seq), err)
}

// has checks a seq that a caller gave.
func (s *snapshot) has(seq int) error {
	if s.header == nil || seq < 1 || seq > s.header.Last {
		return fmt.Errorf("conversation %q: turn %d: %w", s.id, seq, ErrNotFound)
	}
	return nil
}

// record returns the bytes of a turn.
func (s *snapshot) record(seq int) ([]byte, error) {
	data, err := s.Get(record.TurnKey(s.id, seq))
	if data == nil && err == nil {
		err = s.damagedTurn(seq, errMissing)
	}
	return data, err
}

// turn reads a turn with its setup, but not its attachments.
func (s *snapshot) turn(seq int) (record.Turn, error) {
	t, err := s.turnWithoutSetup(seq)
	if err == nil {
		t.Setup, err = s.setup(t.Link.Setup)
	}
	return t, err
}

func (s *snapshot) turnWithoutSetup(seq int) (record.Turn, error) {
	data, err := s.record(seq)
	if err != nil {
		return record.Turn{}, err
	}
	t, err := record.DecodeTurn(seq, data)
	if err != nil {
		return record.Turn{}, s.damagedTurn(seq, err)
	}
	return t, s.checkOptional(&t)
}

func (s *snapshot) checkOptional(t *record.Turn) error {
	if len(t.Unknown) == 0 {
		return nil
	}
	return s.damagedTurn(t.Seq, s.allowOptional())
}

// link reads a turn's link. Seq zero, the start of the conversation, has an empty one.
func (s *snapshot) link(seq int) (record.Link, error) {
	if seq == 0 {
		return record.Link{}, nil
	}
	if seq == s.header.Head {
		return s.header.Tip, nil
	}
	data, err := s.record(seq)
	if err != nil {
		return record.Link{}, err
	}
	link, err := record.DecodeLink(seq, data)
	return link, s.damagedTurn(seq, err)
}
