package migrations

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// This file reads Gemini CLI's chats. Its checkpoints are in Gemini's wire format, and are read as documents.

func isGeminiLine(v *jsonx.Value) bool {
	isHeader := hasAll(v, "sessionId", "projectHash") && v.Get("history") == nil
	return isHeader || keyword(v.Get("type")) == "gemini"
}

// geminiLog replays a Gemini CLI chat.
type geminiLog struct {
	*input
	session
	all   []*geminiMessage // parents first
	live  []*geminiMessage // the live branch
	index map[string]int   // in live, by id
}

type geminiMessage struct {
	*jsonx.Value
	number       int
	parent, next *geminiMessage
	tip          int // the seq that its children follow
}

func (m *geminiMessage) id() string { return m.Get("id").Str() }

func openGeminiLog(in *input) logReader { return &geminiLog{input: in} }

func (l *geminiLog) line(v *jsonx.Value, number int) error {
	switch {
	case v.Get("$rewindTo") != nil:
		l.cut(l.index[v.Get("$rewindTo").Str()]) // an unknown id gives 0, which drops all
	case v.Get("$set") != nil:
		l.set(v.Get("$set"), number)
	case v.Get("sessionId") != nil && v.Get("type") == nil:
		return l.header(v, number)
	default:
		l.message(v, number)
	}
	return nil
}

func (l *geminiLog) header(v *jsonx.Value, number int) error {
	if id := v.Get("sessionId").Str(); id != l.ID {
		if err := l.flush(); err != nil {
			return err
		}
		l.start(id, number, v.Get("startTime"))
		setMetadata(&l.Metadata, directoryKey, v.Get("directories").First().Str())
	}
	// A sub-agent's chat is in a directory that is named by its parent's id.
	dir := filepath.Base(filepath.Dir(l.name))
	if v.Get("kind").Str() == "subagent" && dir != "chats" && dir != "." {
		l.Parent = dir
		l.SubAgent = true
	}
	l.set(v, number)
	return nil
}

// set takes a new title or a new list of messages. The list branches off where it first differs from the live one.
func (l *geminiLog) set(header *jsonx.Value, number int) {
	l.Title = cmp.Or(header.Get("summary").Str(), l.Title)
	list := header.Get("messages")
	if list.Missing() {
		return
	}
	same := 0
	messages := list.Items()
	for same < min(len(l.live), len(messages)) && l.live[same].JSON() == messages[same].JSON() {
		same++
	}
	l.cut(same)
	for _, v := range messages[same:] {
		l.message(v, number)
	}
}

// cut keeps the first n messages of the live branch.
func (l *geminiLog) cut(n int) {
	for _, m := range l.live[n:] {
		delete(l.index, m.id())
	}
	l.live = l.live[:n]
	if n > 0 {
		l.live[n-1].next = nil
	}
}

// message adds a message, or replaces the live one that has its id.
func (l *geminiLog) message(v *jsonx.Value, number int) {
	m := &geminiMessage{Value: v, number: number}
	if i, ok := l.index[m.id()]; ok {
		l.live[i].Value = v
		l.live[i].number = number
		return
	}
	if n := len(l.live); n > 0 {
		m.parent = l.live[n-1]
		m.parent.next = m
	}
	if l.index == nil {
		l.index = map[string]int{}
	}
	if m.id() != "" {
		l.index[m.id()] = len(l.live)
	}
	l.all = append(l.all, m)
	l.live = append(l.live, m)
}

func (l *geminiLog) flush() error {
	for _, m := range l.all {
		if m.parent != nil {
			m.tip = m.parent.tip
		}
		if err := l.addTurns(m); err != nil {
			return at(m.number, err)
		}
	}
	if n := len(l.live); n > 0 {
		l.head = l.live[n-1].tip
	}
	l.yieldSession(&l.session)
	*l = geminiLog{input: l.input}
	return nil
}

func (l *geminiLog) addTurns(m *geminiMessage) error {
	parts := geminiParts(m.Get("content"))
	switch kind := keyword(m.Get("type")); kind {
	case "user", "human":
		if len(parts) > 0 && geminiCommand(parts[0].Get("text").Str()) {
			l.skip("command or injected context")
			return nil
		}
		return l.addTurn(m, "user", m.id(), parts)
	case "gemini", "model", "assistant", "ai":
		if err := l.addTurn(m, "model", m.id(), geminiAnswer(m, parts)); err != nil {
			return err
		}
		key := ""
		if m.id() != "" {
			key = m.id() + "/results"
		}
		return l.addTurn(m, "user", key, geminiResults(m))
	case "info", "error", "warning":
		l.skip(kind + " message")
	default:
		l.unknown(m.number, kind)
	}
	return nil
}

func geminiCommand(text string) bool {
	return slices.ContainsFunc([]string{"/", "?", "<session_context>", "<hook_context>"}, func(start string) bool {
		return strings.HasPrefix(strings.TrimSpace(text), start)
	})
}

func (l *geminiLog) addTurn(m *geminiMessage, role, key string, parts []*jsonx.Value) error {
	if len(parts) == 0 {
		return nil
	}
	t, err := decodeOne(provider.Gemini, wireMessage(role, "parts", jsonx.List(parts...)))
	if err != nil {
		return err
	}
	t.Key = key
	t.Time = timeOf(m.Get("timestamp"))
	if t.Role == canonical.RoleAssistant {
		tokens := m.Get("tokens")
		thoughts := tokens.Get("thoughts").Int()
		t.Origin.Model = m.Get("model").Str()
		t.Usage = canonical.Usage{
			Input:     tokens.Get("input").Int() + tokens.Get("tool").Int(),
			Output:    tokens.Get("output").Int() + thoughts,
			CacheRead: tokens.Get("cached").Int(),
			Reasoning: thoughts,
		}
	}
	m.tip = l.add(m.tip, t)
	return nil
}

// geminiParts reads a string, a part, or a list of either.
func geminiParts(content *jsonx.Value) []*jsonx.Value {
	var parts []*jsonx.Value
	for _, v := range items(content) {
		if v.Kind() == jsonx.Object {
			parts = append(parts, v)
		} else if !v.Empty() {
			parts = append(parts, with(nil, "text", v))
		}
	}
	return parts
}

func hasPart(parts []*jsonx.Value, name string) bool {
	return slices.ContainsFunc(parts, func(p *jsonx.Value) bool { return !p.Get(name).Empty() })
}

// geminiAnswer adds the thoughts and calls that are recorded beside the content, unless it has them itself.
func geminiAnswer(m *geminiMessage, content []*jsonx.Value) []*jsonx.Value {
	var parts []*jsonx.Value
	if !hasPart(content, "thought") {
		for _, thought := range m.Get("thoughts").Items() {
			text := thought.Get("description").Str()
			if subject := thought.Get("subject").Str(); subject != "" {
				text = "**" + subject + "** " + text
			}
			parts = append(parts, with(jsonx.Must(`{"thought":true}`), "text", jsonx.Text(text)))
		}
	}
	parts = append(parts, content...)
	if !hasPart(content, "functionCall") {
		for _, call := range m.Get("toolCalls").Items() {
			function := with(geminiFunction(call), "args", call.Get("args"))
			parts = append(parts, with(nil, "functionCall", function))
		}
	}
	return parts
}

func geminiFunction(call *jsonx.Value) *jsonx.Value {
	return with(with(nil, "id", call.Get("id")), "name", call.Get("name"))
}

// geminiResults returns the results recorded with m's calls that no later message holds.
func geminiResults(m *geminiMessage) []*jsonx.Value {
	calls := slices.Clone(m.Get("toolCalls").Items())
	for next := m.next; len(calls) > 0 && next != nil && keyword(next.Get("type")) != "gemini"; next = next.next {
		for _, part := range geminiParts(next.Get("content")) {
			if response := part.Get("functionResponse"); response != nil {
				calls = withoutAnswered(calls, response)
			}
		}
	}
	var parts []*jsonx.Value
	for _, call := range calls {
		result := geminiParts(call.Get("result"))
		if len(result) > 0 && !hasPart(result, "functionResponse") {
			result = geminiResponse(call, result)
		}
		parts = append(parts, result...)
	}
	return parts
}

// withoutAnswered removes the call that response answers, found by its id or else by its name.
func withoutAnswered(calls []*jsonx.Value, response *jsonx.Value) []*jsonx.Value {
	for _, by := range []string{"id", "name"} {
		want := response.Get(by).Str()
		if i := slices.IndexFunc(calls, func(c *jsonx.Value) bool { return want != "" && c.Get(by).Str() == want }); i >= 0 {
			return slices.Delete(calls, i, i+1)
		}
	}
	return calls
}

// geminiResponse wraps a result that was recorded as plain parts.
func geminiResponse(call *jsonx.Value, parts []*jsonx.Value) []*jsonx.Value {
	var texts []string
	var others []*jsonx.Value
	for _, part := range parts {
		if text := part.Get("text"); text != nil {
			texts = append(texts, text.Str())
		} else {
			others = append(others, part)
		}
	}
	field := "output"
	if keyword(call.Get("status")) == "error" {
		field = "error"
	}
	body := with(nil, field, jsonx.Text(strings.Join(texts, "\n")))
	response := with(geminiFunction(call), "response", body)
	return append([]*jsonx.Value{with(nil, "functionResponse", response)}, others...)
}
