package provider

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
)

// wireID says how a call's id is spelled, without making the string.
type wireID struct {
	kind   idKind
	number int     // Kimi's
	digits [9]byte // Mistral's
}

type idKind uint8

const (
	derivedID idKind = iota
	rawID
	noID
)

// spellIDs gives each call an id that the target takes and no other call has.
func (e *encoder) spellIDs() {
	sealed := e.holdsImportedThinking()
	var taken map[string]*canonical.Turn // only raw ids can collide
	if sealed || e.opts.IDs == OriginalIDs {
		taken = map[string]*canonical.Turn{}
	}
	free := func(id string, t *canonical.Turn) bool {
		return taken[id] == nil || !e.spelling.UniqueIDs && taken[id] != t
	}
	for i := range e.calls {
		c := &e.calls[i]
		raw, original := c.block.RawID, e.opts.IDs == OriginalIDs || sealed && c.turn.Imported && e.native(c.turn)
		switch {
		case e.spelling.OptionalID && (e.opts.IDs == NoIDs || original && raw == "") || e.isLegacy(&e.parts[c.at]):
			c.id.kind = noID
			continue
		case original && e.legalRawID(c) && free(raw, c.turn):
			c.id.kind = rawID
		default:
			if original && raw != "" {
				e.note(ChangeID, c.turn, "a raw id that the target would refuse is replaced")
			}
			for attempt := 0; ; attempt++ {
				if e.derive(c, i, attempt) && (taken == nil || e.spelling.Prefix != "" || free(string(e.appendID(nil, c)), c.turn)) {
					break
				}
			}
		}
		if taken != nil {
			taken[string(e.appendID(nil, c))] = c.turn
		}
	}
}

// derive tries one spelling of the index-th call's canonical id.
func (e *encoder) derive(c *callState, index, attempt int) bool {
	if c.id.number = index + attempt; e.format != Mistral {
		return true
	}
	c.id.digits = mistralID(c.block.ID, attempt)
	collides := e.used[c.id.digits]
	e.used[c.id.digits] = true
	return !collides
}

// mistralID is a variable so that a test can force a collision.
var mistralID = ident.Mistral

func (e *encoder) legalRawID(c *callState) bool {
	grammar := e.spelling.ID
	if e.format == OpenAIChat && e.native(c.turn) {
		grammar.Max = 64 // what newer models take, and this one has
	}
	if e.toClaude() {
		grammar.Extra = ident.For(string(Anthropic)).ID.Extra
	}
	return grammar.Legal(c.block.RawID) && utf8.ValidString(c.block.RawID)
}

// holdsImportedThinking reports whether Claude signed something over the raw ids
// that another program sent it.
func (e *encoder) holdsImportedThinking() bool {
	for i := 0; (e.family == anthropicFamily || e.family == bedrockFamily) && i < len(e.turns); i++ {
		t := &e.turns[i]
		if t.Imported && e.native(t) && slices.ContainsFunc(t.Blocks, func(b canonical.Block) bool { return b.Kind == canonical.KindReasoning && b.Signature != "" }) {
			return true
		}
	}
	return false
}

// appendID appends a call's id, unescaped.
func (e *encoder) appendID(dst []byte, c *callState) []byte {
	switch {
	case c.id.kind == noID:
		return dst
	case c.id.kind == rawID:
		return append(dst, c.block.RawID...)
	case e.format == Mistral:
		return append(dst, c.id.digits[:]...)
	case e.format == Kimi:
		return ident.AppendKimi(dst, c.name, c.id.number)
	}
	return append(append(dst, e.spelling.Prefix...), ident.Suffix(c.block.ID)...)
}

// toolName spells a name for the target. t is nil for a definition.
func (e *encoder) toolName(t *canonical.Turn, name string) string {
	if e.format == Kimi && e.native(t) && strings.HasPrefix(name, "$") && e.spelling.Name.Legal(name[1:]) {
		return name // one of Moonshot's own
	}
	spelled := e.spelling.ToolName(name)
	if spelled != name {
		e.notef(ChangeToolName, t, "the tool %q is sent as %q", name, spelled)
	}
	return spelled
}
