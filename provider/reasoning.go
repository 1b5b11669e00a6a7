package provider

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// returns reports whether a block's reasoning or signature would be going back
// to the provider that made it.
func (e *encoder) returns(t *canonical.Turn, b *canonical.Block) bool {
	made, native := madeBy(t), e.native(t)
	if native && e.sameModel(t) {
		return true
	}
	switch e.family {
	case anthropicFamily, bedrockFamily:
		// Bedrock's bodies name no model, but only Claude signs there.
		claudeFormat := t.Origin.Format == string(Anthropic) || t.Origin.Format == string(Bedrock)
		return e.toClaude() && claudeFormat && (vendor(made) == claude || made == "" && b.Signature != "")
	case responsesFamily:
		return native && (made == "" || vendor(made) == vendor(e.model))
	case chatFamily:
		// Many vendors speak openai-chat, so there only the model tells who is listening.
		if from := find(Format(t.Origin.Format)); from == nil || from.family != chatFamily {
			return false
		}
		return native && e.format != OpenAIChat ||
			e.reasoningField != "" && made != "" && made == e.model && b.Signature == "" && b.Name != detailsField
	default:
		return native
	}
}

func (e *encoder) toClaude() bool {
	return (e.family == anthropicFamily || e.family == bedrockFamily) &&
		(vendor(e.model) == claude || e.model == "" && e.family == anthropicFamily)
}

// madeBy returns the model that a turn was asked of, or "" if that is unknown.
func madeBy(t *canonical.Turn) string {
	switch {
	case t.Request != nil:
		return cmp.Or(t.Request.Model, t.Origin.Model)
	case t.Origin.Model == "" && t.Setup != nil:
		return t.Setup.Models[t.Origin.Format]
	}
	return t.Origin.Model
}

// sameModel reports whether no other model is asked for than the one that made t.
// A response may name a dated version of the model that was asked for.
func (e *encoder) sameModel(t *canonical.Turn) bool {
	if e.model == "" || e.model == madeBy(t) {
		return true
	}
	version, ok := strings.CutPrefix(t.Origin.Model, e.model)
	return ok && strings.Trim(version, "-0123456789") == ""
}

func (e *encoder) adaptReasoning(p *part) bool {
	b, t := p.block, p.turn
	switch {
	case p.role != canonical.RoleAssistant || !e.returns(t, b):
		e.note(ChangeReasoning, t, "reasoning from another provider is left out")
		return false
	case b.Signature == "" && e.needsSignature(t):
		e.note(ChangeReasoning, t, "reasoning without its signature is left out")
		return false
	}
	p.sign = ownSignature
	switch {
	case e.family == chatFamily:
		if !p.own || b.Name != "" && b.Wire.Form == "" && !strings.Contains(t.Wire, "$reasoning") {
			p.edit().Name = "" // into this format's field
		}
		return p.block.Name != "" || e.reasoningField != ""
	case b.Name == stored.RedactedThinking && e.redactedForm != "":
		p.form = cmp.Or(p.form, e.redactedForm)
		return p.own || e.rewrapRedacted(p)
	}
	p.form = cmp.Or(p.form, e.thinkingForm)
	return true
}

func (e *encoder) needsSignature(t *canonical.Turn) bool {
	switch {
	case e.family == anthropicFamily || e.toClaude():
		return true
	case e.family == responsesFamily && e.body.Get("store").JSON() == "false":
		return true // the provider has nothing to look the item up in
	}
	return e.family != geminiFamily && (t.Redacted != "" || t.Partial) && (e.family != chatFamily || strings.Contains(t.Wire, "$details"))
}

// rewrapRedacted moves redacted thinking between Anthropic, where it is a string,
// and Bedrock, where it is that string's bytes in base64.
func (e *encoder) rewrapRedacted(p *part) bool {
	b := p.edit()
	if e.family == bedrockFamily {
		b.Signature = base64.StdEncoding.EncodeToString([]byte(b.Signature))
		return true
	}
	data, err := base64.StdEncoding.DecodeString(b.Signature)
	if b.Signature = string(data); err != nil {
		e.note(ChangeReasoning, p.turn, "redacted reasoning that is no base64 is left out")
	}
	return err == nil
}

// addStandIn gives a turn what the target takes in place of reasoning. A model
// that made a turn without any takes it back so.
func (e *encoder) addStandIn(t *canonical.Turn, start int) {
	parts := e.parts[start:]
	if e.standIn == (standIn{}) || len(parts) == 0 || e.native(t) && e.sameModel(t) && !t.Partial && t.Redacted == "" {
		return
	}
	first := slices.IndexFunc(parts, func(p part) bool { return p.is(canonical.KindCall) })
	switch {
	case first < 0 && !e.standIn.everyTurn:
	case e.standIn.signature != "":
		if parts[first].sign == unsigned {
			parts[first].sign = standInSignature
			e.note(ChangeStandIn, t, "the first call gets the signature that marks it as foreign")
		}
	case !slices.ContainsFunc(parts, func(p part) bool { return p.is(canonical.KindReasoning) && p.block.Name == "" }):
		e.parts = slices.Insert(e.parts, start, part{block: e.standIn.reasoning, turn: t, role: canonical.RoleAssistant, call: -1})
		e.note(ChangeStandIn, t, "the message gets blank reasoning, as the target demands some")
	}
}

// keepItemIDs decides which items of a Responses turn keep their ids. Reasoning
// and the items that it led to are refused without each other.
func (e *encoder) keepItemIDs(t *canonical.Turn, start int) {
	asSent := e.asSent(t) && !t.Partial
	for i := len(e.parts) - 1; i >= start && !asSent; i-- {
		p := &e.parts[i]
		followed := i+1 < len(e.parts) && (e.parts[i+1].keep || legalItemID(&e.parts[i+1]) && !e.parts[i+1].is(canonical.KindReasoning))
		switch {
		case !p.is(canonical.KindReasoning):
		case followed && legalItemID(p):
			p.keep = true
		case i+1 == len(e.parts) || p.block.Signature == "":
			e.parts = slices.Delete(e.parts, i, i+1)
			e.note(ChangeReasoning, t, "reasoning without the item that it led to is left out")
		}
	}
	reasoned := false
	for i := start; i < len(e.parts); i++ {
		switch p := &e.parts[i]; {
		case !p.own || p.block.Wire.ItemID == "" || p.is(canonical.KindOpaque):
		case p.is(canonical.KindReasoning):
			p.keep = p.keep || asSent
			reasoned = reasoned || p.keep
		default:
			if p.keep = legalItemID(p) && reasoned || asSent && (legalItemID(p) || !p.is(canonical.KindCall)); !p.keep {
				e.note(ChangeID, t, "an item id that would be refused is left out")
			}
		}
	}
}

func legalItemID(p *part) bool {
	id, prefix := p.block.Wire.ItemID, ""
	switch {
	case p.is(canonical.KindReasoning):
		prefix = "rs"
	case p.is(canonical.KindText):
		prefix = "msg"
	case p.is(canonical.KindCall) && strings.Contains(p.form, `"function_call"`):
		prefix = "fc"
	}
	return p.own && id != "" && len(id) <= 64 && strings.HasPrefix(id, prefix)
}
