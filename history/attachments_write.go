package history

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
)

// storeAttachments stores those of a turn's body that are new, and returns the body to store
// for the turn. In version 1 that is another one, which has the attachments in it.
func (w *writer) storeAttachments(t *canonical.Turn, body record.Body) (record.Body, error) {
	if len(body.Attachments) == 0 {
		return body, nil
	}
	version, err := w.version()
	if err != nil {
		return body, err
	}
	if version == record.Version1 {
		if slices.ContainsFunc(body.Attachments, (*record.Attachment).Lost) {
			return body, w.requireVersion2("storing an attachment that is lost")
		}
		return record.EncodeBody(t, nil)
	}
	for _, a := range body.Attachments {
		if err := w.putAttachment(a); err != nil {
			return body, err
		}
	}
	return body, nil
}

// putAttachment also replaces a stored one that is damaged.
func (w *writer) putAttachment(a *record.Attachment) error {
	first, written := w.pending(record.PieceKey(w.id, a.Hash, 0))
	if a.Lost() || first != nil {
		return nil
	}
	if !written { // else this transaction has removed it
		stored, err := w.attachment(a.Hash)
		if stored != nil || err != nil && !errkind.IsDamage(err) {
			return err
		}
	}
	w.entries = append(w.entries, a.Entries(w.id)...)
	return nil
}

// rewriteTurn stores a turn in the place of its old self.
func (w *writer) rewriteTurn(t *record.Turn, splitter *record.Splitter) (record.Body, error) {
	if err := w.load(t.References...); err != nil {
		return record.Body{}, err
	}
	body, err := splitter.EncodeBody(&t.Turn, t.Unknown)
	if err != nil {
		return body, fmt.Errorf("conversation %q: turn %d: %w", w.id, t.Seq, err)
	}
	body, err = w.storeAttachments(&t.Turn, body)
	if err == nil {
		w.put(record.TurnKey(w.id, t.Seq), record.EncodeTurn(&t.Turn, &t.Link, body))
	}
	return body, err
}
