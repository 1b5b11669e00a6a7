package migrations

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// claudeBookkeeping are the types of line that have no uuid and are no history.
var claudeBookkeeping = []string{
	"summary", "custom-title", "ai-title", "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode",
	"agent-name", "agent-color", "agent-setting", "tag", "mode", "pr-link",
}

func isClaudeLine(v *jsonx.Value) bool {
	kind := word(v.Get("type"))
	return kind != "" && v.Get("uuid") != nil && v.Any("parentUuid", "isSidechain") != nil ||
		slices.Contains(claudeBookkeeping, kind) && v.Any("leafUuid", "sessionId", "messageId") != nil && v.Any("role", "message") == nil
}

// claudeLog reads a Claude Code session. Its lines form a tree, in which a reply
// is spread over several lines and parallel calls look like forks.
type claudeLog struct {
	*input
	lines  []*claudeLine
	index  map[string]int
	titles map[string]string // by session id, or by the uuid of a leaf
}

type claudeLine struct {
	link
	turn    canonical.Turn // it has no role if the line only links the chain
	reply   string         // the id of the message that it is part of
	canLead bool           // the live branch may end here

	sessionID, agent, cwd string
	side                  bool // a sub-agent's
	boundary              *claudeBoundary

	chain  *claudeChain
	live   bool
	first  *claudeLine   // of the reply that it is part of, or answers
	joined []*claudeLine // on a reply's first line: its other lines and its results
	seq    int           // of its turn
	next   int           // the seq that its children follow
	// pending is the compaction whose summary has yet to follow.
	pending *claudeBoundary
}

// claudeBoundary is where a history was compacted.
type claudeBoundary struct {
	before     string // the uuid that it came after
	head, tail string // of the earlier lines that stay
}

func (l *claudeLog) line(v *jsonx.Value, number int) error {
	if l.index == nil {
		l.index, l.titles = map[string]int{}, map[string]string{}
	}
	kind, id := word(v.Get("type")), v.Get("uuid").Str()
	if _, twice := l.index[id]; twice {
		l.skip("repeated line")
		return nil
	}
	if id == "" {
		l.bookkeeping(v, kind, number)
		return nil
	}
	line := &claudeLine{
		link:      link{number: number, id: id, parentID: v.Get("parentUuid").Str()},
		sessionID: v.Get("sessionId").Str(), cwd: v.Get("cwd").Str(),
		side:  v.Get("isSidechain").True() || !v.Get("teamName").Empty(),
		agent: v.Any("agentId", "agentName").Str(),
	}
	l.index[id], l.lines = len(l.lines), append(l.lines, line)
	err := l.read(line, kind, v)
	line.turn.Key, line.turn.Time = id, timeOf(v.Get("timestamp"))
	return err
}

func (l *claudeLog) bookkeeping(v *jsonx.Value, kind string, number int) {
	switch {
	case kind == "summary":
		l.titles[v.Get("leafUuid").Str()] = v.Get("summary").Str()
	case kind == "custom-title":
		l.titles[v.Get("sessionId").Str()] = v.Get("customTitle").Str()
	case slices.Contains(claudeBookkeeping, kind):
		l.skip(kind + " line")
	default:
		l.unknown(number, kind)
	}
}

func (l *claudeLog) read(line *claudeLine, kind string, v *jsonx.Value) (err error) {
	msg := v.Get("message")
	switch kind {
	case "user", "assistant":
		line.canLead = !v.Get("isMeta").True()
		switch {
		case v.Get("isApiErrorMessage").True() || msg.Get("model").Str() == "<synthetic>":
			l.skip("API error or synthetic message")
		case msg.Kind() != jsonx.Object:
			return errors.New("the line has no message")
		case kind == "assistant":
			line.reply = msg.Get("id").Str()
			line.turn, err = claudeAnswer(msg)
		default:
			line.turn, err = decodeOne(provider.Anthropic, wireMessage("user", "content", msg.Get("content")))
			line.turn.Summary = v.Get("isCompactSummary").True()
		}
		if !line.canLead {
			note(&line.turn.Metadata, injected, "true")
		}
	case "attachment", "system", "progress":
		if attached := v.Get("attachment"); attached.Get("type").Str() == "queued_command" && !attached.Get("prompt").Empty() {
			line.turn, err = decodeOne(provider.Anthropic, wireMessage("user", "content", attached.Get("prompt")))
		} else if v.Get("subtype").Str() == "compact_boundary" {
			kept := v.Get("compactMetadata", "preservedSegment")
			line.boundary = &claudeBoundary{v.Get("logicalParentUuid").Str(), kept.Get("headUuid").Str(), kept.Get("tailUuid").Str()}
		} else {
			l.skip(kind + " line")
		}
	default:
		l.unknown(line.number, kind)
	}
	return err
}

// claudeAnswer reads an assistant's message, which is the API's response with its usage.
func claudeAnswer(msg *jsonx.Value) (canonical.Turn, error) {
	msg.Set("type", jsonx.Text("message"))
	if msg.Get("content").Missing() {
		msg.Set("content", jsonx.List())
	}
	return provider.DecodeResponse(provider.Anthropic, strings.NewReader(msg.JSON()), nil)
}

// A claudeChain is the lines of one conversation: a session's own, or a sub-agent's.
type claudeChain struct {
	session
	lines []*claudeLine // parents first
	leaf  *claudeLine
}

func (l *claudeLog) flush() error {
	for _, c := range l.chains() {
		if c.leaf == nil {
			continue
		}
		for line := c.leaf; line != nil; line = l.parentOf(line) {
			line.live = true
			c.Title = cmp.Or(c.Title, l.titles[line.id])
		}
		c.Title = cmp.Or(l.titles[c.ID], c.Title)
		note(&c.Metadata, "cwd", c.leaf.cwd)
		c.joinReplies()
		for _, line := range c.lines {
			l.place(c, line)
		}
		c.head = c.leaf.next
		l.yieldSession(&c.session)
	}
	*l = claudeLog{input: l.input}
	return nil
}

func (l *claudeLog) parentOf(line *claudeLine) *claudeLine {
	if line.parent < 0 || l.lines[line.parent].side != line.side {
		return nil
	}
	return l.lines[line.parent]
}

// lineIn returns the line of that uuid, if it is of the chain.
func (l *claudeLog) lineIn(c *claudeChain, id string) *claudeLine {
	if i, ok := l.index[id]; ok && l.lines[i].chain == c {
		return l.lines[i]
	}
	return nil
}

// chains sorts the lines into conversations, main ones first. A tree is named by
// its last line, as a resumed session begins with lines that have an older id.
func (l *claudeLog) chains() []*claudeChain {
	links := make([]*link, len(l.lines))
	for i, line := range l.lines {
		links[i] = &line.link
	}
	order := l.resolve(links, l.index)
	roots, sessions := map[*claudeLine]*claudeLine{}, map[*claudeLine]string{}
	for _, i := range order {
		line := l.lines[i]
		parent := l.parentOf(line)
		if line.boundary != nil && parent == nil {
			if before, ok := l.index[line.boundary.before]; ok && l.lines[before].side == line.side {
				parent = l.lines[before]
			}
		}
		root := cmp.Or(roots[parent], line)
		roots[line], sessions[root] = root, cmp.Or(line.sessionID, sessions[root])
	}

	var main, side []*claudeChain
	byID := map[string]*claudeChain{}
	for _, i := range order {
		line := l.lines[i]
		root := roots[line]
		id := sessions[root]
		if root.side {
			id += "/agent-" + cmp.Or(root.agent, root.id)
		}
		if byID[id] == nil {
			c := &claudeChain{session: session{Conversation: canonical.Conversation{ID: id}, line: line.number, subAgent: root.side}}
			if byID[id] = c; root.side {
				c.Parent, side = sessions[root], append(side, c)
			} else {
				main = append(main, c)
			}
		}
		c := byID[id]
		if line.chain, c.lines = c, append(c.lines, line); line.canLead && (c.leaf == nil || line.number >= c.leaf.number) {
			c.leaf = line
		}
	}
	return append(main, side...)
}

// joinReplies ties the lines of each reply, and the results of its calls, to its
// first line. Of two results for a call, that of the live branch is taken.
func (c *claudeChain) joinReplies() {
	type call struct {
		reply  *claudeLine
		result *claudeLine
	}
	replies, calls, answers := map[string]*claudeLine{}, map[string]*call{}, map[*claudeLine]*call{}
	for _, line := range c.lines {
		if line.reply != "" {
			line.first = cmp.Or(replies[line.reply], line)
			replies[line.reply] = line.first
		}
		for _, b := range line.turn.Blocks {
			if made := calls[b.RawID]; b.Kind == canonical.KindCall && line.first != nil {
				calls[b.RawID] = &call{reply: line.first}
			} else if b.Kind == canonical.KindResult && made != nil && answers[line] == nil {
				if answers[line] = made; made.result == nil || line.live && !made.result.live {
					made.result = line
				}
			}
		}
	}
	for _, line := range c.lines {
		if made := answers[line]; made != nil && made.result == line {
			line.first = made.reply
		}
		if line.first != nil && line.first != line {
			line.first.joined = append(line.first.joined, line)
		}
	}
}

// place adds a line's turn. A reply is added whole at its first line, with its results after it.
func (l *claudeLog) place(c *claudeChain, line *claudeLine) {
	if parent := l.parentOf(line); parent != nil {
		line.next, line.pending = parent.next, parent.pending
	}
	switch {
	case line.boundary != nil:
		line.next, line.pending = 0, line.boundary
	case line.first != nil && line.first != line:
		line.next = max(line.next, line.first.next)
	case line.turn.Role != "":
		if line.turn.Summary = line.turn.Summary && line.next == 0; line.turn.Summary && line.pending != nil {
			l.placeSummary(c, line)
		} else {
			c.addReply(line)
		}
		line.pending = nil
	}
}

func (c *claudeChain) addReply(first *claudeLine) {
	turn := first.turn
	var results []*claudeLine
	for _, line := range first.joined {
		if line.reply == "" {
			results = append(results, line)
			continue
		}
		// The key is the last line's, so that a reply that was read half written does not take it.
		turn.Blocks, turn.Key = append(turn.Blocks, line.turn.Blocks...), line.turn.Key
		turn.Usage, turn.Stop = cmp.Or(line.turn.Usage, turn.Usage), cmp.Or(line.turn.Stop, turn.Stop)
	}
	first.seq = c.add(first.next, turn)
	first.next = first.seq
	for _, line := range results {
		first.next = c.add(first.next, line.turn)
	}
}

// placeSummary puts a summary after what it replaces, though the log cuts the chain there.
func (l *claudeLog) placeSummary(c *claudeChain, line *claudeLine) {
	parent := 0
	if before := l.lineIn(c, line.pending.before); before != nil {
		parent = before.next
	}
	tail := l.lineIn(c, line.pending.tail)
	if line.turn.KeepFrom = l.firstKept(line.pending.head, tail); line.turn.KeepFrom > 0 {
		parent = tail.next
	}
	line.seq = c.add(parent, line.turn)
	if line.next = line.seq; line.turn.KeepFrom > 0 {
		tail.next = line.seq // later lines may name either as their parent
	}
}

// firstKept returns the seq of the first turn among the lines from head to tail.
func (l *claudeLog) firstKept(head string, tail *claudeLine) int {
	seq := 0
	for line := tail; line != nil; line = l.parentOf(line) {
		if seq = cmp.Or(cmp.Or(line.first, line).seq, seq); line.id == head {
			return seq
		}
	}
	return 0
}
