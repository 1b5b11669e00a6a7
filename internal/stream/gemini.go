package stream

import "github.com/histstore/histstore/internal/jsonx"

// gemini assembles responses that each hold the next parts.
type gemini struct {
	*draft
	candidate *node // nil until one comes
	open      *node // the last part, if it is plain text
	thought   bool  // and whether it is a thought
	content   bool
}

func newGemini(d *draft) assembler { return &gemini{draft: d} }

func (g *gemini) add(e event) (bool, error) {
	g.root.overlay(e.data, "candidates")
	candidate := firstChoice(e.data.Get("candidates"))
	if candidate != nil && g.candidate == nil {
		g.candidate = g.root.at("candidates").push(emptyObject)
	}
	for _, v := range candidate.Members() {
		switch field := g.candidate.at(v.Name); v.Name {
		case "content":
			field.ensure(emptyObject).overlay(v, "parts")
			g.addParts(field.at("parts"), v.Get("parts"))
		case "citationMetadata", "logprobsResult": // about this chunk alone
			field.ensure(emptyObject).merge(v)
		case "groundingMetadata":
			field.ensure(emptyObject).overlay(v)
		default:
			field.update(v)
		}
	}
	g.mayEnd = g.mayEnd || !candidate.Field("finishReason").Empty()
	return false, nil
}

// addParts joins text across chunks. Parts that came in one chunk are apart in a whole response too.
func (g *gemini) addParts(list *node, parts *jsonx.Value) {
	if parts != nil {
		list.ensure(emptyList)
	}
	for i, part := range parts.Items() {
		text, thought, plain := part.Get("text"), part.Get("thought").True(), plainText(part)
		g.emit(text, thought)
		switch {
		case plain && text.Empty():
			continue
		case plain && i == 0 && g.open != nil && g.thought == thought:
			g.open.at("text").join(text)
		case plain:
			g.open, g.thought = list.push(part), thought
		default:
			g.open = nil
			list.push(part)
		}
		g.content = true
	}
}

// plainText reports whether a part holds text, and no signature or anything else.
func plainText(part *jsonx.Value) bool {
	for _, member := range part.Members() {
		if member.Name != "text" && member.Name != "thought" && !member.Missing() {
			return false
		}
	}
	return part.Get("text").Kind() == jsonx.String
}

func (g *gemini) finish() bool { return g.content }
