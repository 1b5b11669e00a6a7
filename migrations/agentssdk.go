package migrations

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lookalike"
	"github.com/histstore/histstore/provider"
)

// readAgentsSDK turns the items of the JavaScript SDK into the Responses items that it
// would send, and reads those. The items of the Python SDK are such already.
func readAgentsSDK(in *input, messages []message) ([]canonical.Turn, error) {
	if !slices.ContainsFunc(valuesOf(messages), lookalike.IsAgentsSDK) {
		return wireTurns(provider.OpenAIResponses, messages)
	}
	var converted []message
	for i, m := range messages {
		r := agentsSDKItem{input: in, line: m.line, item: m.Value}
		item, err := r.convert()
		if err == nil && r.kind() == "message" {
			m.metadata = maps.Clone(m.metadata)
			err = agentsSDKFields.keepOthers(&m.metadata, m.Value)
		}
		if err != nil {
			return nil, at(m.line, fmt.Errorf("message %d: %w", i+1, err))
		}
		if item != nil {
			m.Value = item
			converted = append(converted, m)
		}
	}
	if len(converted) == 0 {
		return nil, nil
	}
	return wireTurns(provider.OpenAIResponses, converted)
}

// agentsSDKItem converts one item.
type agentsSDKItem struct {
	*input
	line int
	item *jsonx.Value
}

// agentsSDKMembers lists, by the type of an item, the members that the Responses API takes beside
// its type and its id. The rest of providerData is left out: if the model was reached through
// another API it holds that API's fields, which Responses would refuse.
var agentsSDKMembers = map[string][]string{
	"message":                 {"role", "content", "status", "phase"},
	"reasoning":               {"summary", "encryptedContent"},
	"compaction":              {"encryptedContent"},
	"function_call":           {"callId", "name", "namespace", "arguments", "status", "caller"},
	"function_call_result":    {"callId", "output", "status", "caller"},
	"computer_call":           {"callId", "action", "actions", "pendingSafetyChecks", "status"},
	"computer_call_result":    {"callId", "output", "acknowledgedSafetyChecks", "status"},
	"shell_call":              {"callId", "action", "environment", "status", "caller"},
	"shell_call_output":       {"callId", "output", "maxOutputLength", "status", "caller"},
	"apply_patch_call":        {"callId", "operation", "status", "caller"},
	"apply_patch_call_output": {"callId", "output", "status", "caller"},
	"tool_search_call":        {"callId", "arguments", "execution", "status"},
	"tool_search_output":      {"callId", "tools", "execution", "status"},
	"program":                 {"callId", "code", "fingerprint"},
	"program_output":          {"callId", "result", "status"},
}

var agentsSDKFields = messageFields{read: append([]string{"type", "id", "providerData"}, agentsSDKMembers["message"]...)}

// agentsSDKPlaceholderID is the id that the SDK gives an item which came with none.
const agentsSDKPlaceholderID = "FAKE_ID"

func (r agentsSDKItem) kind() string { return cmp.Or(r.item.Get("type").Str(), "message") }

// convert returns the Responses item, or nil if the item is skipped.
func (r agentsSDKItem) convert() (*jsonx.Value, error) {
	kind := r.kind()
	names, known := agentsSDKMembers[kind]
	switch {
	case kind == "hosted_tool_call":
		return r.hosted()
	case kind == "unknown" && r.item.Get("providerData", "type") != nil:
		return with(agentsSDKSnakeCase(r.item.Get("providerData")), "id", r.item.Get("id")), nil
	case !known && r.item.Get("callId") == nil && formats.IsItem(r.item):
		return r.item, nil
	case !known:
		return nil, r.unknownPart(r.line, kind, r.item)
	}
	out := with(nil, "type", jsonx.Text(kind))
	if id := r.item.Get("id"); id.Kind() == jsonx.String && id.Str() != agentsSDKPlaceholderID {
		out.Set("id", id)
	}
	for _, name := range names {
		if value := r.member(name); !value.Missing() {
			out.Set(agentsSDKSnakeName(name), value)
		}
	}
	return out, r.reshape(kind, out)
}

// member returns a member in either spelling, from the item or else from its providerData.
func (r agentsSDKItem) member(camel string) *jsonx.Value {
	return cmp.Or(r.item.Field(camel), r.item.Get("providerData").Field(camel))
}

// agentsSDKSnakeCase returns a copy of an object with its names in snake case, and those of the
// objects in it. Lists, which can hold a user's own names, stay as they are.
func agentsSDKSnakeCase(v *jsonx.Value) *jsonx.Value {
	if v.Kind() != jsonx.Object {
		return v
	}
	v = v.Clone()
	agentsSDKRespell(v)
	return v
}

func agentsSDKRespell(v *jsonx.Value) {
	for _, member := range v.Members() {
		member.Name = agentsSDKSnakeName(member.Name)
		agentsSDKRespell(member)
	}
}

func agentsSDKSnakeName(camel string) string {
	var name strings.Builder
	for _, c := range camel {
		if unicode.IsUpper(c) {
			name.WriteByte('_')
		}
		name.WriteRune(unicode.ToLower(c))
	}
	return name.String()
}
