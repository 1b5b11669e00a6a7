package history

import (
	"context"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
)

// Attachment returns the bytes of one of the conversation's attachments, by their SHA-256
// in hex, which is the Hash of media that was read with [TurnsOptions.SkipAttachments].
func (c *Conversation) Attachment(ctx context.Context, hash string) (data []byte, err error) {
	parsed, ok := record.ParseHash(hash)
	if !ok {
		return nil, fmt.Errorf("%w: %.80q is no SHA-256 in hex", ErrInvalid, hash)
	}
	err = c.view(ctx, func(s *snapshot) error {
		data, err = s.attachment(parsed)
		if data != nil || err != nil {
			return err
		}
		if err := s.requireVersion2("finding an attachment by its hash"); err != nil {
			return err
		}
		return fmt.Errorf("conversation %q: attachment %s: %w", s.id, parsed, ErrNotFound)
	})
	return data, err
}

// attachment returns an attachment's bytes, which are valid until the next call, or nil if there are none.
func (s *snapshot) attachment(hash record.Hash) ([]byte, error) {
	if s.pieces == nil {
		s.pieces = new(record.Pieces)
	}
	found, err := s.pieces.Read(s.Reader, s.id, hash)
	if !found || err != nil {
		return nil, err
	}
	data, err := s.pieces.Bytes()
	return data, s.damagedAttachment(hash, err)
}

// attachmentUnlessLost is attachment, but damage only gives nil, so that it spoils nothing else.
func (s *snapshot) attachmentUnlessLost(hash record.Hash) ([]byte, error) {
	if a := s.offered[hash]; a != nil {
		return a.Bytes()
	}
	data, err := s.attachment(hash)
	if errkind.IsDamage(err) {
		return nil, nil
	}
	return data, err
}

func (s *snapshot) damagedAttachment(hash record.Hash, err error) error {
	if err == nil {
		return nil
	}
	return s.damaged("attachment "+hash.String(), err)
}

// offer makes the attachments of turns stand in for stored ones of the same hash. A turn then
// matches its stored self without a read, and even if the stored attachment is lost.
func (s *snapshot) offer(turns []preparedTurn) {
	for i := range turns {
		for _, a := range turns[i].body.Attachments {
			if a.Lost() {
				continue
			}
			if s.offered == nil {
				s.offered = map[record.Hash]*record.Attachment{}
			}
			s.offered[a.Hash] = a
		}
	}
}

// A spelled attachment is one as some turn has it.
type spelled struct {
	hash     record.Hash
	spelling record.Spelling
}

// loadedAttachments holds the text of each attachment once, for all the turns that have it.
type loadedAttachments struct {
	texts map[spelled]string
	size  int
}

// load gives media its bytes as they arrived, or marks it as lost.
func (s *snapshot) load(refs ...record.Reference) error {
	for _, ref := range refs {
		if ref.Media.Hash == "" {
			continue // it is loaded already
		}
		text, err := s.textOf(ref)
		if err != nil {
			return err
		}
		if text == "" {
			ref.Media.Lost = true
		} else {
			ref.Spelling.Restore(ref.Media, text)
		}
	}
	return nil
}

// textOf returns "" for an attachment that is lost.
func (s *snapshot) textOf(ref record.Reference) (string, error) {
	key := spelled{ref.Hash, ref.Spelling}
	if text, ok := s.loaded.texts[key]; ok {
		return text, nil
	}
	data, err := s.attachmentUnlessLost(ref.Hash)
	if data == nil {
		return "", err
	}
	text := ref.Spelling.Text(data)
	if s.loaded.texts == nil {
		s.loaded.texts = map[spelled]string{}
	}
	s.loaded.texts[key] = text
	s.loaded.size += len(text)
	return text, nil
}

// wholeTurn reads a turn with its setup and its attachments.
func (s *snapshot) wholeTurn(seq int) (canonical.Turn, error) {
	t, err := s.turn(seq)
	if err == nil {
		err = s.load(t.References...)
	}
	return t.Turn, err
}

// eachPiece visits the key of each piece of the conversation's attachments, and reads no value.
func (s *snapshot) eachPiece(visit func(key []byte, hash record.Hash)) error {
	table := record.Table(s.id, record.Attachments)
	table.KeysOnly = true
	return s.each(table, func(key, _ []byte) { visit(key, record.HashIn(key)) })
}
