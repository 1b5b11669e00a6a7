package gemini

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

var family = &wire.Family{
	Name:           "gemini",
	Members:        []string{"parts", "role"},
	Settings:       []string{"generationConfig", "safetySettings", "cachedContent", "labels", "serviceTier"},
	MarkHistory:    markHistory,
	IsTool:         func(tool *jsonx.Value) bool { return tool.Field("functionDeclarations") != nil },
	IsProviderTool: isProviderTool,
}

func isProviderTool(tool *jsonx.Value) bool {
	names := []string{"googleSearch", "googleSearchRetrieval", "googleMaps", "urlContext", "codeExecution", "fileSearch", "computerUse"}
	return slices.ContainsFunc(names, func(name string) bool { return tool.Field(name) != nil })
}

func markHistory(m *wire.Marks, _, history *jsonx.Value) {
	if history.Name == "contents" {
		m.Add(history.Name)
	}
	for _, content := range history.Items() {
		m.AddMembers(content, "parts")
	}
}

func readContent(r *wire.Reader, content *jsonx.Value) { r.Message(content, "parts") }

func readOneContent(r *wire.Reader, history *jsonx.Value) bool {
	if history.Kind() != jsonx.Object {
		return false
	}
	r.Entries(history.Name, []*jsonx.Value{history})
	return true
}

// readSystem reads a content. SDKs also take its parts alone, which cannot go back so.
func readSystem(r *wire.Reader, v *jsonx.Value) ([]canonical.Block, string) {
	if v.Get("parts") == nil {
		return r.Content(v), systemPrompt
	}
	blocks := r.Content(v.Get("parts"))
	return blocks, v.Template()
}

func readPart(r *wire.Reader, v *jsonx.Value) canonical.Block {
	call, result := v.Field("functionCall"), v.Field("functionResponse")
	inline, file := v.Field("inlineData"), v.Field("fileData")

	var b canonical.Block
	var usual *jsonx.Template
	switch {
	case call.Kind() == jsonx.Object:
		usual = r.Forms.Call
		b = readCall(call)
	case result.Kind() == jsonx.Object:
		b = readResult(r, result)
		b.Wire.Form = v.Template()
		return b
	case !v.Get("text").Missing():
		usual = r.Forms.Text
		b = canonical.Text(v.Get("text").Cut(wire.HoleText).Literal())
	case !inline.Missing():
		b = wire.MediaBlock(inline.Field("mimeType").Str(), inline.Get("data").Cut(wire.HoleData).Str(), inline.Field("displayName").Str())
	case !file.Missing():
		b = wire.MediaBlock(file.Field("mimeType").Str(), "", file.Field("displayName").Str())
		b.Media.URL = file.Field("fileUri").Cut(wire.HoleURL).Str()
	default:
		b.Kind = canonical.KindOpaque
		for _, member := range v.Members() {
			if !strings.HasPrefix(member.Name, "thought") {
				b.Name = member.Name
			}
		}
	}
	if v.Get("thought").True() && b.Kind != canonical.KindCall {
		usual = r.Forms.Reasoning
		b.Kind = canonical.KindReasoning
	}
	if signature := v.Field("thoughtSignature"); signature != nil {
		b.Signature = signature.Cut(wire.HoleSignature).Str()
	} else {
		v.CutMember("thoughtSignature", wire.HoleSignature)
	}
	b.Wire.Form = wire.FormOf(v, usual)
	return b
}

func readCall(v *jsonx.Value) canonical.Block {
	id := v.CutMember("id", wire.HoleID).Str()
	b := canonical.Call(id, v.CutMember("name", wire.HoleName).Str(), "{}")
	if args := v.Get("args"); !args.Missing() {
		b.Arguments = args.Cut(wire.HoleArgs).Literal()
	}
	return b
}

func readResult(r *wire.Reader, v *jsonx.Value) canonical.Block {
	b := wire.ReadResult(v, "id")
	b.Name = v.CutMember("name", wire.HoleName).Str()

	response := v.Get("response")
	b.IsError = !response.Get("error").Empty() && response.Get("output") == nil
	var text string
	switch only := response.Any("output", "error"); {
	case len(response.Members()) == 1 && only.Kind() == jsonx.String:
		text = only.Cut(wire.HoleString).Str()
	case response.Kind() == jsonx.Object:
		text = response.Cut(wire.HoleJSON).JSON()
	default:
		text = v.CutMember("response", wire.HoleResponse).Literal()
	}
	b.Content = []canonical.Block{canonical.Text(text)}
	for _, part := range v.Get("parts").Cut(wire.HoleMedia).Items() {
		b.Content = append(b.Content, readPart(r, part))
	}
	return b
}

func readTool(r *wire.Reader, v *jsonx.Value) []canonical.Tool {
	declarations := v.Field("functionDeclarations")
	if !declarations.Missing() && declarations.Kind() != jsonx.Array {
		r.FailIfStrict("%s: want a list, not %s", declarations.Name, declarations.Kind())
	}
	if len(declarations.Items()) == 0 {
		return r.ProviderTool(v)
	}
	var tools []canonical.Tool
	for _, declaration := range declarations.Cut(wire.HoleParts).Items() {
		schemaKey := "parameters"
		if schema := declaration.Field("parametersJsonSchema"); !schema.Missing() {
			schemaKey = schema.Name
		}
		tools = append(tools, r.Function(declaration, declaration, schemaKey))
	}
	tools[0].Wire.Item = v.Template()
	return tools
}

func readChoice(v *jsonx.Value) wire.Choice {
	return wire.ChooseAmong(v.Get("mode").Str(), v.Field("allowedFunctionNames"))
}
