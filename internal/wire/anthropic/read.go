package anthropic

import (
	"cmp"
	"regexp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

var family = &wire.Family{
	Name:    "anthropic",
	Members: append([]string{"content", "role"}, messageLeftovers...),
	Settings: []string{
		"temperature", "top_p", "top_k", "stop_sequences", "stream", "metadata", "service_tier", "speed", "inference_geo",
		"cache_control", "container", "context_management", "mcp_servers", "output_config", "output_format",
		"anthropic_version", "anthropic_beta", "betas",
	},
	Blocks: map[string][]string{
		"text":        {"type", "text", "citations", "cache_control"},
		"thinking":    {"type", "thinking", "signature"},
		"tool_use":    {"type", "id", "name", "input", "caller", "cache_control"},
		"tool_result": {"type", "tool_use_id", "content", "is_error", "cache_control"},
	},
	MarkHistory:    markHistory,
	MarkSettings:   markSettings,
	IsTool:         func(tool *jsonx.Value) bool { return tool.Get("input_schema") != nil },
	IsProviderTool: func(tool *jsonx.Value) bool { return datedType.MatchString(tool.Get("type").Str()) },
}

// datedType matches the type of each of Anthropic's own tools, such as web_search_20250305.
var datedType = regexp.MustCompile(`_\d{8}$`)

func markHistory(m *wire.Marks, _, history *jsonx.Value) {
	for _, msg := range history.Items() {
		for _, block := range msg.Get("content").Items() {
			switch kind := block.Get("type").Str(); kind {
			case "tool_use", "tool_result", "server_tool_use", "redacted_thinking", "mcp_tool_use", "search_result", compaction:
				m.Add(kind)
			case "image", "document":
				m.AddMembers(block, "source")
			case "thinking":
				if block.Get("thinking").Kind() != jsonx.Array { // Mistral's is a list
					m.Add(kind)
				}
			}
		}
	}
}

func markSettings(m *wire.Marks, body *jsonx.Value) {
	m.AddMembers(body, "system", "anthropic_version", "stop_sequences", "mcp_servers", "output_config")
	for _, tool := range body.Get("tools").Items() {
		if tool.Get("name") != nil && tool.Any("function", "parameters") == nil {
			m.Add("tools")
		}
	}
	m.AddMembers(body.Get("thinking"), "budget_tokens")
}

func readMessage(r *wire.Reader, msg *jsonx.Value) { r.Message(msg, "content") }

func readBlock(r *wire.Reader, v *jsonx.Value) canonical.Block {
	var b canonical.Block
	var usual *jsonx.Template
	switch kind := v.Get("type").Str(); kind {
	case "text":
		return r.Text(v)
	case "tool_use":
		usual = r.Forms.Call
		if jsonx.IsObject(v.Get("input").Str()) {
			wire.TidiedCall.Mark(v)
		}
		b = wire.ReadCall(v, "id", "input")
	case "tool_result":
		usual = r.Forms.Result
		b = wire.ReadResult(v, "tool_use_id")
		b.Content = r.Output(v, "content")
		b.IsError = v.CutMember("is_error", wire.HoleError).True()
	case "thinking":
		usual = r.Forms.Reasoning
		b.Kind = canonical.KindReasoning
		b.Text = v.CutMember("thinking", wire.HoleText).Str()
		b.Signature = v.CutMember("signature", wire.HoleSignature).Str()
	case "redacted_thinking":
		usual = r.Forms.Redacted
		b = canonical.Block{Kind: canonical.KindReasoning, Name: stored.RedactedThinking}
		b.Signature = v.CutMember("data", wire.HoleSignature).Str()
	case "image", "document":
		if v.Get("source", "type").Str() == "content" {
			return wire.Opaque(v, kind)
		}
		b = readSource(v.Get("source"), usualTypes[kind], v.Get("title").Str())
	default:
		b = wire.Opaque(v, kind)
		b.RawID = v.Any("tool_use_id", "id").Str() // server tools pair by it
		return b
	}
	b.Wire.Form = wire.FormOf(v, usual)
	return b
}

// usualTypes are those of a block whose source names none.
var usualTypes = map[string]string{"image": "image/*", "document": media.PDF}

func readSource(source *jsonx.Value, usualType, title string) canonical.Block {
	mime := cmp.Or(source.Get("media_type").Str(), usualType)
	switch source.Get("type").Str() {
	case "url":
		return wire.ReadURL(source.Get("url"), mime, title)
	case "text":
		b := wire.MediaBlock(mime, "", title)
		b.Text = source.Get("data").Cut(wire.HoleText).Str()
		return b
	default:
		return wire.MediaBlock(mime, source.Get("data").Cut(wire.HoleData).Str(), title)
	}
}

func readTool(r *wire.Reader, v *jsonx.Value) []canonical.Tool {
	if v.Get("input_schema") == nil {
		if kind := v.Get("type").Str(); kind != "" && kind != "custom" {
			return r.ProviderTool(v)
		}
		v.Set("input_schema", jsonx.Must("null")) // so that it gets a hole, for the schema that it needs
	}
	return []canonical.Tool{r.Function(v, v, "input_schema")}
}
