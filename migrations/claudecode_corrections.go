package migrations

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// This file has the rules of the second edition for Claude Code's logs.

func (l *claudeLog) current() string {
	if len(l.lines) == 0 {
		return ""
	}
	return l.lines[len(l.lines)-1].conversationID()
}

func (s claudeSpeaker) conversationID() string {
	if s.subAgent && s.agent != "" {
		return claudeAgentID(s.sessionID, s.agent)
	}
	return s.sessionID
}

func claudeAgentID(sessionID, agent string) string { return sessionID + "/agent-" + agent }

// correct makes turns of attached files. It ties a line to its speaker's last message, where it names one that was lost or never written.
func (l *claudeLog) correct() {
	latest := map[claudeSpeaker]*claudeLine{}
	for _, line := range l.lines {
		before := latest[line.claudeSpeaker]
		if line.attached != nil && l.mayCorrectLine(line) {
			line.takeAttached()
		}
		if line.turn.Role != "" {
			latest[line.claudeSpeaker] = line
		}
		if before == nil {
			continue
		}
		if line.afterLoss && l.mayCorrectLine(line) {
			line.fallback = &before.link
		}
		if l.lacksPredecessor(line) && l.mayCorrectLine(line) {
			line.compaction.after = before.id
		}
	}
}

// mayCorrectLine also asks about the session that the log ends in, as a resumed one begins with lines that have an older id.
func (l *claudeLog) mayCorrectLine(line *claudeLine) bool {
	resumed := line.claudeSpeaker
	resumed.sessionID = l.lines[len(l.lines)-1].sessionID
	return l.mayCorrect(resumed.conversationID(), line.number, line.turn.Time) &&
		l.mayCorrect(line.conversationID(), line.number, line.turn.Time)
}

// lacksPredecessor reports whether a line is a compaction that names no earlier line.
func (l *claudeLog) lacksPredecessor(line *claudeLine) bool {
	if line.compaction == nil {
		return false
	}
	i, known := l.index[line.compaction.after]
	return !known || l.lines[i].number >= line.number
}

func (line *claudeLine) takeAttached() {
	line.turn.Role = canonical.RoleUser
	line.turn.Blocks = line.attached
	line.turn.Origin.Format = claudeCode
	setMetadata(&line.turn.Metadata, stored.Injected, "true")
	line.mayBeLeaf = true
}
