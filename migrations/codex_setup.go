package migrations

import "github.com/histstore/histstore/canonical"

// setupOf returns the setup that a new turn brings, or nil. Its system prompt
// is the instructions, and then the leading system turns.
func (l *codexLog) setupOf(turn *canonical.Turn) *canonical.Setup {
	if l.instructions == "" {
		return nil
	}
	isSystem := turn.Role == canonical.RoleSystem
	switch {
	case l.head == 0 && isSystem:
		return &canonical.Setup{System: joinPrompts(l.instructions, turn.Text())}
	case l.head == 0:
		return &canonical.Setup{System: l.instructions}
	case isSystem && !l.hasBegun():
		return &canonical.Setup{System: joinPrompts(l.turn(l.head).Setup.System, turn.Text())}
	}
	return nil
}

// hasBegun reports whether the live branch goes beyond its leading system turns, of which Codex writes only a few.
func (l *codexLog) hasBegun() bool {
	const maxLeading = 16
	seq := l.head
	for range maxLeading {
		if seq == 0 {
			return false
		}
		if l.turn(seq).Role != canonical.RoleSystem {
			break
		}
		seq = l.turn(seq).Parent
	}
	return true
}
