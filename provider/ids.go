package provider

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// spellIDs gives each call an id that the target takes and no other call has.
func (e *encoder) spellIDs() {
	signedOverRawIDs := e.holdsImportedThinking()
	derivedCollide := e.IDs.Scheme != nil && e.IDs.Scheme.Collides
	var taken takenIDs // nil where no two ids can be the same
	anyRaw := signedOverRawIDs || e.OriginalIDs || e.hasBuiltins
	if anyRaw || derivedCollide {
		taken = make(takenIDs, len(e.Calls))
	}
	for i := range e.Calls {
		c := &e.Calls[i]
		raw := c.Block.RawID
		signedOver := signedOverRawIDs && c.Turn.Imported && e.Native(c.Turn)
		ownBuiltin := c.Block.Builtin && e.Parts[c.At].Own // its id may be that of an item which the provider holds
		wantsRaw := e.OriginalIDs || signedOver || ownBuiltin
		wantsNone := e.opts.IDs == NoIDs || wantsRaw && raw == ""
		switch {
		case wantsNone && e.IDs.Optional || e.Parts[c.At].LacksID():
			c.IDKind = wire.NoID
			continue
		case wantsRaw && e.takesRawID(c) && e.isFree(raw, taken, c.Turn, e.IDs.Unique):
			c.IDKind = wire.RawID
			c.ID = raw
		default:
			if wantsRaw && raw != "" {
				e.Note(wire.ChangeID, c.Turn, "a raw id that the target would refuse is replaced")
			} else if e.AsSent(c.Turn) && c.Turn.Imported {
				e.Note(wire.ChangeID, c.Turn, "a call with no id gets one")
			}
			c.ID = e.deriveID(i, taken)
		}
		if taken != nil {
			taken[c.ID] = c.Turn
		}
	}
}

// takenIDs holds the latest turn that has each id.
type takenIDs map[string]*stored.Turn

// isFree reports whether a call in turn t can have that id. If unique, no other turn may have it either.
func (e *encoder) isFree(id string, taken takenIDs, t *stored.Turn, unique bool) bool {
	if unique {
		return taken[id] == nil && !e.rounds.hasIDBefore(id, t)
	}
	return taken[id] != t
}

// deriveID spells the canonical id of the request's i-th call. The string lives in e.ids.
func (e *encoder) deriveID(i int, taken takenIDs) string {
	c, start := &e.Calls[i], len(e.ids)
	scheme := e.IDs.Scheme
	if scheme == nil {
		e.ids = append(e.ids, e.IDs.Prefix...)
		e.ids = append(e.ids, strings.TrimPrefix(c.Block.ID, canonical.CallIDPrefix)...)
		return jsonx.View(e.ids[start:])
	}
	facts := wire.CallFacts{ID: c.Block.ID, Tool: c.Name, Number: i + e.rounds.callsBefore(c.Turn)}
	for attempt := 0; ; attempt++ {
		e.ids = scheme.Append(e.ids[:start], facts, attempt)
		if id := jsonx.View(e.ids[start:]); e.isFree(id, taken, c.Turn, e.IDs.Unique || scheme.Collides) {
			return id
		}
	}
}

func (e *encoder) takesRawID(c *wire.Call) bool {
	grammar := e.IDs.Grammar
	if e.IDs.RawGrammar != nil {
		grammar = e.IDs.RawGrammar(&e.Export, c.Turn)
	}
	return grammar.Legal(c.Block.RawID) && utf8.ValidString(c.Block.RawID)
}

// holdsImportedThinking reports whether the provider signed something over the raw ids
// that another program sent it.
func (e *encoder) holdsImportedThinking() bool {
	if !e.Rules.Sealed {
		return false
	}
	for i := range e.Turns {
		t := &e.Turns[i]
		if t.Imported && e.Native(t) && slices.ContainsFunc(t.Blocks, isSignedReasoning) {
			return true
		}
	}
	return false
}

func isSignedReasoning(b stored.Block) bool {
	return b.Kind == canonical.KindReasoning && b.Signature != ""
}
