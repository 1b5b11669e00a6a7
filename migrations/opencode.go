package migrations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

func isOpencode(doc *jsonx.Value) bool {
	messages := doc.Get("messages")
	if doc.Get("info").Kind() != jsonx.Object || messages.Kind() != jsonx.Array {
		return false
	}
	if messages.Empty() {
		return strings.HasPrefix(doc.Get("info", "id").Str(), "ses_")
	}
	return messages.First().Get("info", "role") != nil && messages.First().Get("parts") != nil
}

// opencodeSession reads what `opencode export` writes.
type opencodeSession struct {
	*input
	*session
	live   []int          // the seqs of the live branch, less its summaries
	starts map[string]int // by message id, the length of live before that message
	tailID string         // the first message that the latest compaction keeps
}

func readOpencode(in *input, doc *jsonx.Value, s *session) error {
	info := doc.Get("info")
	s.start(info.Get("id").Str(), s.firstLine, info.Get("time", "created"))
	s.Title = info.Get("title").Str()
	s.Parent = info.Get("parentID").Str() // a fork has none
	s.SubAgent = s.Parent != ""
	setMetadata(&s.Metadata, toolKey, opencode)
	setMetadata(&s.Metadata, directoryKey, info.Get("directory").Str())
	o := opencodeSession{input: in, session: s, starts: map[string]int{}}
	return o.messages(doc.Get("messages").Items(), info.Get("revert"))
}

// messages adds all messages. Those that the user has reverted stay in an export until
// the next prompt deletes them, and are stored off the live branch.
func (o *opencodeSession) messages(list []*jsonx.Value, revert *jsonx.Value) error {
	var reverted *jsonx.Value
	var headBefore int
	for i, m := range list {
		if id := m.Get("info", "id").Str(); id != "" && id == revert.Get("messageID").Str() {
			reverted = m
			headBefore = o.head
		}
		parts := m.Get("parts")
		if parts.Kind() != jsonx.Array {
			return fmt.Errorf("message %d: parts: want a list, not %s", i+1, parts.Kind())
		}
		if err := o.message(m, parts.Items()); err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	if reverted == nil {
		return nil
	}
	o.head = headBefore
	o.live = slices.DeleteFunc(o.live, func(seq int) bool { return seq > headBefore })
	return o.keepUntil(reverted, revert.Get("partID").Str())
}

// keepUntil adds again the parts of a message that come before the first reverted one.
func (o *opencodeSession) keepUntil(m *jsonx.Value, partID string) error {
	parts := m.Get("parts").Items()
	end := slices.IndexFunc(parts, func(part *jsonx.Value) bool { return part.Get("id").Str() == partID })
	if partID == "" || end <= 0 {
		return nil
	}
	firstCopy := len(o.turns)
	err := o.message(m, parts[:end])
	for i := firstCopy; i < len(o.turns); i++ {
		o.turns[i].Usage = canonical.Usage{} // it is counted with the whole message
	}
	return err
}

// opencodeFields are those of a message, and of its info.
var opencodeFields = messageFields{read: []string{
	"info", "parts", "id", "sessionID", "parentID", "role", "time", "agent", "mode", "path", "system", "tools", "format", "variant",
	"model", "modelID", "providerID", "summary", "structured", "finish", "error", "cost", "tokens",
}}

// message adds the given parts of a message.
func (o *opencodeSession) message(msg *jsonx.Value, parts []*jsonx.Value) error {
	info := msg.Get("info")
	o.starts[info.Get("id").Str()] = len(o.live)
	m := opencodeMessage{input: o.input, line: o.firstLine, info: info}
	if err := m.read(parts); err != nil {
		return err
	}
	if err := opencodeFields.keepOthersIn(m.turns, info, msg); err != nil {
		return err
	}
	if m.compaction != nil {
		o.tailID = m.compaction.Get("tail_start_id").Str()
	}
	switch {
	case len(m.turns) == 0:
		o.skip("message with nothing for a model")
	case m.isDiscarded():
		o.addAside(m.turns)
	case m.isSummary():
		o.push(o.summary(m.turns))
	default:
		for _, turn := range m.turns {
			o.push(turn)
			o.live = append(o.live, o.head)
		}
	}
	return nil
}

// addAside adds a branch that nothing follows.
func (o *opencodeSession) addAside(turns []canonical.Turn) {
	parent := o.head
	for _, turn := range turns {
		parent = o.add(parent, turn)
	}
}

// summary turns the answer to a compaction into the turn that stands for all before it.
func (o *opencodeSession) summary(answer []canonical.Turn) canonical.Turn {
	var texts []string
	var usage canonical.Usage
	for _, turn := range answer {
		texts = append(texts, turn.Text())
		usage = usage.Add(turn.Usage)
	}
	t := canonical.Summary(strings.Join(texts, "\n"))
	t.Key = answer[0].Key
	t.Time = answer[0].Time
	t.Origin = answer[0].Origin
	t.Metadata = answer[0].Metadata
	t.Usage = usage
	t.KeepFrom = o.firstKept()
	o.tailID = ""
	return t
}

// firstKept returns the seq of the first live turn that the latest compaction keeps, or zero.
func (o *opencodeSession) firstKept() int {
	start, found := o.starts[o.tailID]
	if o.tailID == "" || !found || start >= len(o.live) {
		return 0
	}
	return o.live[start]
}
