package migrations

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// codexWrappers are the types of line that have their content in a payload.
var codexWrappers = []string{"session_meta", "turn_context", "response_item", "event_msg", "compacted"}

func isCodexLine(v *jsonx.Value) bool {
	isWrapped := slices.Contains(codexWrappers, keyword(v.Get("type"))) && v.Get("payload") != nil
	isWholeRollout := v.Get("session").Kind() == jsonx.Object && v.Get("items").Kind() == jsonx.Array
	if isWrapped || isWholeRollout {
		return true
	}
	return v.Get("record_type").Str() == "state" || isCodexHeader(v)
}

// isCodexHeader knows the first line of a rollout whose items are not wrapped.
func isCodexHeader(v *jsonx.Value) bool {
	if hasAll(v, "id", "instructions") && v.Any("type", "role", "message", "messages", "input") == nil {
		return true
	}
	isOtherField := func(member *jsonx.Value) bool {
		return !slices.Contains([]string{"id", "timestamp", "instructions", "git", "cwd"}, member.Name)
	}
	return hasAll(v, "id", "timestamp") && !slices.ContainsFunc(v.Members(), isOtherField)
}

// codexLog replays a Codex CLI rollout.
type codexLog struct {
	*input
	session
	model, vendor string
	instructions  string // the system prompt, which is in no item
	answering     bool   // the head is an answer that further items join
	newTask       bool   // one has begun since the last item
	usage         codexUsage
}

func openCodexLog(in *input) logReader { return &codexLog{input: in} }

func (l *codexLog) line(v *jsonx.Value, number int) error {
	payload := v.Get("payload")
	when := timeOf(v.Get("timestamp"))
	switch kind := keyword(v.Get("type")); {
	case v.Get("record_type") != nil:
		l.skip("state line")
	case hasAll(v, "items", "session"):
		l.header(v.Get("session"), number)
		return l.items(v.Get("items").Items(), number, when)
	case isCodexHeader(v):
		l.header(v, number)
	case payload == nil:
		return l.item(v, number, when)
	case kind == "session_meta":
		l.header(payload, number)
	case kind == "turn_context":
		l.model = cmp.Or(payload.Get("model").Str(), l.model)
		setMetadata(&l.Metadata, directoryKey, cmp.Or(l.Metadata[directoryKey], payload.Get("cwd").Str()))
	case kind == "response_item":
		return l.item(payload, number, when)
	case kind == "event_msg":
		return l.event(payload)
	case kind == "token_usage_record":
		l.usage.record(&l.tree, payload.Get("usage"))
	case kind == "world_state":
		l.skip(kind + " line")
	case kind == "compacted":
		return l.compact(payload, number, when)
	default:
		l.unknown(number, kind)
	}
	return nil
}

func (l *codexLog) header(v *jsonx.Value, number int) {
	id := v.Get("id").Str()
	if l.ID != "" && (id == l.ID || len(l.turns) == 0) {
		return // a fork's own header is followed by a copy of its parent's
	}
	_ = l.flush()
	l.start(id, number, v.Get("timestamp"))
	l.vendor = v.Get("model_provider").Str()
	l.model = v.Get("model").Str()
	l.instructions = cmp.Or(v.Get("base_instructions", "text"), v.Get("base_instructions")).Str()
	setMetadata(&l.Metadata, directoryKey, v.Get("cwd").Str())
	spawner := v.Get("source", "subagent", "thread_spawn", "parent_thread_id").Str()
	l.Parent = cmp.Or(spawner, v.Get("forked_from_id").Str())
	l.SubAgent = spawner != ""
}

func (l *codexLog) flush() error {
	if l.instructions != "" || l.usage.everCameFirst {
		l.mayCorrect(l.ID, l.firstLine, time.Time{}) // for its warning: stored turns keep their setup and their usage
	}
	l.usage.settle(&l.tree)
	l.yieldSession(&l.session)
	*l = codexLog{input: l.input}
	return nil
}

func (l *codexLog) items(list []*jsonx.Value, number int, when time.Time) error {
	for _, item := range list {
		if err := l.item(item, number, when); err != nil {
			return err
		}
	}
	return nil
}

// codexLaterItems are the types of item that the first edition passes over.
var codexLaterItems = []string{"tool_search_output", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response"}

func (l *codexLog) knowsItem(v *jsonx.Value, number int) bool {
	kind := v.Get("type").Str()
	if slices.Contains(codexLaterItems, kind) {
		return l.mayCorrect(l.ID, number, l.headTime())
	}
	return kind == "message" || kind == "compaction" || isMessage(v)
}

func (l *codexLog) item(v *jsonx.Value, number int, when time.Time) error {
	switch kind := v.Get("type").Str(); {
	case kind == "ghost_snapshot":
		l.skip(kind + " item")
		return nil
	case !l.knowsItem(v, number):
		l.unknown(number, kind)
		return nil
	}
	// Codex writes nulls that it does not send.
	for _, member := range slices.Clone(v.Members()) {
		if member.Missing() {
			v.Delete(member.Name)
		}
	}
	turn, err := decodeOne(provider.OpenAIResponses, v)
	if err != nil {
		return err
	}
	answer := turn.Role == canonical.RoleAssistant
	// A task may begin with no word from the user, as one that compacts does.
	if answer && l.answering && l.newTask {
		l.answering = !l.mayCorrect(l.ID, number, when)
	}
	l.newTask = false
	if answer && l.answering {
		l.turn(l.head).Blocks = append(l.turn(l.head).Blocks, turn.Blocks...)
		l.usage.answered(&l.tree)
		return nil
	}
	turn.Time = when
	if answer {
		turn.Origin.Provider = l.vendor
		turn.Origin.Model = l.model
	}
	if turn.Role == canonical.RoleUser && codexInjected(turn.Text()) {
		setMetadata(&turn.Metadata, stored.Injected, "true")
	}
	l.addTurn(turn)
	l.answering = answer
	return nil
}

// headTime returns when the latest turn began. An item that would split a stored answer is as old as that.
func (l *codexLog) headTime() time.Time {
	if l.head == 0 {
		return time.Time{}
	}
	return l.turn(l.head).Time
}

// addTurn adds a turn to the live branch.
func (l *codexLog) addTurn(turn canonical.Turn) {
	turn.Setup = l.setupOf(&turn)
	l.push(turn)
	switch turn.Role {
	case canonical.RoleAssistant:
		l.usage.answered(&l.tree)
	case canonical.RoleUser:
		l.usage.asked(&l.tree)
	}
}

func codexInjected(text string) bool {
	starts := []string{"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<user_shell_command>", "<skill>"}
	return slices.ContainsFunc(starts, func(s string) bool { return strings.HasPrefix(strings.TrimSpace(text), s) })
}

func typedByUser(t *canonical.Turn) bool {
	return t.Role == canonical.RoleUser && t.Metadata[stored.Injected] == "" && !hasKind(t.Blocks, canonical.KindOpaque)
}

func (l *codexLog) event(v *jsonx.Value) error {
	switch keyword(v.Get("type")) {
	case "thread_rolled_back":
		return l.rollBack(v)
	case "task_started":
		l.newTask = true
	case "token_count":
		l.usage.count(&l.tree, v.Get("info"))
	}
	l.skip("event_msg line")
	return nil
}

// rollBack takes back the user's latest messages, with all that followed them.
func (l *codexLog) rollBack(event *jsonx.Value) error {
	left, err := wholeNumber(event, "num_turns")
	for seq := l.head; seq > 0 && left > 0; seq = l.turn(seq).Parent {
		if t := l.turn(seq); typedByUser(t) {
			l.head = t.Parent
			l.answering = false
			left--
		}
	}
	return err
}
