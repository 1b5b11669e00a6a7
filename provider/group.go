package provider

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// Neutral messages that bridge an order of roles that a target forbids.
var (
	userBridge      = &stored.Block{Kind: canonical.KindText, Text: phrase.UserBridge}
	assistantBridge = &stored.Block{Kind: canonical.KindText, Text: phrase.AssistantBridge}
)

// group cuts the parts into messages.
func (e *encoder) group() {
	parts := e.Ordered
	begun := false // there is a message beyond the system's
	for len(parts) > 0 {
		role := e.wireRole(&parts[0])
		n := 1
		for n < len(parts) && e.wireRole(&parts[n]) == role {
			if e.shunsResults(&parts[0], &parts[n]) || !e.joins(&parts[n-1], &parts[n]) {
				break
			}
			n++
		}
		m := wire.Message{Role: role, Parts: parts[:n:n]}
		if begun {
			e.bridge(&m)
		} else if role == canonical.RoleAssistant && !e.mayBeginWith(&m) {
			e.addBridge(canonical.RoleUser, m.Parts[0].Turn)
		}
		begun = begun || role != canonical.RoleSystem
		m.Form = e.messageForm(&m)
		e.respellDeveloper(&m)
		e.Messages = append(e.Messages, m)
		parts = parts[n:]
	}
	lacksMessage := len(e.Messages) == 0 && e.Rules.NeedsMessage
	if lacksMessage || !begun && e.chatTemplate().NeedsUser {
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
			return e.joinsResults(before, p)
		}
		if sequel := e.afterResults(p); sequel != wire.Together {
			if sequel == wire.NewMessage && p.Own && p.Turn == before.Turn {
				e.Note(wire.ChangeOrder, p.Turn, "what follows the results is sent in a message of its own")
			}
			return false
		}
	}
	switch {
	case p.Turn == before.Turn:
		return true
	case e.Rules.Alternate:
		e.Note(wire.ChangeOrder, p.Turn, "the message is joined to the one before it, as roles must alternate")
		return true
	case e.templateJoins(p.Role):
		e.Note(wire.ChangeOrder, p.Turn, "the message is joined to the one before it, as the model takes no two of that role in a row")
		if p.Is(canonical.KindText) || p.Is(canonical.KindMedia) {
			p.Item = nil // or it would begin a message again
		}
		return true
	default:
		return false
	}
}

// shunsResults reports whether p cannot be anywhere in a message of results that begins with first.
func (e *encoder) shunsResults(first, p *wire.Part) bool {
	return first.Role == canonical.RoleTool && p.Role != canonical.RoleTool && e.afterResults(p) == wire.Bridged
}

// joinsResults reports whether a result goes in the message of the result before it.
func (e *encoder) joinsResults(before, p *wire.Part) bool {
	if p.Turn == before.Turn {
		return true
	}
	if e.joinedByProvider(before, p) && e.inStoredPlace(p) {
		return false
	}
	staysAnItem := e.Hooks.IsContent != nil && !e.Hooks.IsContent(&e.Export, p)
	wasAMessage := p.Own && p.Turn.Imported && !staysAnItem
	if wasAMessage && before.Own {
		e.Note(wire.ChangeOrder, p.Turn, "the results are joined to the message before them")
	}
	return true
}

func (e *encoder) inStoredPlace(p *wire.Part) bool {
	return p.Call != wire.NoCall && !e.Calls[p.Call].Gathered
}

func (e *encoder) afterResults(p *wire.Part) wire.Sequel {
	if e.chatTemplate().Alternate {
		return wire.Bridged
	}
	if e.Hooks.AfterResults == nil {
		return wire.Together
	}
	return e.Hooks.AfterResults(&e.Export, p)
}

// bridge adds a neutral message before m if the target needs one there.
func (e *encoder) bridge(m *wire.Message) {
	first := &m.Parts[0]
	last := &e.Messages[len(e.Messages)-1]
	hasResults := last.Parts[0].Role == canonical.RoleTool || last.Parts[len(last.Parts)-1].Role == canonical.RoleTool
	fromPerson := first.Role == canonical.RoleUser || first.Role == canonical.RoleSystem
	switch {
	case hasResults && fromPerson && e.afterResults(first) == wire.Bridged:
		// A system message is here only if a gathered result came between it and the user message that it followed.
		if m.Role == canonical.RoleSystem {
			m.Role = canonical.RoleUser
			e.Note(wire.ChangeOrder, first.Turn, "the system message is sent as user text")
		}
		e.addBridge(canonical.RoleAssistant, first.Turn)
	case last.Role == canonical.RoleAssistant && m.Role == canonical.RoleAssistant && !e.mayFollowAnswer(m):
		e.addBridge(canonical.RoleUser, first.Turn)
	}
}

// mayFollowAnswer reports whether an assistant message can directly follow another.
func (e *encoder) mayFollowAnswer(m *wire.Message) bool {
	if e.chatTemplate().Alternate {
		return false
	}
	return !e.Rules.UserThenCall || !m.Has(canonical.KindCall)
}

// mayBeginWith reports whether the history can begin with an assistant message. Where
// roles need not alternate, a greeting that was sent so before is taken.
func (e *encoder) mayBeginWith(m *wire.Message) bool {
	if !e.Rules.UserFirst {
		return !e.templateNeedsUserFirst()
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
	if before == nil {
		e.Note(wire.ChangeOrder, nil, "a neutral message is added, for the order of roles that the target demands")
	} else {
		e.Note(wire.ChangeOrder, before, "a neutral message is put before this one, for the order of roles that the target demands")
	}
}

// messageForm returns the form that a message arrived in, if it still fits.
func (e *encoder) messageForm(m *wire.Message) *jsonx.Template {
	if t := m.Parts[0].Turn; t != nil && t.Wire != "" && t.Role == m.Role && e.owns(t) {
		if form := e.Template(t.Wire); form.Get().Kind() == jsonx.Object {
			e.ReportTidyings(t, form)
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
