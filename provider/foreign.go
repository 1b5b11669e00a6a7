package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// adaptOpaque sends a block to the format that it came from, and to any other
// whatever can be read of it.
func (e *encoder) adaptOpaque(p *wire.Part) bool {
	if cmp.Or(p.Form, p.Item) != nil && !e.Rules.TextContent {
		e.media.opaque = true
		return true
	}
	b, origin := p.Block, p.Turn.Origin.Format
	r := textFinder{members: readableMembers}
	if from := formats.Find(origin); from != nil {
		r.members = slices.Concat(r.members, from.Forms.Readable)
	}
	if !strings.Contains(b.Name, "thinking") && !strings.Contains(b.Name, "reasoning") {
		r.find(e.Template(cmp.Or(b.Wire.Form, b.Wire.Item)).Get(), false)
	}
	if len(r.texts) == 0 {
		e.Notef(wire.ChangeForeignData, p.Turn, "a %q block of %s is left out", b.Name, origin)
		return false
	}
	e.Notef(wire.ChangeForeignData, p.Turn, "a %q block of %s is sent as text", b.Name, origin)
	e.ReplaceWithText(p, jsonx.Escape("["+b.Name+"]\n"+strings.Join(r.texts, "\n")))
	return true
}

// replaceIncomplete puts a text in the place of each opaque block that the target would refuse as incomplete.
func (e *encoder) replaceIncomplete() {
	if e.Hooks.Incomplete == nil || e.NoOpaque {
		return
	}
	for _, p := range e.Hooks.Incomplete(&e.Export) {
		p.Disown()
		if !e.adaptOpaque(p) {
			e.ReplaceWithText(p, jsonx.Escape("["+p.Block.Name+"]"))
		}
	}
}

// readableMembers hold what a person could read of a server tool's block, whichever format
// or tool logged it. Signatures, ciphertext and base64 sit under other names.
var readableMembers = []string{
	"text", "content", "title", "url", "uri", "query", "queries", "code", "command", "commands", "stdout", "stderr", "stdOut", "stdErr",
	"output", "logs", "snippet", "tool_name", "arguments", "error_code", "revised_prompt", "diff", "path",
}

// A textFinder collects the strings under certain members.
type textFinder struct {
	members []string
	texts   []string
}

func (f *textFinder) find(v *jsonx.Value, wanted bool) {
	if v.Kind() == jsonx.String && wanted && !v.Empty() {
		f.texts = append(f.texts, v.Str())
	}
	for _, item := range v.Items() {
		f.find(item, wanted)
	}
	for _, member := range v.Members() {
		plainSource := member.Name == "data" && v.Get("type").Str() == "text"
		f.find(member, plainSource || slices.Contains(f.members, member.Name))
	}
}

// structuralMembers give the templates of any format their shape.
var structuralMembers = []string{"type", "role", "index", "status", "id"}

type foreignTemplate struct{ format, text string }

// noteExtras reports the fields of another format's template, which are not sent.
func (e *encoder) noteExtras(t *stored.Turn, format, template string) {
	if template == "" {
		return
	}
	key := foreignTemplate{format, template}
	detail, known := e.extras[key]
	if !known {
		detail = e.describeExtras(formats.Find(format), e.Template(template))
		if e.extras == nil {
			e.extras = map[foreignTemplate]string{}
		}
		e.extras[key] = detail
	}
	if detail != "" {
		e.Note(wire.ChangeForeignData, t, detail)
	}
}

// describeExtras returns the note about a template's fields, or "". from is its format, or nil.
func (e *encoder) describeExtras(from *wire.Format, template *jsonx.Template) string {
	structural := structuralMembers
	if from != nil {
		structural = slices.Concat(structural, from.Forms.Structural)
	}
	names := extraMembers(template.Get(), structural)
	if from != nil && e.takesMarkersOf(from.Name) {
		names = slices.DeleteFunc(names, func(name string) bool { return name == wire.CacheControl })
	}
	if len(names) == 0 {
		return ""
	}
	return "fields of another format are left out: " + strings.Join(names, ", ")
}

func extraMembers(v *jsonx.Value, structural []string) []string {
	var names []string
	for _, member := range v.Members() {
		switch {
		case member.Hole() != "":
		case slices.Contains(structural, member.Name):
			names = append(names, extraMembers(member, structural)...)
		case !member.Empty() || member.Kind() == jsonx.Object: // an empty object switches a tool on
			names = append(names, member.Name)
		}
	}
	return names
}
