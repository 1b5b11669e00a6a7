package history

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/record"
)

// Change is something that a watcher has not seen yet.
type Change struct {
	Kind         ChangeKind `json:"kind"`
	Conversation string     `json:"conversation,omitzero"` // its id
	// Cursor resumes the watch just after this change, in any process. It is empty if the change ends the watch.
	Cursor string `json:"cursor"`

	// Which of these are set depends on the [ChangeKind].
	Seq    int             `json:"seq,omitzero"`
	Turn   *canonical.Turn `json:"turn,omitzero"`
	Pieces []DraftPiece    `json:"pieces,omitempty"`
	Info   *Info           `json:"info,omitzero"`
}

// ChangeKind says what has changed, and so which fields of a [Change] are set. Later versions may add kinds.
type ChangeKind string

// The kinds of change. A list is what [History.Watch] follows. There no change has a Turn,
// and each has Info, except ChangeDeleted and ChangeReset.
const (
	ChangeTurn     ChangeKind = "turn"      // Turn was stored under Seq, and became the head. A list gets only the newest Seq
	ChangeHead     ChangeKind = "head"      // the head has moved to Seq
	ChangeLabels   ChangeKind = "labels"    // Info has other labels
	ChangeRedacted ChangeKind = "redacted"  // turns that were seen before may hold redacted text: read them again
	ChangeNotes    ChangeKind = "notes"     // Turn, at Seq, has other notes. Not in a list
	ChangeDraft    ChangeKind = "draft"     // the draft, which follows Seq, has grown by Pieces. Not in a list
	ChangeDraftEnd ChangeKind = "draft-end" // forget the draft. Its turn comes next, if it was stored
	ChangeCreated  ChangeKind = "created"   // the conversation is new to the list
	ChangeListed   ChangeKind = "listed"    // the conversation was in the list at the reset
	ChangeDeleted  ChangeKind = "deleted"   // it is gone, or is now another owner's
	ChangeReset    ChangeKind = "reset"     // forget all that was seen: it is sent again
)

// A seenHeader is what a watcher keeps of a conversation's header. Watchers compare these, so
// writers keep no log for them, and a deleted conversation leaves nothing behind.
type seenHeader struct {
	born, labels           uint64
	last, head, redactions int
}

func seenOf(h *record.Header) seenHeader {
	return seenHeader{born: h.Born, labels: labelsSum(h), last: h.Last, head: h.Head, redactions: h.Redactions}
}

// labelsSum is zero if there are no labels.
func labelsSum(h *record.Header) uint64 {
	if h.Owner == "" && h.Title == "" && len(h.Metadata) == 0 {
		return 0
	}
	text := ident.AppendSegment(nil, "owner", h.Owner)
	text = ident.AppendSegment(text, "title", h.Title)
	for _, key := range slices.Sorted(maps.Keys(h.Metadata)) {
		text = ident.AppendSegment(text, "key", key)
		text = ident.AppendSegment(text, "value", h.Metadata[key])
	}
	return sum64(text)
}

func (h seenHeader) numbers() []uint64 {
	return []uint64{h.born, h.labels, uint64(h.last), uint64(h.head), uint64(h.redactions)}
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

// A cursor is some numbers as varints, in base64.
func encodeCursor(numbers ...uint64) string {
	return base64.RawURLEncoding.EncodeToString(appendNumbers(nil, numbers...))
}

// decodeCursor returns exactly count numbers. what names the watch, for the error.
func decodeCursor(cursor string, count int, what string) ([]uint64, error) {
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	var numbers []uint64
	for len(data) > 0 && len(numbers) < count {
		n, size := binary.Uvarint(data)
		if size <= 0 {
			break
		}
		numbers = append(numbers, n)
		data = data[size:]
	}
	if err != nil || len(data) > 0 || len(numbers) != count {
		return nil, fmt.Errorf("%w: %.40q is no cursor of %s", ErrInvalid, cursor, what)
	}
	return numbers, nil
}
