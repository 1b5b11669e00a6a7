package provider

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// Neutral messages that bridge an order of roles that a target forbids.
var (
	userBridge      = &stored.Block{Kind: canonical.KindText, Text: "Continue."}
	assistantBridge = &stored.Block{Kind: canonical.KindText, Text: "OK."}
)

// group cuts the parts into messages.
func (e *encoder) group() {
	parts := e.Ordered
	for len(parts) > 0 {
		role := e.wireRole(&parts[0])
		n := 1
		for n < len(parts) && e.wireRole(&parts[n]) == role && e.joins(&parts[n-1], &parts[n]) {
			n++
		}
		m := wire.Message{Role: role, Parts: parts[:n:n]}
		e.bridge(&m)
		m.Form = e.messageForm(&m)
		e.Messages = append(e.Messages, m)
		parts = parts[n:]
	}
	if len(e.Messages) == 0 && e.Rules.NeedsMessage {
		e.addBridge(canonical.RoleUser, nil)
	}
	e.run(e.Hooks.FitMessages)
	e.assignSlots(e.Outputs)
	for i := range e.Messages {
		e.assignSlots(e.Messages[i].Parts)
	}
}

func (e *encoder) wireRole(p *wire.Part) canonical.Role {
	if p.Role == canonical.RoleTool && !e.Rules.ResultMessages {
		return canonical.RoleUser
	}
	return p.Role
}

// joins reports whether p goes in the message of the part before it, which has its role on the wire.
func (e *encoder) joins(before, p *wire.Part) bool {
	if before.Role == canonical.RoleTool {
		if e.Rules.ResultMessages {
			return false
		}
		if p.Role == canonical.RoleTool {
			return p.Turn == before.Turn || !e.joinedByProvider(before, p) || !e.inStoredPlace(p)
		}
		if e.afterResults(p) != wire.Together {
			return false
		}
	}
	if p.Turn == before.Turn {
		return true
	}
	if e.Rules.Alternate {
		e.Note(wire.ChangeOrder, p.Turn, "the message is joined to the one before it, as roles must alternate")
	}
	return e.Rules.Alternate
}

func (e *encoder) inStoredPlace(p *wire.Part) bool {
	return p.Call != wire.NoCall && !e.Calls[p.Call].Gathered
}

func (e *encoder) afterResults(p *wire.Part) wire.Sequel {
	if e.Hooks.AfterResults == nil {
		return wire.Together
	}
	return e.Hooks.AfterResults(&e.Export, p)
}

// bridge adds a neutral message before m if the target needs one there.
func (e *encoder) bridge(m *wire.Message) {
	first := &m.Parts[0]
	if len(e.Messages) == 0 {
		if m.Role == canonical.RoleAssistant && !e.mayBeginWith(m) {
			e.addBridge(canonical.RoleUser, first.Turn)
		}
		return
	}
	last := &e.Messages[len(e.Messages)-1]
	endsInResults := last.Parts[len(last.Parts)-1].Role == canonical.RoleTool
	fromPerson := first.Role == canonical.RoleUser || first.Role == canonical.RoleSystem
	switch {
	case endsInResults && fromPerson && e.afterResults(first) == wire.Bridged:
		// A system message is here only if a gathered result came between it and the user message that it followed.
		m.Role = canonical.RoleUser
		e.addBridge(canonical.RoleAssistant, first.Turn)
	case last.Role == canonical.RoleAssistant && e.Rules.UserThenCall && m.Has(canonical.KindCall):
		e.addBridge(canonical.RoleUser, first.Turn)
	}
}

// mayBeginWith reports whether the history can begin with an assistant message. Where
// roles need not alternate, a greeting that was sent so before is taken.
func (e *encoder) mayBeginWith(m *wire.Message) bool {
	if !e.Rules.UserFirst {
		return true
	}
	return !e.Rules.Alternate && e.AsSent(m.Parts[0].Turn) && !m.Has(canonical.KindCall)
}

func (e *encoder) addBridge(role canonical.Role, before *stored.Turn) {
	p := wire.Part{Block: userBridge, Role: role, Call: wire.NoCall, Form: e.Forms.TextFor(role)}
	if role == canonical.RoleAssistant {
		p.Block = assistantBridge
	}
	e.Outputs = append(e.Outputs, p) // only for its memory, which is reused
	n := len(e.Outputs)
	e.Messages = append(e.Messages, wire.Message{Role: role, Parts: e.Outputs[n-1 : n : n], Form: e.Forms.MessageFor(role)})
	e.Note(wire.ChangeOrder, before, "a neutral message is put before this one, for the order of roles that the target demands")
}

// messageForm returns the form that a message arrived in, if it still fits.
func (e *encoder) messageForm(m *wire.Message) *jsonx.Template {
	if t := m.Parts[0].Turn; t != nil && t.Wire != "" && t.Role == m.Role && e.owns(t) {
		if form := e.Template(t.Wire); form.Get().Kind() == jsonx.Object {
			return form
		}
	}
	return e.Forms.MessageFor(m.Role)
}

func (e *encoder) assignSlots(parts []wire.Part) {
	if e.Hooks.Slot == nil {
		return
	}
	for i := range parts {
		if p := &parts[i]; p.Block != nil {
			p.Slot = e.Hooks.Slot(p)
		}
	}
}
