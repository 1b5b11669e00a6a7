package bedrock

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

var family = &wire.Family{
	Name:    "bedrock",
	Members: []string{"content", "role"},
	Settings: []string{
		"inferenceConfig", "guardrailConfig", "outputConfig", "performanceConfig", "serviceTier", "requestMetadata",
		"promptVariables", "additionalModelRequestFields", "additionalModelResponseFieldPaths",
	},
	MarkHistory: markHistory,
	MarkSettings: func(m *wire.Marks, body *jsonx.Value) {
		m.AddMembers(body, "inferenceConfig", "toolConfig", "additionalModelRequestFields", "modelId")
	},
	Overrules: func(mark string) bool { return slices.Contains(claudeSettings, mark) },
	IsTool:    func(tool *jsonx.Value) bool { return tool.Get("toolSpec") != nil },
}

// claudeSettings are marks of the Messages API that also turn up in requests for Claude on Bedrock.
var claudeSettings = []string{"system", "anthropic_version", "stop_sequences", "mcp_servers", "output_config", "budget_tokens"}

func markHistory(m *wire.Marks, _, history *jsonx.Value) {
	for _, msg := range history.Items() {
		for _, block := range msg.Get("content").Items() {
			if block.Get("type").Str() == "" {
				m.AddMembers(block, "text", "toolUse", "toolResult", "reasoningContent", "image", "document", "video", stored.CachePoint)
			}
		}
	}
}

func readMessage(r *wire.Reader, msg *jsonx.Value) { r.Message(msg, "content") }

// readBlock reads an object whose one member names its kind.
func readBlock(r *wire.Reader, v *jsonx.Value) canonical.Block {
	var b canonical.Block
	var usual *jsonx.Template
	switch inner := v.Any("text", "toolUse", "toolResult", "reasoningContent", "json", "image", "document", "video", "audio"); {
	case isOpaque(inner):
		b = wire.Opaque(v, "")
		for _, member := range v.Members() {
			b.Name = member.Name
		}
		return b
	case inner.Name == "text":
		return r.Text(v)
	case inner.Name == "json":
		b = canonical.Text(inner.Cut(wire.HoleJSON).Literal())
	case inner.Kind() != jsonx.Object:
		r.Fail("%s: want an object, not %s", inner.Name, inner.Kind())
	case inner.Name == "toolUse":
		usual = r.Forms.Call
		b = wire.ReadCall(inner, "toolUseId", "input")
	case inner.Name == "toolResult":
		usual = r.Forms.Result
		b = readResult(r, inner)
	case inner.Name == "reasoningContent" && inner.Get("redactedContent") != nil:
		usual = r.Forms.Redacted
		b = canonical.Block{Kind: canonical.KindReasoning, Name: stored.RedactedThinking}
		b.Signature = inner.CutMember("redactedContent", wire.HoleSignature).Str()
	case inner.Name == "reasoningContent":
		usual = r.Forms.Reasoning
		b.Kind = canonical.KindReasoning
		b.Text = inner.Get("reasoningText").CutMember("text", wire.HoleText).Str()
		b.Signature = inner.Get("reasoningText").CutMember("signature", wire.HoleSignature).Str()
	default:
		b = readMedia(inner)
	}
	b.Wire.Form = wire.FormOf(v, usual)
	return b
}

// isOpaque reports whether a block is of an unknown kind, a document made of blocks, or a server tool's.
func isOpaque(inner *jsonx.Value) bool {
	switch {
	case inner == nil:
		return true
	case inner.Name == "json": // it may hold any members at all
		return false
	case inner.Name == "toolUse" || inner.Name == "toolResult":
		return inner.Get("type") != nil && inner.Get("type").Str() != "tool_use"
	}
	return inner.Get("source", "content") != nil
}

func readResult(r *wire.Reader, v *jsonx.Value) canonical.Block {
	b := wire.ReadResult(v, "toolUseId")
	b.Content = r.Output(v, "content")
	b.IsError = v.Get("status").Str() == "error"
	if b.IsError || v.Get("status") == nil {
		v.CutMember("status", wire.HoleStatus)
	}
	return b
}

func readMedia(v *jsonx.Value) canonical.Block {
	mime := media.TypeOfExtension(v.Get("format").Str(), v.Name+"/*")
	data := v.Get("source", "bytes").Cut(wire.HoleData).Str()
	b := wire.MediaBlock(mime, data, v.Get("name").Cut(wire.HoleFile).Str())
	b.Text = v.Get("source", "text").Cut(wire.HoleText).Str()
	return b
}

func readTool(r *wire.Reader, v *jsonx.Value) []canonical.Tool {
	spec := v.Get("toolSpec")
	if spec == nil {
		return r.ProviderTool(v)
	}
	var schema *jsonx.Value
	if input := spec.Field("inputSchema"); input.Empty() || input.Get("json") != nil {
		schema = spec.Child("inputSchema").CutMember("json", wire.HoleSchema)
	}
	return []canonical.Tool{r.FunctionWith(v, spec, schema)}
}

func readChoice(v *jsonx.Value) wire.Choice {
	if mode := v.Any("auto", "any"); mode != nil {
		return wire.Choose(mode.Name)
	}
	return wire.ReadChoice(cmp.Or(v.Get("tool"), v))
}
