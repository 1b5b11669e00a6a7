package history

import (
	"cmp"
	"errors"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
)

// An export leaves attachments in the store, and lends their bytes to the pipeline when it
// measures them and when it writes them. So one that is left out is never held, and no other twice.

// A lender lends attachments to one run of the pipeline, from any goroutine. Each loan is a transaction.
type lender struct {
	read func(func(*snapshot) error) error

	mu   sync.Mutex
	lent map[record.Hash]bool
	err  error // the first, which fails the export
}

var sparePieces = sync.Pool{New: func() any { return new(record.Pieces) }}

func (l *lender) lend(text string, use func([]byte)) (found bool) {
	hash, _ := record.ParseHash(text) // a decoded turn has no other
	pieces := sparePieces.Get().(*record.Pieces)
	defer sparePieces.Put(pieces)
	err := l.read(func(s *snapshot) error {
		s.pieces = pieces
		data, err := s.attachmentUnlessLost(hash)
		found = data != nil
		if found {
			use(data)
		}
		return cmp.Or(err, l.note(s, hash, found))
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = cmp.Or(l.err, err)
	return found
}

// note fails if an attachment that the pipeline has planned to send is gone.
func (l *lender) note(s *snapshot, hash record.Hash, found bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lent[hash] && !found {
		return s.damagedAttachment(hash, errors.New("it was lost during the export"))
	}
	if l.lent == nil {
		l.lent = map[record.Hash]bool{}
	}
	l.lent[hash] = found
	return nil
}

// loadAttachments loads those of the selected turns that have a spelling that is wanted.
func (x *export) loadAttachments(wanted func(record.Spelling) bool) error {
	refs := x.references(wanted)
	if len(refs) == 0 {
		return nil
	}
	return x.read(func(s *snapshot) error { return s.load(refs...) })
}

// hasAttachments reports whether the selected turns have any that are still in the store.
func (x *export) hasAttachments() bool { return len(x.references(anySpelling)) > 0 }

func (x *export) references(wanted func(record.Spelling) bool) []record.Reference {
	var refs []record.Reference
	for i := range x.selected {
		refs = x.branch.appendReferences(refs, x.selected[i].Blocks, wanted)
	}
	return refs
}

func anySpelling(record.Spelling) bool { return true }

// isUnusual reports whether the pipeline must see the very text, as it takes a hash for standard base64.
func isUnusual(s record.Spelling) bool { return s != record.Spelling{} }

func (b *branch) appendReferences(refs []record.Reference, blocks []stored.Block, wanted func(record.Spelling) bool) []record.Reference {
	for i := range blocks {
		if m := blocks[i].Media; m != nil && m.Hash != "" && wanted(b.spelling(m)) {
			hash, _ := record.ParseHash(m.Hash)
			refs = append(refs, record.Reference{Media: m, Hash: hash, Spelling: b.spelling(m)})
		}
		refs = b.appendReferences(refs, blocks[i].Content, wanted)
	}
	return refs
}

func (b *branch) spelling(m *canonical.Media) record.Spelling {
	for i := range b.arenas {
		if s, ok := b.arenas[i].Spellings[m]; ok {
			return s
		}
	}
	return record.Spelling{}
}

func (b *branch) hasUnusualSpellings() bool {
	for i := range b.arenas {
		if len(b.arenas[i].Spellings) > 0 {
			return true
		}
	}
	return false
}

// detach returns a turn for the caller's counter, with its attachments. The export's own copy stays without them.
func (x *export) detach(t *stored.Turn) (canonical.Turn, error) {
	refs := x.branch.appendReferences(nil, t.Blocks, anySpelling)
	if len(refs) == 0 {
		return t.Detach(), nil
	}
	for _, ref := range refs {
		unloaded := *ref.Media
		defer func() { *ref.Media = unloaded }()
	}
	err := x.read(func(s *snapshot) error { return s.load(refs...) })
	return t.Detach(), err
}
