package record

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// In version 2 a turn holds only a reference to each attachment: its hash, its size
// and its spelling. The bytes are a record of their own, once in a conversation.

// A Hash is the SHA-256 of an attachment's bytes.
type Hash [sha256.Size]byte

// ParseHash reads a hash as [canonical.Media] has it.
func ParseHash(text string) (h Hash, ok bool) {
	decoded, err := hex.DecodeString(text)
	if err != nil || len(decoded) != len(h) {
		return h, false
	}
	return Hash(decoded), true
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// An Attachment is what a turn refers to.
type Attachment struct {
	Hash Hash

	stored   []byte // all its pieces; nil if it is lost
	size     int
	spelling Spelling
}

// A Splitter takes the attachments out of the turns that it encodes. It remembers them, so
// that one which comes again costs little. The zero value is ready; a nil one leaves them in.
type Splitter struct {
	seen map[string]*Attachment // by their text; nil for one that stays in its turn
}

// split returns the attachment of m, and m without it. The attachment is nil if m is stored as it is.
func (s *Splitter) split(m canonical.Media) (*Attachment, canonical.Media) {
	if isReference(&m) {
		hash, _ := ParseHash(m.Hash)
		return &Attachment{Hash: hash, size: m.Size}, m
	}
	text, inURL := inlineText(&m)
	if s == nil || text == "" {
		return nil, m
	}
	found := s.parse(text)
	if found == nil {
		return nil, m
	}
	a := *found
	a.spelling.InURL = inURL
	a.spelling.Restore(&m, "")
	return &a, m
}

// FindsAny reports whether blocks have an attachment inside them that would be taken out.
func (s *Splitter) FindsAny(blocks []canonical.Block) bool {
	return slices.ContainsFunc(blocks, func(b canonical.Block) bool {
		if b.Media == nil {
			return s.FindsAny(b.Content)
		}
		text, _ := inlineText(b.Media)
		return text != "" && s.parse(text) != nil
	})
}

func (s *Splitter) parse(text string) *Attachment {
	a, seen := s.seen[text]
	if seen {
		return a
	}
	if data, spelling, ok := parseText(text); ok {
		a = &Attachment{Hash: sha256.Sum256(data), stored: encodeAttachment(data), size: len(data), spelling: spelling}
	}
	if s.seen == nil {
		s.seen = map[string]*Attachment{}
	}
	s.seen[text] = a
	return a
}

// isReference reports whether m has a hash in the place of its bytes. Beside a link, a hash with no size is not ours.
func isReference(m *canonical.Media) bool {
	text, _ := inlineText(m)
	return m.Hash != "" && text == "" && (m.URL == "" || m.Size != 0)
}

// checkReference refuses media that was read without its bytes, as storing it would lose them.
func checkReference(m *canonical.Media) error {
	if m == nil || !isReference(m) {
		return nil
	}
	if !m.Lost {
		return errors.New("its attachment was not loaded, and has only a hash")
	}
	if _, ok := ParseHash(m.Hash); !ok || m.Size < 0 {
		return errors.New("its lost attachment has a malformed hash or size")
	}
	return nil
}

// The marks of a reference.
const (
	refInURL = 1 << iota
	refURLSafe
	refUnpadded
	refLost
)

const referenceLen = 7

func (w *writer) reference(a *Attachment) {
	s := a.spelling
	w.array(referenceLen)
	w.bytes(a.Hash[:])
	w.int(a.size)
	w.int(bit(s.InURL)*refInURL | bit(s.URLSafe)*refURLSafe | bit(s.Unpadded)*refUnpadded | bit(a.Lost())*refLost)
	w.str(s.Prefix)
	w.int(s.Width)
	w.str(s.LineEnd)
	w.str(s.Suffix)
}

// reference reads one into the media that came before it in its block.
func (d *decoder) reference(m *canonical.Media) {
	d.tuple(referenceLen)
	hash := d.str()
	size := d.int()
	marks := d.int()
	s := Spelling{
		InURL: marks&refInURL != 0, URLSafe: marks&refURLSafe != 0, Unpadded: marks&refUnpadded != 0,
		Prefix: d.str(), Width: d.int(), LineEnd: d.str(), Suffix: d.str(),
	}
	if m == nil || len(hash) != len(Hash{}) || size < 0 || s.Width < 0 {
		d.fail()
		return
	}
	m.Hash = hex.EncodeToString(jsonx.Bytes(hash))
	m.Size = size
	m.Lost = marks&refLost != 0
	d.references = append(d.references, Reference{m, Hash([]byte(hash)), s})
}

// A Reference is a decoded turn's media that has a hash in the place of its bytes.
type Reference struct {
	Media    *canonical.Media
	Hash     Hash
	Spelling Spelling
}
