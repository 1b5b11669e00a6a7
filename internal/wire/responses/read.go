package responses

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

var family = &wire.Family{
	Name:    "responses",
	Members: []string{"content", "role", "type", "id", "status", "phase"},
	Settings: []string{
		"temperature", "top_p", "top_logprobs", "text", "stream", "stream_options", "store", "include", "metadata",
		"user", "service_tier", "truncation", "background", "parallel_tool_calls", "max_tool_calls", "context_management",
		"prompt", "safety_identifier", "prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "provider",
	},
	HasItems: true,
	// With no model, a string under "input" is more likely a column of some data set.
	IsHistory: func(body, input *jsonx.Value) bool { return input.Kind() == jsonx.Array || body.Get("model") != nil },
	Blocks: map[string][]string{
		"input_text":           {"type", "text", "prompt_cache_breakpoint"},
		"output_text":          {"type", "text", "annotations", "logprobs"},
		"function_call":        {"type", "id", "call_id", "name", "namespace", "arguments", "caller", "status"},
		"function_call_output": {"type", "id", "call_id", "name", "namespace", "output", "caller", "status"},
	},
	MarkHistory: markHistory,
	IsTool:      isTool,
}

func isTool(tool *jsonx.Value) bool {
	kind := tool.Get("type").Str()
	return slices.Contains([]string{"function", "custom", "namespace"}, kind) && tool.Get(kind) == nil
}

func markHistory(m *wire.Marks, _, history *jsonx.Value) {
	if history.Name == "input" {
		m.Add(history.Name)
	}
	for _, item := range history.Items() {
		kind := item.Get("type").Str()
		if isItemType(kind) {
			m.Add(kind)
		}
		for _, part := range item.Get("content").Items() {
			switch kind := part.Get("type").Str(); kind {
			case "input_text", "output_text", "input_image", "input_file":
				m.Add(kind)
			}
		}
	}
}

func isItemType(kind string) bool {
	switch kind {
	case "reasoning", "tool_search_output", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response":
		return true
	}
	return strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_call_output")
}

const itemReference = "item_reference"

func readItem(r *wire.Reader, item *jsonx.Value) {
	switch kind := item.Get("type").Str(); kind {
	case "":
		if item.Get("role") == nil && item.Get("id") != nil {
			readOpaqueItem(r, item, itemReference)
		} else {
			readMessage(r, item)
		}
	case "message":
		readMessage(r, item)
	case "function_call", "custom_tool_call", "local_shell_call":
		r.AddToAnswer(readCall(r, item, kind))
	case "function_call_output", "custom_tool_call_output", "local_shell_call_output":
		r.Add(canonical.RoleTool, []canonical.Block{readOutput(r, item, kind)}, "")
	case "reasoning":
		r.AddToAnswer(readReasoning(item))
	default:
		readOpaqueItem(r, item, kind)
	}
}

func readMessage(r *wire.Reader, item *jsonx.Value) {
	role := r.ReadRole(item)
	if item.Get("content").Missing() {
		item.Set("content", jsonx.Text(""))
		wire.TidiedNoContent.Mark(item)
	}
	if slices.ContainsFunc(item.Get("content").Items(), func(part *jsonx.Value) bool { return isMistypedText(r, part) }) {
		wire.TidiedContent.Mark(item)
	}
	blocks := r.Member(item, "content")
	if role != canonical.RoleAssistant {
		r.Add(role, blocks, wire.FormOf(item, r.Forms.MessageFor(role)))
		return
	}
	if len(blocks) == 0 {
		blocks = []canonical.Block{canonical.Text("")}
	}
	blocks[0].Wire.ItemID = item.Get("id").Cut(wire.HoleItem).Str()
	blocks[0].Wire.Item = item.Template()
	r.AddToAnswer(blocks...)
}

func readCall(r *wire.Reader, item *jsonx.Value, kind string) canonical.Block {
	itemID := item.Get("id").Cut(wire.HoleItem).Str()
	b := canonical.Block{Kind: canonical.KindCall, RawID: item.CutMember("call_id", wire.HoleID).Str()}
	switch kind {
	case "custom_tool_call":
		b.Name = item.CutMember("name", wire.HoleName).Str()
		b.Arguments = item.CutMember("input", wire.HoleInput).Literal()
	case "local_shell_call":
		b.Name = "local_shell"
		b.Arguments = item.CutMember("action", wire.HoleObject).Literal()
	default:
		if item.Get("arguments").Kind() == jsonx.Object {
			wire.TidiedCall.Mark(item)
		}
		b.Name = item.CutMember("name", wire.HoleName).Str()
		b.Arguments = item.CutMember("arguments", wire.HoleArgs).Literal()
	}
	b.Wire = canonical.Wire{ItemID: itemID, Form: wire.FormOf(item, r.Forms.Call)}
	return b
}

func readOutput(r *wire.Reader, item *jsonx.Value, kind string) canonical.Block {
	idKey := "call_id"
	if kind == "local_shell_call_output" && item.Get(idKey) == nil {
		idKey = "id"
	}
	b := wire.ReadResult(item, idKey)
	if item.Get("output").Missing() {
		item.Set("output", jsonx.Text(""))
		wire.TidiedNoContent.Mark(item)
	}
	b.Content = r.Output(item, "output")
	b.Wire.Form = wire.FormOf(item, r.Forms.Result)
	return b
}

func readReasoning(item *jsonx.Value) canonical.Block {
	if item.Get("summary").Missing() {
		item.Set("summary", jsonx.List())
	}
	b := canonical.Block{Kind: canonical.KindReasoning, Text: wire.ReadTexts(item.Get("summary"))}
	if b.Text == "" {
		b.Text = wire.ReadTexts(item.Get("content"))
	}
	b.Wire.ItemID = item.CutMember("id", wire.HoleItem).Str()
	b.Signature = item.CutMember("encrypted_content", wire.HoleSignature).Str()
	b.Wire.Form = item.Template()
	return b
}

// readOpaqueItem keeps an item in Wire.Item, which tells it from a part of a message.
func readOpaqueItem(r *wire.Reader, item *jsonx.Value, kind string) {
	b := canonical.Block{Kind: canonical.KindOpaque, Name: kind}
	b.Wire = canonical.Wire{Item: item.Template(), ItemID: item.Get("id").Str()}
	if isFromClient(item, kind) {
		r.Add(canonical.RoleTool, []canonical.Block{b}, "")
	} else {
		r.AddToAnswer(b)
	}
}

func isFromClient(item *jsonx.Value, kind string) bool {
	if role := item.Get("role").Str(); role != "" && role != "assistant" {
		return true
	}
	if strings.HasSuffix(kind, "_output") {
		return item.Get("execution").Str() != "server"
	}
	return strings.HasSuffix(kind, "_response")
}

// isMistypedText reports whether a part is a text under a type that its message's role refuses.
func isMistypedText(r *wire.Reader, part *jsonx.Value) bool {
	kind := part.Get("type").Str()
	isText := kind == "input_text" || kind == "output_text" || kind == "text"
	return isText && kind != r.Forms.TextFor(r.Role).Get("type").Str()
}

func readPart(r *wire.Reader, v *jsonx.Value) canonical.Block {
	var b canonical.Block
	switch kind := v.Get("type").Str(); kind {
	case "input_text", "output_text", "text":
		if isMistypedText(r, v) {
			return canonical.Text(v.Get("text").Literal()) // it takes the usual form
		}
		return r.Text(v)
	case "refusal":
		b = canonical.Text(v.Get("refusal").Cut(wire.HoleText).Str())
	case "input_image":
		b = wire.ReadURL(v.Get("image_url"), "image/*", "")
	case "input_file":
		b = wire.ReadFileData(v.Get("file_data"), v.Get("filename").Str())
		if v.Get("file_url").Str() != "" {
			b = wire.ReadURL(v.Get("file_url"), "", b.Media.Name)
		}
	case "input_audio":
		b = wire.ReadAudio(v.Get("input_audio"))
	default:
		return wire.Opaque(v, kind)
	}
	b.Wire.Form = v.Template()
	return b
}
