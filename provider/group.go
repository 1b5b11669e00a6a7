package provider

import "github.com/histstore/histstore/canonical"

// A message is parts that go on the wire as one.
type message struct {
	role  canonical.Role
	parts []part
}

// Neutral messages that bridge an order of roles that a target forbids.
var (
	userBridge      = canonical.Text("Continue.")
	assistantBridge = canonical.Text("OK.")
)

// group cuts the parts into messages.
func (e *encoder) group() {
	var end int
	for start := 0; start < len(e.out); start = end {
		role := e.wireRole(&e.out[start])
		for end = start + 1; end < len(e.out) && e.wireRole(&e.out[end]) == role && e.joins(&e.out[end-1], &e.out[end]); {
			end++
		}
		m := message{role, e.out[start:end:end]}
		e.bridge(&m)
		if e.family == bedrockFamily {
			e.fitBedrockMedia(&m)
		}
		e.messages = append(e.messages, m)
	}
	if len(e.messages) == 0 && e.needsMessage {
		e.addBridge(canonical.RoleUser, nil)
	}
}

func (m *message) has(kind canonical.Kind) bool {
	for i := range m.parts {
		if m.parts[i].is(kind) {
			return true
		}
	}
	return false
}

func (e *encoder) wireRole(p *part) canonical.Role {
	if p.role == canonical.RoleTool && e.family != chatFamily && e.family != responsesFamily {
		return canonical.RoleUser
	}
	return p.role
}

// joins reports whether p goes in the message of the part before it, which has its role.
func (e *encoder) joins(before, p *part) bool {
	switch results := before.role == canonical.RoleTool; {
	case results && (e.family == chatFamily || e.family == responsesFamily):
		return false
	case results && p.role == canonical.RoleTool:
		return p.turn == before.turn || e.family != anthropicFamily || !e.asSent(p.turn) || !e.asSent(before.turn) || !e.inStoredPlace(p)
	case results && e.following(p) != together:
		return false
	case p.turn == before.turn:
		return true
	case e.alternate:
		e.note(ChangeOrder, p.turn, "the message is joined to the one before it, as roles must alternate")
	}
	return e.alternate
}

func (e *encoder) inStoredPlace(p *part) bool { return p.call >= 0 && !e.calls[p.call].gathered }

// following says how p may follow results.
func (e *encoder) following(p *part) afterResults {
	if e.family == bedrockFamily && (!richResults(e.model) || vendor(e.model) == claude && isDocumentPart(*p)) {
		return bridged
	}
	return e.afterResults
}

// bridge adds a neutral message before m if the target needs one there.
func (e *encoder) bridge(m *message) {
	turn := m.parts[0].turn
	if len(e.messages) == 0 {
		if m.role == canonical.RoleAssistant && e.userFirst && (e.alternate || !e.asSent(turn) || m.has(canonical.KindCall)) {
			e.addBridge(canonical.RoleUser, turn)
		}
		return
	}
	last := &e.messages[len(e.messages)-1]
	afterResults := last.parts[len(last.parts)-1].role == canonical.RoleTool
	switch {
	case afterResults && m.role == canonical.RoleSystem && e.afterResults == bridged:
		m.role = canonical.RoleUser // a gathered result came between it and the user message that it followed
		fallthrough
	case afterResults && m.role == canonical.RoleUser && m.parts[0].role != canonical.RoleTool && e.following(&m.parts[0]) == bridged:
		e.addBridge(canonical.RoleAssistant, turn)
	case last.role == canonical.RoleAssistant && e.userThenCall && m.has(canonical.KindCall):
		e.addBridge(canonical.RoleUser, turn)
	}
}

func (e *encoder) addBridge(role canonical.Role, before *canonical.Turn) {
	p := part{block: &userBridge, role: role, call: -1, form: e.textFormFor(role)}
	if role == canonical.RoleAssistant {
		p.block = &assistantBridge
	}
	at := len(e.outputs)
	e.outputs = append(e.outputs, p) // a home that costs no allocation
	e.messages = append(e.messages, message{role, e.outputs[at : at+1 : at+1]})
	e.note(ChangeOrder, before, "a neutral message is put before this one, for the order of roles that the target demands")
}
