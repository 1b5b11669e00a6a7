package server

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
)

// A client that keeps the history itself echoes each answer as Responses items. Those have no place for
// what another provider needs back, such as its signatures. So an echo is turned into the answer again, which is
// found by an item's id, or else in an envelope: the encrypted_content of its reasoning.

// envelopePrefix tells an envelope from a provider's own encrypted content. Clients store envelopes, so their form must stay readable.
const envelopePrefix = "histstore1:"

// envelopeOf returns the encrypted_content of a reasoning item. Only the first of a turn holds the turn, and
// none holds arguments, which the echo has. It is opaque, but no secret: the client may see all that is in it.
func envelopeOf(it item) string {
	isReasoning := func(b canonical.Block) bool { return b.Kind == canonical.KindReasoning }
	if !it.isCarrier() && slices.IndexFunc(it.turn.Blocks, isReasoning) < it.Blocks[0] {
		return envelopePrefix
	}
	t := asEchoed(it.turn)
	for i := range t.Blocks {
		t.Blocks[i].Arguments = ""
	}
	data, _ := canonical.Conversation{Turns: []canonical.Turn{t}}.MarshalJSON() // a stored turn can be written
	return envelopePrefix + base64.RawURLEncoding.EncodeToString(data)
}

// openEnvelope returns nil unless text is one that holds an answer.
func openEnvelope(text string) *canonical.Turn {
	encoded, isEnvelope := strings.CutPrefix(text, envelopePrefix)
	if !isEnvelope {
		return nil
	}
	var c canonical.Conversation
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || c.UnmarshalJSON(data) != nil || len(c.Turns) != 1 {
		return nil
	}
	return &c.Turns[0]
}

// asEchoed returns what an answer said, with the call ids that clients know.
func asEchoed(t *canonical.Turn) canonical.Turn {
	return canonical.Turn{Role: canonical.RoleAssistant, Origin: t.Origin, Wire: t.Wire, Blocks: copyOf(*t).Blocks, Imported: true}
}

// restore makes an echo the answer that it hands back, and says where that is stored, if it is.
// An echo whose text or calls are not the answer's stays as it is, less what only this server could read.
func (r inputReader) restore(echo *canonical.Turn) (turnRef, error) {
	for _, b := range echo.Blocks {
		if ref, _, ok := parseItemID(b.Wire.ItemID); ok {
			stored, err := r.turn(ref)
			if err != nil {
				return turnRef{}, err
			}
			if restoreFrom(stored, echo) {
				return ref, nil
			}
		}
		if restoreFrom(openEnvelope(b.Signature), echo) {
			return turnRef{}, nil
		}
	}
	for i := range echo.Blocks {
		b := &echo.Blocks[i]
		if isOurs(b.Wire.ItemID) {
			b.Wire.ItemID = ""
		}
		if strings.HasPrefix(b.Signature, envelopePrefix) {
			b.Signature = ""
		}
	}
	return turnRef{}, nil
}

// restoreFrom reports whether echo is of that answer, which may be nil, and then replaces it.
// The arguments are the echo's: clients parse them and write them again, and some add defaults.
func restoreFrom(answer, echo *canonical.Turn) bool {
	if answer == nil {
		return false
	}
	restored := asEchoed(answer)
	calls := echo.Calls()
	sameID := func(a, b canonical.Block) bool { return a.RawID == b.RawID }
	if textOf(&restored) != textOf(echo) || !slices.EqualFunc(restored.Calls(), calls, sameID) {
		return false
	}
	for i := range restored.Blocks {
		if b := &restored.Blocks[i]; b.Kind == canonical.KindCall {
			b.Arguments = calls[0].Arguments
			calls = calls[1:]
		}
	}
	*echo = restored
	return true
}

// textOf returns a turn's text, however it is cut into blocks.
func textOf(t *canonical.Turn) string {
	var text strings.Builder
	for _, b := range t.Blocks {
		if b.Kind == canonical.KindText {
			text.WriteString(b.Text)
		}
	}
	return text.String()
}
