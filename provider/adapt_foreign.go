package provider

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// readableMembers hold what a person could read of a server tool's block.
// Signatures, ciphertext and base64 sit under other names.
var readableMembers = []string{
	"text", "content", "title", "url", "uri", "query", "queries", "code", "command", "stdout", "stderr", "stdOut", "stdErr",
	"output", "logs", "snippet", "tool_name", "arguments", "error_code", "revised_prompt", "commands", "diff", "path",
}

// adaptOpaque sends a block to the format that it came from, and to any other
// whatever can be read of it.
func (e *encoder) adaptOpaque(p *part) bool {
	b := p.block
	if p.own && e.format != Ollama && b.Wire.Form+b.Wire.Item != "" {
		return true
	}
	v, _ := templateRoot(b.Wire.Form + b.Wire.Item)
	texts := readable(nil, v, false)
	if len(texts) == 0 || strings.Contains(b.Name, "thinking") || strings.Contains(b.Name, "reasoning") {
		e.notef(ChangeForeignData, p.turn, "a %q block of %s is left out", b.Name, p.turn.Origin.Format)
		return false
	}
	e.notef(ChangeForeignData, p.turn, "a %q block of %s is sent as text", b.Name, p.turn.Origin.Format)
	return e.asText(p, jsonx.Escape("["+b.Name+"]\n"+strings.Join(texts, "\n")))
}

func readable(texts []string, v *jsonx.Value, wanted bool) []string {
	if v.Kind() == jsonx.String && wanted && !v.Empty() {
		return append(texts, v.Str())
	}
	for _, item := range v.Items() {
		texts = readable(texts, item, wanted)
	}
	for _, member := range v.Members() {
		plainSource := member.Name == "data" && v.Get("type").Str() == "text"
		texts = readable(texts, member, plainSource || slices.Contains(readableMembers, member.Name))
	}
	return texts
}

// structuralMembers only give a wire form its shape, or repeat a field of the model.
var structuralMembers = []string{
	"type", "role", "index", "status", "id", "thought", "format", "media_type", "mimeType", "mime_type", "filename", "title",
	"function", "source", "image_url", "file", "input_audio", "functionCall", "function_call", "functionResponse", "function_response",
	"inlineData", "inline_data", "fileData", "file_data", "toolUse", "toolResult", "image", "document", "video", "response",
	"toolSpec", "inputSchema",
}

// noteExtras reports the fields of another format's template, which are not sent.
func (e *encoder) noteExtras(t *canonical.Turn, template string) {
	if template == "" {
		return
	}
	detail, known := e.extras[template]
	if !known {
		v, _ := templateRoot(template)
		if names := extraMembers(nil, v); len(names) > 0 {
			detail = "fields of another format are left out: " + strings.Join(names, ", ")
		}
		if e.extras == nil {
			e.extras = map[string]string{}
		}
		e.extras[template] = detail
	}
	if detail != "" {
		e.note(ChangeForeignData, t, detail)
	}
}

func extraMembers(names []string, v *jsonx.Value) []string {
	for _, member := range v.Members() {
		if slices.Contains(structuralMembers, member.Name) {
			names = extraMembers(names, member)
		} else if !member.Empty() || member.Kind() == jsonx.Object { // an empty object switches a tool on
			names = append(names, member.Name)
		}
	}
	return names
}

// dropBrokenServerTools leaves out half of a pair of Anthropic's server tool
// blocks, as a cut stream or a window leaves it. A call in the last answer may
// still be waiting for its result.
func (e *encoder) dropBrokenServerTools() {
	if e.family != anthropicFamily {
		return
	}
	var halves map[string]int
	var last *canonical.Turn
	for i := range e.parts {
		if p := &e.parts[i]; p.is(canonical.KindOpaque) && isServerTool(p.block) {
			if halves == nil {
				halves = map[string]int{}
			}
			halves[p.block.RawID]++
		}
		if p := &e.parts[i]; p.role != canonical.RoleTool {
			last = p.turn
		}
	}
	for i := 0; halves != nil && i < len(e.parts); i++ {
		p := &e.parts[i]
		if !p.is(canonical.KindOpaque) || !isServerTool(p.block) || halves[p.block.RawID] > 1 ||
			p.turn == last && !last.Partial && strings.HasSuffix(p.block.Name, "_use") {
			continue
		}
		if p.own = false; !e.adaptOpaque(p) {
			e.asText(p, "["+jsonx.Escape(p.block.Name)+"]")
		}
	}
}

func isServerTool(b *canonical.Block) bool {
	return b.RawID != "" && (strings.HasSuffix(b.Name, "_tool_use") || strings.HasSuffix(b.Name, "_tool_result"))
}
