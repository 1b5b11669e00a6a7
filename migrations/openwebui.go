package migrations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

func isOpenWebUI(doc *jsonx.Value) bool {
	chat := openWebUIChatIn(doc)
	history := chat.Get("history")
	hasTree := history.Get("messages").Kind() == jsonx.Object && cmp.Or(history.Get("currentId"), chat.Get("models")) != nil
	hasOnlyList := chat != doc && hasAll(chat, "models", "messages")
	return hasTree || hasOnlyList
}

// openWebUIChatIn returns the chat of an exported record or of a database's row, or else doc, which may be a bare chat.
func openWebUIChatIn(doc *jsonx.Value) *jsonx.Value {
	if chat := embeddedJSON(doc.Get("chat")); chat.Kind() == jsonx.Object {
		return chat
	}
	return doc
}

// openWebUIChat reads a chat of Open WebUI.
type openWebUIChat struct {
	*nodeTree
	failed []*jsonx.Value // what is kept of the answers that failed before they said anything
}

func readOpenWebUI(in *input, doc *jsonx.Value, s *session) error {
	chat := openWebUIChatIn(doc)
	c := openWebUIChat{nodeTree: newNodeTree(in, s)}
	c.describe(doc, chat)
	if system := cmp.Or(chat.Get("params", "system").Str(), chat.Get("system").Str()); system != "" {
		c.setup = &canonical.Setup{System: system}
	}
	currentID := c.addMessages(chat)
	if err := c.build(currentID, c.readNode); err != nil {
		return err
	}
	c.addSummary(c.nodeWithID(currentID))
	c.keepLists(chat)
	return nil
}

// keepLists makes metadata of the files and the failed answers, which no turn holds.
func (c *openWebUIChat) keepLists(chat *jsonx.Value) {
	if len(c.turns) == 0 {
		return
	}
	lists := with(nil, "files", jsonx.List(c.filesOfNoMessage(chat)...))
	lists.Set("failed_answers", jsonx.List(c.failed...))
	whole := canonical.Conversation{Labels: c.Labels, Turns: c.turns}
	formats.KeepFields(&whole, lists.Members())
	c.Metadata = whole.Metadata
}

// filesOfNoMessage returns the chat's files without those that repeat a message's.
func (c *openWebUIChat) filesOfNoMessage(chat *jsonx.Value) []*jsonx.Value {
	inMessages := map[string]bool{}
	for _, n := range c.nodes {
		for _, file := range n.message.Get("files").Items() {
			inMessages[file.JSON()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(chat.Get("files").Items()), func(file *jsonx.Value) bool { return inMessages[file.JSON()] })
}

func (c *openWebUIChat) describe(doc, chat *jsonx.Value) {
	// Inside a clone, the id is still that of its original.
	if doc.Get("originalChatId").Missing() {
		c.ID = doc.Get("id").Str()
	}
	c.Title = cmp.Or(doc.Get("title").Str(), chat.Get("title").Str())
	c.Created = cmp.Or(timeOf(doc.Get("created_at")), timeOf(chat.Get("timestamp")))
	c.Updated = timeOf(doc.Get("updated_at"))
	keepFields(&c.Metadata, doc, "user_id", "folder_id")
	for _, name := range []string{"archived", "pinned"} {
		if flag := doc.Get(name); flag.True() || flag.Str() == "1" {
			setMetadata(&c.Metadata, name, "true")
		}
	}
	var tags []string
	for _, tag := range cmp.Or(embeddedJSON(doc.Get("meta")).Get("tags"), chat.Get("tags")).Items() {
		tags = append(tags, cmp.Or(tag.Get("name"), tag).Str())
	}
	setMetadata(&c.Metadata, "tags", strings.Join(tags, ","))
	if params := chat.Get("params"); !params.Empty() {
		params = params.Clone()
		params.Delete("system")
		keepFields(&c.Metadata, with(nil, "params", params), "params")
	}
}

// addMessages returns the id of the current message. The list of messages is a copy of
// the live branch, and counts only where there is no tree.
func (c *openWebUIChat) addMessages(chat *jsonx.Value) (currentID string) {
	messages := chat.Get("history", "messages").Members()
	if len(messages) == 0 {
		for _, m := range chat.Get("messages").Items() {
			c.addNode(m.Get("id").Str(), c.lastID(), m, timeOf(m.Get("timestamp")))
		}
		return c.lastID()
	}
	// An answer that the server saved before the browser did has no parentId.
	parents := map[string]string{}
	for _, m := range messages {
		for _, child := range m.Get("childrenIds").Items() {
			parents[child.Str()] = m.Name
		}
	}
	for _, m := range messages {
		c.addNode(m.Name, cmp.Or(m.Get("parentId").Str(), parents[m.Name]), m, timeOf(m.Get("timestamp")))
	}
	return chat.Get("history", "currentId").Str()
}

func (c *openWebUIChat) readNode(n *node) ([]canonical.Turn, error) {
	m := n.message
	role, err := openWebUIRole(m)
	if err != nil {
		return nil, err
	}
	r := openWebUIMessage{input: c.input, line: c.firstLine}
	r.Role = role
	r.Origin.Format = openWebUI
	if err := r.read(m); err != nil {
		return nil, err
	}
	keepFields(&r.Metadata, m, "annotation", "error", "sources", "citations", "code_executions", "merged")
	if role == canonical.RoleAssistant {
		r.Origin.Model = cmp.Or(m.Get("selectedModelId").Str(), m.Get("model").Str()) // an arena names the model that it chose
		r.Usage = openWebUIUsage(cmp.Or(m.Get("usage"), m.Get("info", "usage"), m.Get("info")))
		unfinished := m.Get("done").Kind() == jsonx.Bool && !m.Get("done").True()
		r.Partial = unfinished || !m.Get("error").Empty()
	}
	if len(r.Blocks) == 0 && !m.Get("error").Empty() {
		c.failed = append(c.failed, openWebUIFailure(n))
		return nil, nil
	}
	return c.unlessEmpty(r.Turn), nil
}

// openWebUIFailure returns what is worth keeping of an answer that has only an error.
func openWebUIFailure(n *node) *jsonx.Value {
	failure := with(nil, "id", jsonx.Text(n.key))
	for _, name := range []string{"parentId", "timestamp", "model", "error", "usage", "info"} {
		with(failure, name, n.message.Get(name))
	}
	return failure
}

func openWebUIRole(m *jsonx.Value) (canonical.Role, error) {
	if m.Kind() != jsonx.Object {
		return "", fmt.Errorf("it is %s, and no object", m.Kind())
	}
	role := keyword(m.Get("role"))
	// The server saves the pieces of an answer with no role.
	isServers := m.Any("model", "done", "output") != nil || !formats.HoldsContent(m)
	if role == "" && isServers {
		return canonical.RoleAssistant, nil
	}
	return roleAmong(role, canonical.RoleSystem, canonical.RoleUser, canonical.RoleAssistant)
}

// openWebUIUsage reads the counts in the words of whichever server answered.
func openWebUIUsage(v *jsonx.Value) canonical.Usage {
	counts := countsIn(v)
	// These are llama.cpp's words.
	counts["inputtokens"] = cmp.Or(counts.of(inputCounts), v.Get("prompt_n").Int())
	counts["outputtokens"] = cmp.Or(counts.of(outputCounts), v.Get("predicted_n").Int())
	// The total may be the app's own sum, which does not tell whether the input includes the cache.
	delete(counts, "totaltokens")
	return counts.usage()
}

// addSummary ends the live branch with its latest compaction. The app writes that into a message which
// an earlier export may hold already, so in that place it would make a new branch of all that follows.
func (c *openWebUIChat) addSummary(current *node) {
	for n := current; n != nil; n = n.above {
		text, keepFrom := c.compactionAt(n)
		if text == "" || keepFrom == 0 {
			continue
		}
		summary := canonical.Summary(text)
		summary.Key = c.turn(c.head).Key + "#summary"
		summary.Time = c.turn(c.head).Time
		summary.Origin.Format = openWebUI
		summary.KeepFrom = keepFrom
		c.push(summary)
		return
	}
}

// compactionAt returns the summary that a message holds, and the seq of the first turn that stays.
// One that was made in a tool loop names the first call that stays.
func (c *openWebUIChat) compactionAt(n *node) (summary string, keepFrom int) {
	if text := n.message.Field("contextSummary").Str(); text != "" {
		return text, n.first
	}
	for _, item := range slices.Backward(n.message.Get("output").Items()) {
		if item.Get("type").Str() == openWebUICompaction {
			return item.Get("summary").Str(), c.turnWithCall(n, item.Get("call_id").Str())
		}
	}
	return "", 0
}

// turnWithCall returns the seq of the turn of n that makes a call, or zero.
func (c *openWebUIChat) turnWithCall(n *node, rawID string) int {
	isCall := func(b canonical.Block) bool { return b.RawID == rawID }
	for seq := n.first; seq > 0 && seq <= n.tip; seq++ {
		if slices.ContainsFunc(c.turn(seq).Calls(), isCall) {
			return seq
		}
	}
	return 0
}
