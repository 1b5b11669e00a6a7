package chat

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// refusesOwnMedia holds images and speech to the rules of a model that they were not sent to before.
func refusesOwnMedia(x *wire.Export, p *wire.Part, m *canonical.Media) bool {
	heldByProvider := !media.HasData(m) && m.URL == ""
	if x.SameModel(p.Turn) || heldByProvider {
		return false
	}
	return (media.IsImage(m) || media.IsSpeech(m)) && x.Forms.Media(m, &x.Traits) == nil
}

// returns lets a vendor have its reasoning back, and plain reasoning follow its model from one chat format to another.
func returns(x *wire.Export, t *stored.Turn, from *wire.Format, b *stored.Block) bool {
	if from != nil && returnsToGemini(x, t, from, b) {
		return true
	}
	if from == nil || from.Family != x.Family {
		return false
	}
	if x.Native(t) && !x.Rules.SharedByVendors {
		return true
	}
	plain := b.Signature == "" && b.Name != detailsField
	sameModel := x.Model != "" && x.Model == wire.MadeBy(t)
	return plain && sameModel && x.Forms.AssistantMessage.Has(wire.HoleThink)
}

func needsSignature(x *wire.Export, t *stored.Turn) bool {
	return wire.MayHaveLostSignature(t) && x.Template(t.Wire).Has(wire.HoleDetails)
}

// fitReasoning moves reasoning into the format's usual member, unless it can go back where it was.
func fitReasoning(x *wire.Export, p *wire.Part) bool {
	if p.Block.Name != "" && p.Own && hasOldPlace(x, p) {
		return true
	}
	if !x.Forms.AssistantMessage.Has(wire.HoleThink) {
		x.Note(wire.ChangeReasoning, p.Turn, "reasoning that the target has no place for is left out")
		return false
	}
	if p.Block.Name != "" {
		p.Edit().Name = ""
		if p.Own {
			x.Note(wire.ChangeReasoning, p.Turn, "reasoning is moved to the member that the target has for it")
		}
	}
	return true
}

// hasOldPlace reports whether named reasoning can go back where it arrived.
func hasOldPlace(x *wire.Export, p *wire.Part) bool {
	hasUsualMember := x.Forms.AssistantMessage.Has(wire.HoleThink)
	switch p.Block.Name {
	case thinkingChunk:
		return p.Form != nil && (x.Rules.SharedByVendors || !hasUsualMember)
	case reasoningField:
		return hasUsualMember && x.Template(p.Turn.Wire).Has(wire.HoleReasoning)
	default:
		return hasUsualMember && p.Form != nil
	}
}

// prefillFlags are the members by which vendors mark the start of an answer. Only a request's last message may have one.
var prefillFlags = []string{"prefix", "partial"}

func hasPrefillFlag(form *jsonx.Template) bool {
	return slices.ContainsFunc(prefillFlags, func(flag string) bool { return form.Get(flag).True() })
}

func isPrefill(x *wire.Export, t *stored.Turn) bool { return hasPrefillFlag(x.Template(t.Wire)) }

func clearPrefillFlags(x *wire.Export) {
	for i := range len(x.Messages) - 1 {
		m := &x.Messages[i]
		if m.Role != canonical.RoleAssistant || m.Form == x.Forms.AssistantMessage || !hasPrefillFlag(m.Form) {
			continue
		}
		m.Form = m.Form.Edit(func(msg *jsonx.Value) {
			for _, flag := range prefillFlags {
				if msg.Get(flag).True() {
					msg.Set(flag, jsonx.Must("false"))
				}
			}
		})
		x.Note(wire.ChangeSetting, m.Parts[0].Turn, "the mark of a prefill is turned off, as the message is not the last")
	}
}

// refusalsAsText is for a vendor that has no place for a refusal but the text.
func refusalsAsText(x *wire.Export, t *stored.Turn, parts []wire.Part) []wire.Part {
	for i := range parts {
		p := &parts[i]
		if !p.Own || !p.Is(canonical.KindText) {
			continue
		}
		if p.Block.Name == refusalField || p.HasOwnForm() && p.Form.Get("type").Str() == refusalField {
			p.Disown()
			p.Form = x.Forms.Text
			x.Note(wire.ChangeForeignData, t, "a refusal is sent as text")
		}
	}
	return parts
}

var oldResult = wire.Form(`{"role":"function","name":$name,"content":$content|""}`)

// resultForm answers a call that has no id with a result that has none, and no other call.
func resultForm(x *wire.Export, result, call *wire.Part) *jsonx.Template {
	if name := result.Block.Name; result.Own && name != "" && name != call.Block.Name {
		x.Note(wire.ChangeToolName, result.Turn, "a result that names another tool than its call does is sent under the call's")
	}
	switch {
	case result.Form != nil && result.LacksID() == call.LacksID():
		return result.Form
	case call.LacksID():
		return oldResult
	}
	return x.Forms.Result
}

func slot(p *wire.Part) wire.Slot {
	switch b := p.Block; b.Kind {
	case canonical.KindText:
		if b.Name == refusalField && p.Own && p.Turn.Wire != "" {
			return wire.InRefusal
		}
	case canonical.KindCall:
		if p.LacksID() {
			return wire.InCall
		}
		return wire.InCalls
	case canonical.KindReasoning:
		return reasoningSlot(b.Name)
	}
	return wire.InContent
}

func reasoningSlot(name string) wire.Slot {
	switch name {
	case thinkingChunk:
		return wire.InContent
	case reasoningField:
		return wire.InReasoning
	case detailsField:
		return wire.InDetails
	default:
		return wire.InThink
	}
}

// thinksByDefault makes f a format whose models think unless "thinking" says otherwise.
func thinksByDefault(f *wire.Format) {
	f.Layout.Thinking = thinking
	f.Portable.SetThinking = switchThinking
	f.Hooks.AllowsForcing = forceWithoutThinking
}

// forceWithoutThinking allows a forced call, which thinking rules out, if nobody asked for thinking.
func forceWithoutThinking(x *wire.Export) bool {
	if asked := x.Thinking().Get("type").Str(); asked != "" {
		return asked != "enabled"
	}
	if x.Traits.Thinking.Never {
		return true
	}
	if x.Traits.Thinking.Always {
		return false
	}
	x.Layout.Thinking.Set(x.Settings, jsonx.Must(`{"type":"disabled"}`))
	x.Note(wire.ChangeSetting, nil, "thinking is turned off, as the target refuses a forced call while thinking")
	return true
}
