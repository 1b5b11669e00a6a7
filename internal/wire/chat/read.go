package chat

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// The names of the blocks that came from a member of that name, beside a message's content.
const (
	refusalField   = "refusal"
	reasoningField = "reasoning"
	detailsField   = "reasoning_details"
)

// thinkingChunk is the name of reasoning that is part of the content, as Mistral's is.
const thinkingChunk = "thinking"

// quirks say how a vendor's messages are read, beyond what its forms show.
type quirks struct {
	dropEmptyCalls  bool // an empty list of calls is refused, so it is not kept
	untypedCalls    bool // a call needs no "type"
	objectArguments bool // arguments may be an object as well as a string
}

func (q quirks) readMessage(r *wire.Reader, msg *jsonx.Value) {
	role := r.ReadRole(msg)
	tidyContent(r, msg)
	if role == canonical.RoleTool {
		r.Add(role, []canonical.Block{readResult(r, msg)}, "")
		return
	}
	blocks := readContent(r, msg)
	if role == canonical.RoleAssistant {
		if refusal := msg.Get(refusalField); refusal.Str() != "" {
			blocks = append(blocks, canonical.Block{Kind: canonical.KindText, Name: refusalField, Text: refusal.Cut(wire.HoleRefusal).Str()})
		}
		calls := q.readCalls(r, msg)
		blocks = slices.Concat(readReasoning(r, msg), blocks, calls)
	}
	r.Add(role, blocks, wire.FormOf(msg, r.Forms.MessageFor(role)))
}

// tidyContent gives a message the content that its role needs.
func tidyContent(r *wire.Reader, msg *jsonx.Value) {
	content := msg.Get("content")
	onlyRole := len(msg.Members()) == 1
	mayBeNull := r.Role == canonical.RoleAssistant && !onlyRole || isOldResult(msg)
	isEmptyList := content.Kind() == jsonx.Array && content.Empty()
	switch {
	case content.Kind() == jsonx.Null && !mayBeNull, isEmptyList && r.Rules.TextContent:
		msg.Set("content", jsonx.Text(""))
		wire.TidiedNoContent.Mark(msg)
	case content == nil && !mayBeNull && msg.Get("images") == nil:
		r.Member(msg, "content") // it fails if the text is under another name
		msg.Set("content", jsonx.Text(""))
		wire.TidiedNoContent.Mark(msg)
	}
}

// isOldResult reports whether a message is a result in the form that came before tool_calls.
func isOldResult(msg *jsonx.Value) bool { return msg.Get("role").Str() == "function" }

// memberFor returns the name of the member of a form that is a certain hole, or "".
func memberFor(form *jsonx.Template, hole jsonx.Hole) string {
	for _, member := range form.Get().Members() {
		if member.Hole() == hole {
			return member.Name
		}
	}
	return ""
}

// readContent reads a message's content, and any images that the format has beside it.
func readContent(r *wire.Reader, msg *jsonx.Value) []canonical.Block {
	blocks := r.Member(msg, "content")
	key := memberFor(r.Forms.UserMessage, wire.HoleImages)
	if key == "" || r.Role != canonical.RoleUser && msg.Get(key) == nil {
		return blocks
	}
	for _, image := range msg.CutMember(key, wire.HoleImages).Items() {
		b := wire.ReadFileData(image, "")
		b.Media.Type = cmp.Or(b.Media.Type, "image/*")
		blocks = append(blocks, b)
	}
	return blocks
}

func readResult(r *wire.Reader, msg *jsonx.Value) canonical.Block {
	b := canonical.Block{Kind: canonical.KindResult}
	if !isOldResult(msg) {
		b.RawID = msg.CutMember("tool_call_id", wire.HoleID).Str()
	}
	b.Name = msg.Any("tool_name", "name").Cut(wire.HoleName).Str()
	if r.Forms.Result.Get("tool_name") != nil && msg.Get("tool_name") == nil {
		msg.CutMember("tool_name", wire.HoleName)
	}
	b.Content = readContent(r, msg)
	b.Wire.Form = wire.FormOf(msg, r.Forms.Result)
	return b
}

func (q quirks) readCalls(r *wire.Reader, msg *jsonx.Value) []canonical.Block {
	list := msg.Get("tool_calls")
	if !list.Missing() && list.Kind() != jsonx.Array {
		r.Fail("tool_calls: want a list, not %s", list.Kind())
	}
	if q.dropEmptyCalls && list.Kind() == jsonx.Array && list.Empty() {
		msg.Delete("tool_calls")
		wire.TidiedEmptyCalls.Mark(msg)
	}
	var calls []canonical.Block
	for i, v := range msg.CutMember("tool_calls", wire.HoleCalls).Items() {
		if v.Kind() != jsonx.Object {
			r.Fail("tool_calls[%d]: want a call, not %s", i, v.Kind())
		}
		if q.isMisshapen(r, v) {
			wire.TidiedCall.Mark(msg)
		}
		calls = append(calls, q.readCall(r, v))
	}
	if old := msg.Get("function_call"); old.Get("name").Str() != "" {
		old = old.Cut(wire.HoleCall)
		b := readFunction("", old, "arguments", wire.HoleArgs)
		b.Wire.Form = old.Template()
		calls = append(calls, b)
	}
	return calls
}

// isMisshapen reports whether a call cannot go back in the shape that it has.
func (q quirks) isMisshapen(r *wire.Reader, call *jsonx.Value) bool {
	arguments := call.Get("function", "arguments")
	switch {
	case call.Get("type").Str() == "custom":
		return false
	case call.Get("function").Kind() != jsonx.Object, call.Get("type") == nil && !q.untypedCalls:
		return true
	case arguments.Kind() == jsonx.Object:
		return !r.Rules.ObjectArguments && !q.objectArguments
	default:
		return !arguments.Missing() && (r.Rules.ObjectArguments || arguments.Kind() != jsonx.String)
	}
}

func (q quirks) readCall(r *wire.Reader, v *jsonx.Value) canonical.Block {
	if v.Get("type").Str() == "custom" {
		b := readFunction(v.CutMember("id", wire.HoleID).Str(), v.Get("custom"), "input", wire.HoleInput)
		b.Wire.Form = v.Template()
		return b
	}
	function := v.Get("function")
	if function.Kind() != jsonx.Object { // some framework has flattened it, and it cannot go back so
		return canonical.Call(v.Get("id").Str(), v.Get("name").Str(), v.Any("arguments", "args", "input").Literal())
	}
	if v.Get("type") == nil && !q.untypedCalls {
		v.Set("type", jsonx.Text("function"))
	}
	hole := wire.HoleArgs
	if q.objectArguments && function.Get("arguments").Kind() == jsonx.Object {
		hole = wire.HoleObject
	}
	b := readFunction(v.CutMember("id", wire.HoleID).Str(), function, "arguments", hole)
	b.Signature = v.Get("extra_content", "google", "thought_signature").Cut(wire.HoleSignature).Str()
	b.Wire.Form = wire.FormOf(v, r.Forms.Call)
	return b
}

func readFunction(id string, v *jsonx.Value, argumentsKey string, hole jsonx.Hole) canonical.Block {
	name := v.CutMember("name", wire.HoleName).Str()
	return canonical.Call(id, name, v.CutMember(argumentsKey, hole).Literal())
}

func readReasoning(r *wire.Reader, msg *jsonx.Value) []canonical.Block {
	var blocks []canonical.Block
	add := func(name, text string) {
		if text != "" {
			blocks = append(blocks, canonical.Block{Kind: canonical.KindReasoning, Name: name, Text: text})
		}
	}
	if key := memberFor(r.Forms.AssistantMessage, wire.HoleThink); key != "" && msg.Get(key).Kind() <= jsonx.String {
		add("", msg.CutMember(key, wire.HoleThink).Str())
	}
	if v := msg.Get(reasoningField); v.Kind() == jsonx.String {
		add(reasoningField, v.Cut(wire.HoleReasoning).Str())
	}
	if v := msg.Get(detailsField); v.Kind() == jsonx.Array {
		repeated := len(blocks) > 0 // details say again what the plain field says
		for _, detail := range v.Cut(wire.HoleDetails).Items() {
			b := canonical.Block{Kind: canonical.KindReasoning, Name: detailsField}
			b.Signature = detail.Any("signature", "data").Cut(wire.HoleSignature).Str()
			if !repeated {
				b.Text = detail.Any("text", "summary").Cut(wire.HoleThought).Str()
			}
			b.Wire.Form = detail.Template()
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// urlTypes say what is known of the media at a URL from the type of its block.
var urlTypes = map[string]string{"image_url": "image/*", "video_url": "video/*"}

func readBlock(r *wire.Reader, v *jsonx.Value) canonical.Block {
	kind := v.Get("type").Str()
	inner := v.Get(kind)
	var b canonical.Block
	switch kind {
	case "text":
		return r.Text(v)
	case "refusal":
		b = canonical.Text(inner.Cut(wire.HoleText).Str())
	case "image_url", "video_url", "document_url":
		if inner.Kind() == jsonx.Object {
			inner = inner.Get("url")
		}
		b = wire.ReadURL(inner, urlTypes[kind], v.Get("document_name").Str())
	case "file":
		b = wire.ReadFileData(inner.Get("file_data"), inner.Get("filename").Str())
	case "input_audio":
		b = wire.ReadAudio(inner)
	case thinkingChunk:
		b = canonical.Block{Kind: canonical.KindReasoning, Name: thinkingChunk, Text: wire.ReadTexts(inner)}
		b.Signature = v.Get("signature").Cut(wire.HoleSignature).Str()
	default:
		return wire.Opaque(v, kind)
	}
	b.Wire.Form = v.Template()
	return b
}

// isOutputBlock goes by the habit that a block has its substance in a member named like its type.
func isOutputBlock(v *jsonx.Value) bool { return v.Get(v.Get("type").Str()) != nil }

func readTool(r *wire.Reader, v *jsonx.Value) []canonical.Tool {
	if kind := v.Get("type").Str(); kind != "" && kind != "function" {
		return r.ProviderTool(v)
	}
	if function := v.Get("function"); function != nil {
		return []canonical.Tool{r.Function(v, function, "parameters")}
	}
	return []canonical.Tool{r.FlatFunction(v, "parameters")}
}
