package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// ToolChoice says whether the model must call a tool. The zero value leaves it unsaid.
type ToolChoice string

// The choices, beside [ChooseTool].
const (
	ChooseAuto     ToolChoice = "auto"
	ChooseNone     ToolChoice = "none"
	ChooseRequired ToolChoice = "required" // any tool, but some tool
)

const toolPrefix = "tool:"

// ChooseTool makes the model call the named tool. As text it is "tool:NAME".
func ChooseTool(name string) ToolChoice { return ToolChoice(toolPrefix + name) }

func (c ToolChoice) tool() (string, bool) { return strings.CutPrefix(string(c), toolPrefix) }

func (c ToolChoice) forced() bool {
	_, named := c.tool()
	return named || c == ChooseRequired
}

func (c ToolChoice) check() error {
	if c != "" && c != ChooseAuto && c != ChooseNone && !c.forced() {
		return fmt.Errorf("unknown tool choice %q: use auto, none, required or tool:NAME", c)
	}
	return nil
}

// readChoice reads a request's tool choice. The formats differ in shape, but hardly in words.
func (d *dialect) readChoice(body *jsonx.Value) ToolChoice {
	v := or(d.choiceAt.get(body), body.Get("function_call"))
	v = or(v.Get("allowed_tools"), v)
	word := or(v.Any("mode", "type"), v).Str()
	if member := v.Any("auto", "any"); member != nil {
		word = member.Name
	}
	name := or(v.Any("function", "tool"), v).Get("name")
	if allowed := v.Field("allowedFunctionNames").Items(); len(allowed) == 1 && strings.EqualFold(word, "any") {
		name = allowed[0]
	}
	switch word = strings.ToLower(word); {
	case name.Str() != "":
		return ChooseTool(name.Str())
	case word == "any" || word == "required":
		return ChooseRequired
	case word == "none":
		return ChooseNone
	case word == "auto" || word == "validated":
		return ChooseAuto
	}
	return ""
}

// setChoice writes the tool choice, or mends the one that the request has.
func (e *encoder) setChoice() {
	choice, written := e.choice, false
	if own := e.readChoice(e.body); own != "" {
		choice, written = own, true
	}
	if choice == "" {
		return
	}
	name, named := choice.tool()
	defined := slices.ContainsFunc(e.setup.Tools, func(t canonical.Tool) bool { return t.Name == name })
	hasTools := !or(e.toolsAt.get(e.body), e.body.Any("functions", "mcp_servers", "prompt", "cachedContent")).Empty()
	switch {
	case !hasTools && (!written || choice.forced() || e.opts.IDs != OriginalIDs) || named && !defined && !written:
		if e.choiceAt.remove(e.body); choice.forced() {
			e.note(ChangeSetting, nil, "the tool choice is left out, as its tool is not sent")
		}
		return
	case choice.forced() && !e.allowForcing():
		choice, named = ChooseAuto, false
		e.note(ChangeSetting, nil, "the tool choice is relaxed to auto, as the target refuses a forced call while thinking")
	case written && (!named || !defined || e.spelling.Name.Legal(name)):
		return
	}
	form := map[ToolChoice]string{ChooseAuto: e.chooseAuto, ChooseNone: e.chooseNone, ChooseRequired: e.chooseAny}[choice]
	if named {
		form = e.chooseTool
	}
	switch {
	case form != "":
		e.choiceAt.set(e.body, jsonx.Raw(jsonx.View(jsonx.Fill(nil, form, func(dst []byte, _ string) []byte {
			return quote(dst, e.spelling.ToolName(name))
		}))))
	case e.opts.ToolChoice == ChooseNone && (len(e.calls) == 0 || e.family != bedrockFamily):
		e.toolsAt.remove(e.body)
		e.notef(ChangeSetting, nil, "the tools are left out, as %s has no other way to forbid calls", e.format)
	case choice != ChooseAuto:
		e.notef(ChangeSetting, nil, "the tool choice is left out, as %s has none like it", e.format)
	}
}

// allowForcing reports whether a call can be forced. Thinking rules that out;
// where nobody asked for thinking, it gives way.
func (e *encoder) allowForcing() bool {
	switch thinking := e.thinkingAt.get(e.body).Get("type").Str(); {
	case thinking != "" || !e.thinksByDefault || !reasons(e.model):
		return thinking != "enabled"
	case strings.Contains(e.model, "reasoner") || strings.Contains(e.model, "thinking"):
		return false
	}
	e.thinkingAt.set(e.body, jsonx.Must(`{"type":"disabled"}`))
	e.note(ChangeSetting, nil, "thinking is turned off, as the target refuses a forced call while thinking")
	return true
}
