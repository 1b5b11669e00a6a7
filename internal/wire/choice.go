package wire

import (
	"cmp"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// Choice is a request's tool choice. The zero value leaves it unsaid.
type Choice struct {
	Mode ChoiceMode
	Tool string // for ChooseTool
	// Limited says that the request also lists the tools that are allowed, which no Mode can say.
	Limited bool
}

// ChoiceMode says whether the model must call a tool.
type ChoiceMode int

// The modes.
const (
	Unsaid ChoiceMode = iota
	ChooseAuto
	ChooseNone
	ChooseAny
	ChooseTool
)

// Forced reports whether the model must make a call.
func (c Choice) Forced() bool { return c.Mode == ChooseAny || c.Mode == ChooseTool }

// Choose returns the choice that a word stands for. The formats differ in shape, but hardly in words.
func Choose(word string) Choice {
	switch strings.ToLower(word) {
	case "auto", "validated":
		return Choice{Mode: ChooseAuto}
	case "none":
		return Choice{Mode: ChooseNone}
	case "any", "required":
		return Choice{Mode: ChooseAny}
	}
	return Choice{}
}

// ChooseAmong is [Choose] with the names of the tools that are allowed. To force the only one is to name it.
func ChooseAmong(word string, allowed *jsonx.Value) Choice {
	choice := Choose(word)
	if name := allowed.First().Str(); choice.Forced() && len(allowed.Items()) == 1 && name != "" {
		return Choice{Mode: ChooseTool, Tool: name}
	}
	choice.Limited = allowed != nil
	return choice
}

// ReadChoice reads a tool choice in the shapes that most formats share: a word, or an object
// with a mode or a type, and perhaps a tool's name or a list of allowed tools.
func ReadChoice(v *jsonx.Value) Choice {
	limited := v.Get("allowed_tools") != nil || v.Get("type").Str() == "allowed_tools"
	v = cmp.Or(v.Get("allowed_tools"), v)
	if name := cmp.Or(v.Get("function"), v).Get("name").Str(); name != "" {
		return Choice{Mode: ChooseTool, Tool: name}
	}
	choice := Choose(cmp.Or(v.Any("mode", "type"), v).Str())
	choice.Limited = limited
	return choice
}

// ChoiceIn returns the tool choice of a request.
func (f *Format) ChoiceIn(body *jsonx.Value) Choice {
	v := f.Layout.Choice.Get(body)
	if v == nil && f.Layout.OldChoice != "" {
		v = body.Get(f.Layout.OldChoice)
	}
	return f.Read.Choice(v)
}

// ChoiceFor returns the form of a tool choice, or nil if the format has none like it.
func (f *Forms) ChoiceFor(mode ChoiceMode) *jsonx.Template {
	switch mode {
	case ChooseAuto:
		return f.ChooseAuto
	case ChooseNone:
		return f.ChooseNone
	case ChooseAny:
		return f.ChooseAny
	case ChooseTool:
		return f.ChooseTool
	default:
		return nil
	}
}
