package migrations

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
)

// This file turns the lines of a Claude Code log into conversations.

// A claudeSession is the lines of one conversation: a session's own, or a sub-agent's.
type claudeSession struct {
	session
	lines []*claudeLine // parents first
	leaf  *claudeLine   // where the live branch ends
}

func (l *claudeLog) flush() error {
	l.correct()
	for _, s := range l.sessions() {
		if s.leaf == nil {
			continue
		}
		for line := s.leaf; line != nil; line = l.parentOf(line) {
			line.live = true
		}
		s.Title = l.titleOf(s)
		setMetadata(&s.Metadata, directoryKey, s.leaf.cwd)
		s.joinReplies()
		for _, line := range s.lines {
			l.place(s, line)
		}
		s.head = s.leaf.tip
		l.yieldSession(&s.session)
	}
	*l = claudeLog{input: l.input}
	return nil
}

// parentOf follows no link between a sub-agent's lines and the main ones.
func (l *claudeLog) parentOf(line *claudeLine) *claudeLine {
	if line.parent == noParent || l.lines[line.parent].subAgent != line.subAgent {
		return nil
	}
	return l.lines[line.parent]
}

// predecessorOf is parentOf that also crosses a compaction, where the log has no link.
func (l *claudeLog) predecessorOf(line *claudeLine) *claudeLine {
	parent := l.parentOf(line)
	if parent != nil || line.compaction == nil {
		return parent
	}
	if i, ok := l.index[line.compaction.after]; ok && l.lines[i].subAgent == line.subAgent {
		return l.lines[i]
	}
	return nil
}

// lineIn returns the line of that uuid, if it belongs to s.
func (l *claudeLog) lineIn(s *claudeSession, id string) *claudeLine {
	if i, ok := l.index[id]; ok && l.lines[i].session == s {
		return l.lines[i]
	}
	return nil
}

// sessions sorts the lines into conversations, main ones first.
func (l *claudeLog) sessions() []*claudeSession {
	links := make([]*link, len(l.lines))
	for i, line := range l.lines {
		links[i] = &line.link
	}
	order := l.resolveLinks(links, l.index)

	// The lines under one root take the session id of the last of them, because a
	// resumed session begins with lines that have an older id.
	roots := map[*claudeLine]*claudeLine{}
	sessionIDs := map[*claudeLine]string{} // by root
	for _, i := range order {
		line := l.lines[i]
		root := cmp.Or(roots[l.predecessorOf(line)], line)
		roots[line] = root
		sessionIDs[root] = cmp.Or(line.sessionID, sessionIDs[root])
	}

	var main, subAgents []*claudeSession
	byID := map[string]*claudeSession{}
	for _, i := range order {
		line := l.lines[i]
		root := roots[line]
		id := sessionIDs[root]
		if root.subAgent {
			id = claudeAgentID(id, cmp.Or(root.agent, root.id))
		}
		s := byID[id]
		if s == nil {
			s = &claudeSession{session: session{firstLine: line.number}}
			s.ID = id
			byID[id] = s
			if root.subAgent {
				s.Parent = sessionIDs[root]
				s.SubAgent = true
				subAgents = append(subAgents, s)
			} else {
				main = append(main, s)
			}
		}
		s.addLine(line)
	}
	return append(main, subAgents...)
}

func (s *claudeSession) addLine(line *claudeLine) {
	line.session = s
	s.lines = append(s.lines, line)
	isLatest := s.leaf == nil || line.number >= s.leaf.number
	if line.mayBeLeaf && isLatest {
		s.leaf = line
	}
}

// A claudeCall is a tool call, as the lines that make and answer it.
type claudeCall struct {
	reply  *claudeLine // the first line of the reply that makes it
	result *claudeLine
}

// offer gives the call a result. Of two, it keeps that of the live branch, or else the first.
func (c *claudeCall) offer(result *claudeLine) {
	if c.result == nil || result.live && !c.result.live {
		c.result = result
	}
}

// joinReplies ties the lines of each reply, and the results of its calls, to its first line.
func (s *claudeSession) joinReplies() {
	replies := map[string]*claudeLine{}       // first lines, by message id
	calls := map[string]*claudeCall{}         // by raw id
	answered := map[*claudeLine]*claudeCall{} // the first call that a line has a result for
	for _, line := range s.lines {
		if line.replyID != "" {
			line.first = cmp.Or(replies[line.replyID], line)
			replies[line.replyID] = line.first
		}
		for _, b := range line.turn.Blocks {
			call := calls[b.RawID]
			switch {
			case b.Kind == canonical.KindCall && line.first != nil:
				calls[b.RawID] = &claudeCall{reply: line.first}
			case b.Kind == canonical.KindResult && call != nil && answered[line] == nil:
				answered[line] = call
				call.offer(line)
			}
		}
	}
	for _, line := range s.lines {
		if call := answered[line]; call != nil && call.result == line {
			line.first = call.reply
		}
		if line.isJoined() {
			line.first.joined = append(line.first.joined, line)
		}
	}
}

// isJoined reports whether the line is added together with an earlier one.
func (line *claudeLine) isJoined() bool { return line.first != nil && line.first != line }

// place adds a line's turn. A reply is added whole at its first line, with its results after it.
func (l *claudeLog) place(s *claudeSession, line *claudeLine) {
	if parent := l.parentOf(line); parent != nil {
		line.tip = parent.tip
		line.pending = parent.pending
	}
	switch {
	case line.compaction != nil:
		line.tip = 0
		line.pending = line.compaction
	case line.isJoined():
		line.tip = max(line.tip, line.first.tip)
	case line.turn.Role != "":
		if line.tip != 0 {
			line.turn.Summary = false // it replaces nothing, as the log still links the turns before it
		}
		if line.turn.Summary && line.pending != nil {
			l.placeSummary(s, line)
		} else {
			s.addWithJoined(line)
		}
		line.pending = nil
	}
}

// addWithJoined adds the turn of a line, with the rest of its reply, and then the results.
func (s *claudeSession) addWithJoined(first *claudeLine) {
	turn := first.turn
	var results []*claudeLine
	for _, line := range first.joined {
		if line.replyID == "" {
			results = append(results, line)
			continue
		}
		turn.Blocks = append(turn.Blocks, line.turn.Blocks...)
		if line.turn.Usage != (canonical.Usage{}) {
			turn.Usage = line.turn.Usage
			turn.Billing = line.turn.Billing
		}
		turn.Stop = cmp.Or(line.turn.Stop, turn.Stop)
		// The key is the last line's, so it differs from that of the same reply
		// migrated earlier, when it was half written.
		turn.Key = line.turn.Key
	}
	first.seq = s.add(first.tip, turn)
	first.tip = first.seq
	for _, line := range results {
		first.tip = s.add(first.tip, line.turn)
	}
}

// placeSummary puts a summary after what it replaces, though the log has no link there.
func (l *claudeLog) placeSummary(s *claudeSession, line *claudeLine) {
	parent := 0
	if before := l.lineIn(s, line.pending.after); before != nil {
		parent = before.tip
	}
	lastKept := l.lineIn(s, line.pending.lastKept)
	line.turn.KeepFrom = l.firstKept(line.pending.firstKept, lastKept)
	keepsTurns := line.turn.KeepFrom > 0
	if keepsTurns {
		parent = lastKept.tip
	}
	line.seq = s.add(parent, line.turn)
	line.tip = line.seq
	if keepsTurns {
		lastKept.tip = line.seq // later lines may name either as their parent
	}
}

// firstKept returns the seq of the first turn among the lines from firstID to last.
func (l *claudeLog) firstKept(firstID string, last *claudeLine) int {
	seq := 0
	for line := last; line != nil; line = l.parentOf(line) {
		withTurn := cmp.Or(line.first, line)
		seq = cmp.Or(withTurn.seq, seq)
		if line.id == firstID {
			return seq
		}
	}
	return 0
}
