package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/wire"
)

var customResult = wire.Form(`{"type":"custom_tool_call_output","call_id":$id,"output":$content|""}`)

// resultForm answers each type of call with its own type of output.
func resultForm(x *wire.Export, result, call *wire.Part) *jsonx.Template {
	if call.Block.Builtin && call.Own {
		return builtinOf(typeOf(call)).resultForm(x, result)
	}
	customCall := typeOf(call) == "custom_tool_call"
	customOutput := typeOf(result) == "custom_tool_call_output"
	if result.Form != nil && !result.Block.Builtin && customCall == customOutput {
		return withoutForeignID(x, result, call)
	}
	if result.Own && !result.Block.Builtin && customCall != customOutput {
		noteOutputType(x, result)
	}
	if customCall {
		return customResult
	}
	return x.Forms.Result
}

func (tool *builtin) resultForm(x *wire.Export, result *wire.Part) *jsonx.Template {
	form := tool.success
	if result.Block.IsError && tool.failure != nil {
		form = tool.failure
		result.Edit().IsError = false // the form says it, so no flag is lost
	}
	if typeOf(result) == tool.output {
		return result.Form
	}
	if result.Own {
		noteOutputType(x, result)
	}
	result.Edit().Builtin = false // its content is yet to be put in the form
	return form
}

func noteOutputType(x *wire.Export, result *wire.Part) {
	x.Note(wire.ChangeForeignData, result.Turn, "an output is sent as the type of item that its call demands")
}

// fillOutputs puts the content of each built-in tool's result in its form. What has
// no place there goes in a user message, after the last of the results beside it.
func fillOutputs(x *wire.Export) {
	if x.NoOpaque {
		return
	}
	var rest []wire.Part
	for i := 0; i < len(x.Ordered); i++ {
		p := &x.Ordered[i]
		if p.Role != canonical.RoleTool {
			continue
		}
		if p.Form != x.Forms.Result {
			rest = append(rest, fillOutput(x, i)...)
		}
		lastResult := i == len(x.Ordered)-1 || x.Ordered[i+1].Role != canonical.RoleTool
		if len(rest) > 0 && lastResult {
			x.Ordered = slices.Insert(x.Ordered, i+1, rest...)
			rest = nil
		}
	}
}

// fillOutput fills the result x.Ordered[i], if it is a built-in tool's, and returns the user's parts for the rest.
func fillOutput(x *wire.Export, i int) []wire.Part {
	result := &x.Ordered[i]
	tool := builtinOf(typeOf(result))
	if tool == nil {
		return nil
	}
	var rest []wire.Part
	if tool == computer {
		rest = fillScreenshot(x, result)
	} else {
		rest = tool.fillText(x, result)
	}
	if result.Turn == nil { // the export made it up, and has reported that
		dropSafetyChecks(x, x.Ordered[:i], result.Call)
	} else if len(rest) > 0 {
		x.Notef(wire.ChangeOrder, result.Turn, "what a %s item cannot hold is moved to the next user message", tool.output)
	}
	if len(rest) == 0 {
		return nil
	}
	label := x.NewText(canonical.RoleUser, result.Turn, jsonx.Escape(phrase.Output(tool.name)))
	rest = slices.Insert(rest, 0, label)
	for j := range rest {
		rest[j].Role = canonical.RoleUser
	}
	return rest
}

// fillText puts a result's text in its form, and returns the parts that have no place there.
func (tool *builtin) fillText(x *wire.Export, result *wire.Part) (rest []wire.Part) {
	var texts []string
	for _, p := range x.Inside(result) {
		if p.Is(canonical.KindText) {
			texts = append(texts, p.Block.Text.Unescape())
		} else {
			rest = append(rest, p)
		}
	}
	text := strings.Join(texts, "\n")
	if result.Block.Builtin {
		// The form holds the output as it arrived. That is sent, unless its text has been cut since.
		arrived, _ := tool.read(result.Form.Get())
		if arrived == text || !tool.freeText {
			return rest
		}
	}
	written := false
	result.Form = result.Form.Edit(func(output *jsonx.Value) { written = tool.write(output, text) })
	if !written {
		return slices.Clone(x.Inside(result))
	}
	return rest
}

// blankScreenshot is one white pixel. The API takes no output of a computer call without an image.
var blankScreenshot = &canonical.Media{
	Type: "image/png",
	Data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==",
}

// fillScreenshot makes a result's first image its screenshot, and returns its other parts.
func fillScreenshot(x *wire.Export, result *wire.Part) (rest []wire.Part) {
	var screenshot *canonical.Media
	for _, p := range x.Inside(result) {
		switch {
		case screenshot == nil && isScreenshot(result, &p):
			screenshot = p.Block.Media
		case !p.Is(canonical.KindText) || p.Block.Text != "":
			rest = append(rest, p)
		}
	}
	if screenshot == nil {
		result.Form = result.Form.Edit(func(output *jsonx.Value) { output.Set("output", computer.success.Get("output")) })
		rest = append(rest, x.NewText(canonical.RoleTool, result.Turn, "There is no screenshot, so a blank image stands in for it."))
		if result.Turn != nil {
			x.Note(wire.ChangeMedia, result.Turn, "the result of a computer call gets a blank screenshot, as it needs one")
		}
	}
	result.Edit().Media = cmp.Or(screenshot, blankScreenshot) // which fills $url
	return rest
}

func isScreenshot(result, p *wire.Part) bool {
	if !p.Is(canonical.KindMedia) {
		return false
	}
	m := p.Block.Media
	byFileID := !media.HasData(m) && m.URL == "" // only the form that it arrived in has that
	return result.Block.Builtin || media.IsImage(m) && !byFileID
}

// dropSafetyChecks empties the safety checks of a call that never ran. OpenAI refuses
// an output that does not acknowledge them, and only the app may do that.
func dropSafetyChecks(x *wire.Export, parts []wire.Part, call int) {
	for i := len(parts) - 1; i >= 0; i-- {
		p := &parts[i]
		if p.Call != call {
			continue
		}
		if !p.Form.Get("pending_safety_checks").Empty() {
			p.Form = p.Form.Edit(func(item *jsonx.Value) { item.Set("pending_safety_checks", jsonx.List()) })
			x.Note(wire.ChangeForeignData, p.Turn, "the safety checks of a call that did not finish are left out")
		}
		return
	}
}
