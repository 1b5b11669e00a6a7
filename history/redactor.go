package history

import (
	"bytes"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/scrub"
)

// A redactor redacts one conversation. Its methods are the rules of the tables.
//
// It cannot tell what a part of an unknown optional field or entry means, so it
// removes the whole of one that has a match.
type redactor struct {
	*writer
	known    registry
	scrubber *scrub.Scrubber
	done     Redaction

	setupChanged   bool
	summaryChanged bool         // in the turns so far
	outdated       map[int]bool // the seqs of the turns that were changed, or follow one that was
	asked          map[int]bool // the seqs of the user's messages, and of the turns that follow one
	derivedKeys    [][]byte     // which go if anything matches, as they may hold it in another form

	splitter record.Splitter
	attached map[record.Hash]bool // what the turns refer to afterwards
	isText   map[record.Hash]bool // of the attachments that have been read
}

func (w *writer) redact(s *scrub.Scrubber) (Redaction, error) {
	known, err := w.registry()
	if err != nil {
		return Redaction{}, err
	}
	r := &redactor{
		writer: w, known: known, scrubber: s,
		outdated: map[int]bool{}, asked: map[int]bool{}, attached: map[record.Hash]bool{}, isText: map[record.Hash]bool{},
	}
	if err := w.eachTable(func(t *table) error { return t.redact(r) }); err != nil {
		return Redaction{}, err
	}
	r.done.Matches = s.Matches
	r.done.Kept = s.Kept
	if s.Matches == 0 {
		return r.done, nil
	}
	for _, key := range r.derivedKeys {
		w.remove(key)
	}
	r.done.Conversations = 1
	w.header.Redactions++
	w.outdated = append(w.outdated, w.id)
	return r.done, w.nextEpoch()
}

func (r *redactor) labels() error {
	h := r.header
	h.Title = r.scrubber.Text(h.Title)
	h.Metadata = r.scrubber.Map(h.Metadata)
	h.Unknown = r.fields(h.Unknown)
	if h.Prompt != nil {
		h.Prompt = new("") // it is taken from the turns again, as it may end in the middle of a match
	}
	r.scrubber.Keep(r.id, h.Owner, h.Parent, h.Lineage.Call, h.Lineage.Source)
	return nil
}

// setups rewrites blobs under their old refs, which the turns hold.
func (r *redactor) setups() error {
	return r.eachBlob(func(key []byte, b *record.Blob, err error) error {
		if err != nil {
			return err
		}
		before := r.scrubber.Matches
		b.Unknown = r.fields(b.Unknown)
		for i := range b.Tools {
			b.Tools[i].Unknown = r.fields(b.Tools[i].Unknown)
		}
		r.scrubber.Blob(b)
		if r.scrubber.Matches > before {
			r.put(bytes.Clone(key), b.Encode())
			r.setupChanged = true
		}
		return nil
	})
}

func (r *redactor) turns() error { return r.eachTurn(r.header.Last, r.turn) }

func (r *redactor) turn(t *record.Turn) error {
	if err := r.loadTexts(t.References); err != nil {
		return err
	}
	before := r.scrubber.Matches
	r.scrubber.Request(t.Request)
	askedOtherwise := r.scrubber.Matches > before
	r.scrubber.Turn(&t.Turn)
	r.notePrompt(&t.Turn, r.asked[t.Parent])
	r.asked[t.Seq] = t.Link.Ask != 0
	unknown := record.TurnFields{}
	for place, fields := range t.Unknown {
		unknown[place] = r.fields(fields)
	}
	// Marking the first turns tells exports that what signed thinking followed has changed.
	firstAfterChangedSetup := r.setupChanged && t.Parent == 0
	changed := r.scrubber.Matches > before || firstAfterChangedSetup
	if changed {
		arrived, err := r.wholeTurn(t.Seq)
		if err != nil {
			return err
		}
		t.Redacted = digestOf(&arrived).String()
		t.Unknown = unknown
	}
	notesChanged := r.notes(&t.Turn)
	if changed || notesChanged {
		r.done.Turns++
	}
	if d, ok := parseDigest(t.Redacted); !ok || d.String() != t.Redacted { // an import can bring any text in place of a digest
		r.scrubber.Keep(t.Redacted)
	}
	r.outdated[t.Seq] = changed || r.outdated[t.Parent]
	requestChanged := r.outdated[t.Parent] || firstAfterChangedSetup || askedOtherwise
	mayHaveBorrowed := r.summaryChanged && t.Request != nil && t.Request.From > 0
	r.summaryChanged = r.summaryChanged || changed && t.Summary
	erased := (requestChanged || mayHaveBorrowed) && eraseBodyDigest(&t.Turn)
	if !changed && !notesChanged && !erased {
		for _, ref := range t.References {
			r.attached[ref.Hash] = true
		}
		return nil
	}
	body, err := r.rewriteTurn(t, &r.splitter)
	for _, a := range body.Attachments {
		r.attached[a.Hash] = true
	}
	return err
}

// notes reports whether a turn's notes had a match. No model has seen them, so that outdates no request.
func (r *redactor) notes(t *canonical.Turn) bool {
	before := r.scrubber.Matches
	t.Notes = r.scrubber.TurnMap(t.Notes)
	return r.scrubber.Matches > before
}

// loadTexts loads the attachments in which there could be a match.
func (r *redactor) loadTexts(refs []record.Reference) error {
	for _, ref := range refs {
		if _, known := r.isText[ref.Hash]; !known {
			data, err := r.attachmentUnlessLost(ref.Hash)
			if err != nil {
				return err
			}
			r.isText[ref.Hash] = scrub.IsText(data)
		}
		if !r.isText[ref.Hash] && ref.Spelling.Prefix == "" {
			continue
		}
		if err := r.load(ref); err != nil {
			return err
		}
	}
	return nil
}

// attachments follows turns. It removes those that no turn has any more, as one with a match has a new hash.
func (r *redactor) attachments() error {
	return r.eachPiece(func(key []byte, hash record.Hash) {
		if !r.attached[hash] {
			removeKey(r.snapshot, key)
		}
	})
}

// states only counts matches. All states go with their epoch, which any match ends.
func (r *redactor) states() error {
	return r.each(record.Table(r.id, record.States), func(key, state []byte) {
		_, _, name := record.SplitKey(key)
		r.scrubber.Finds(string(name), string(state))
	})
}

// fields returns the unknown fields that stay if their record is written again.
func (r *redactor) fields(unknown record.Fields) record.Fields {
	matches := func(f record.Field) bool { return r.mustRemove(f.Texts()) }
	return slices.DeleteFunc(slices.Clone(unknown), matches).Primary()
}

// mustRemove reports whether the texts of an unknown field or entry have a match, and counts it.
func (r *redactor) mustRemove(texts []string) bool {
	found := r.scrubber.Finds(texts...)
	if found {
		r.done.Removed++
	}
	return found
}

// primaryTables searches the conversation's optional primary tables.
func (r *redactor) primaryTables() error {
	return r.each(record.Table(r.id, record.PrimaryTables), r.ownEntry)
}

func (r *redactor) ownEntry(key, value []byte) { r.entry(bytes.Clone(key), value, nil) }

// derivedTables searches the optional derived tables that have no row of their own.
func (r *redactor) derivedTables() error {
	return r.each(record.Table(r.id, record.DerivedTables), func(key, value []byte) {
		if r.known.find(key).within == 0 {
			r.ownEntry(key, value)
		}
	})
}

// claims searches the conversation's entries in global tables.
func (r *redactor) claims() error {
	claims, err := r.keys(record.Table(r.id, record.Claims))
	if err != nil {
		return err
	}
	for _, claim := range claims {
		key := record.ClaimedKey(claim)
		if bytes.Equal(key, r.subAgentKey()) {
			continue // it holds only ids, which are counted with the labels
		}
		if _, letter, _ := record.SplitKey(key); letter != record.PrimaryTables && letter != record.DerivedTables {
			return r.damaged("its keys", errUnknownTable(letter))
		}
		value, err := r.Get(key)
		if err != nil {
			return err
		}
		r.entry(key, value, claim)
	}
	return nil
}

// entry searches an entry of an optional table. A global one goes together with its claim.
func (r *redactor) entry(key, value, claim []byte) {
	keys := [][]byte{key}
	if claim != nil {
		keys = append(keys, claim)
	}
	_, letter, name := record.SplitKey(key)
	switch {
	case r.mustRemove(append(record.EntryTexts(value), string(name))):
		for _, key := range keys {
			r.remove(key)
		}
	case letter == record.DerivedTables:
		r.derivedKeys = append(r.derivedKeys, keys...)
	}
}
