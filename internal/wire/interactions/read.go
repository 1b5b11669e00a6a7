package interactions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// The types of step, beside those of the provider's own tools.
const (
	userInput      = "user_input"
	modelOutput    = "model_output"
	thought        = "thought"
	functionCall   = "function_call"
	functionResult = "function_result"
)

// bareContent is the template of a user turn whose blocks stood in the input with no step around them.
const bareContent = `$parts`

func typeOf(v *jsonx.Value) string { return v.Get("type").Str() }

// isContentBlock reports whether v is text or media.
func isContentBlock(v *jsonx.Value) bool {
	_, isMedia := mediaBlocks[typeOf(v)]
	return isMedia || typeOf(v) == "text"
}

func readSystem(r *wire.Reader, v *jsonx.Value) ([]canonical.Block, string) {
	return r.Content(v), "" // it goes back as a string, however it came
}

func readShorthand(r *wire.Reader, input *jsonx.Value) bool {
	if input.Kind() != jsonx.Object {
		return wire.ReadStringShorthand(r, input)
	}
	r.Entries(input.Name, []*jsonx.Value{input})
	return true
}

func readStep(r *wire.Reader, step *jsonx.Value) {
	r.Role = canonical.RoleUser
	switch kind := typeOf(step); {
	case step.Get("role") != nil:
		// Turns with roles came before steps, and are refused now. So they keep no template.
		role := r.ReadRole(step)
		r.Add(role, r.Member(step, "content"), "")
	case kind == "":
		r.Fail("the step has no type")
	case kind == userInput:
		readUserInput(r, step)
	case kind == modelOutput:
		readModelOutput(r, step)
	case kind == functionResult:
		r.Add(canonical.RoleTool, []canonical.Block{readResult(r, step)}, "")
	case isContentBlock(step):
		addBareContent(r, readBlock(r, step))
	case kind == thought || kind == functionCall:
		r.AddToAnswer(readBlock(r, step))
	default:
		r.AddToAnswer(opaqueStep(step))
	}
}

func readUserInput(r *wire.Reader, step *jsonx.Value) {
	blocks := r.Member(step, "content")
	template := wire.FormOf(step, r.Forms.UserMessage)
	// Some clients put results in this step. Its template then says that they did, and where it begins.
	if slices.ContainsFunc(blocks, func(b canonical.Block) bool { return b.Kind == canonical.KindResult }) {
		template = step.Template()
		if blocks[0].Wire.Item == "" {
			blocks[0].Wire.Item = template
		}
	}
	r.Add(canonical.RoleUser, blocks, template)
}

func readModelOutput(r *wire.Reader, step *jsonx.Value) {
	if step.Get("content").Empty() && !step.Get("error").Empty() {
		r.AddToAnswer(opaqueStep(step))
		return
	}
	r.Role = canonical.RoleAssistant
	blocks := r.Member(step, "content")
	if len(blocks) > 0 && blocks[0].Wire.Item == "" {
		blocks[0].Wire.Item = step.Template() // it keeps this step apart from one before it
	}
	r.AddToAnswer(blocks...)
}

func addBareContent(r *wire.Reader, b canonical.Block) {
	if n := len(r.Turns); n > 0 && r.Turns[n-1].Wire == bareContent {
		r.Turns[n-1].Blocks = append(r.Turns[n-1].Blocks, b)
	} else {
		r.Add(canonical.RoleUser, []canonical.Block{b}, bareContent)
	}
}

// readBlock reads an object of some step's content. Before there were steps, that could be of any type that a step can.
func readBlock(r *wire.Reader, v *jsonx.Value) canonical.Block {
	switch kind := typeOf(v); {
	case kind == "text":
		return r.Text(v)
	case isContentBlock(v):
		return readMedia(v, kind)
	case kind == thought:
		return readThought(r, v)
	case kind == functionCall:
		return readCall(r, v)
	case kind == functionResult && r.Role != canonical.RoleTool:
		return readResult(r, v)
	case isServerCall(kind) || isServerResult(kind):
		return opaqueStep(v)
	default:
		return wire.Opaque(v, kind)
	}
}

func isServerCall(kind string) bool   { return strings.HasSuffix(kind, "_call") }
func isServerResult(kind string) bool { return strings.HasSuffix(kind, "_result") }

// opaqueStep keeps a step in Wire.Item, which tells it from a block of content.
func opaqueStep(step *jsonx.Value) canonical.Block {
	return canonical.Block{Kind: canonical.KindOpaque, Name: typeOf(step), Wire: canonical.Wire{Item: step.Template()}}
}

func readThought(r *wire.Reader, v *jsonx.Value) canonical.Block {
	// The model sometimes gives an empty text, and refuses it when it comes back.
	if summary := v.Get("summary"); summary.Kind() == jsonx.Array {
		isEmpty := func(block *jsonx.Value) bool { return typeOf(block) == "text" && block.Get("text").Empty() }
		summary.Replace(jsonx.List(slices.DeleteFunc(summary.Items(), isEmpty)...))
	}
	b := canonical.Block{Kind: canonical.KindReasoning, Text: wire.ReadTexts(v.Get("summary"))}
	b.Signature = v.CutMember("signature", wire.HoleSignature).Str()
	b.Wire.Form = wire.FormOf(v, r.Forms.Reasoning)
	return b
}

func readCall(r *wire.Reader, v *jsonx.Value) canonical.Block {
	if v.Get("call_id") != nil {
		r.Fail(`"call_id" on a call belongs to openai-responses`)
	}
	b := wire.ReadCall(v, "id", "arguments")
	b.Signature = v.Get("signature").Cut(wire.HoleSignature).Str()
	b.Wire.Form = wire.FormOf(v, r.Forms.Call)
	return b
}

func readResult(r *wire.Reader, v *jsonx.Value) canonical.Block {
	b := wire.ReadResult(v, "call_id")
	b.Name = v.CutMember("name", wire.HoleName).Str()
	if v.Get("result").Missing() {
		v.Set("result", jsonx.Text(""))
	}
	switch result := v.Get("result"); {
	case result.Kind() == jsonx.Object:
		b.Content = []canonical.Block{canonical.Text(result.Cut(wire.HoleJSON).JSON())}
	case result.Empty():
		b.Content = r.Output(v, "result")
	default:
		b.Content = r.Output(v, "result")
		result.Replace(jsonx.NewHole(result.Hole(), `""`)) // the member is required, even if nothing of it can be sent
	}
	b.IsError = v.CutMember("is_error", wire.HoleError).True()
	b.Wire.Form = wire.FormOf(v, r.Forms.Result)
	return b
}

func readChoice(v *jsonx.Value) wire.Choice {
	if allowed := v.Get("allowed_tools"); allowed != nil {
		return wire.ChooseAmong(cmp.Or(allowed.Get("mode").Str(), "auto"), allowed.Get("tools"))
	}
	return wire.Choose(v.Str())
}
