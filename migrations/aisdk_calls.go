package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// call adds the call that a part holds, and its result if version 4's "result" is beside it.
func (r *aiSDKMessage) call(tool string, part *jsonx.Value) error {
	if r.role != canonical.RoleAssistant {
		return fmt.Errorf("a call is in a message of the role %q", r.role)
	}
	if tool == "" {
		return errors.New("a call has no toolName")
	}
	input := part.Any("input", "args")
	if input.Missing() {
		input = part.Get("rawInput") // what the model wrote, if it was not valid
	}
	call := canonical.Call(part.Get("toolCallId").Str(), tool, arguments(input))
	r.step.addCall(call, part.Get("providerExecuted").True(), aiSDKMetadata(part))
	if part.Get("result") != nil {
		return r.result(part)
	}
	return nil
}

// uiTool reads a part that holds a call and, in some states, its result.
func (r *aiSDKMessage) uiTool(kind string, part *jsonx.Value) error {
	tool := strings.TrimPrefix(kind, "tool-")
	if kind == "dynamic-tool" {
		tool = part.Get("toolName").Str()
	}
	state := part.Get("state").Str()
	approval := part.Get("approval")
	if state == "approval-responded" && !approval.Get("approved").True() {
		state = "output-denied"
	}
	var output string
	switch state {
	case "input-streaming":
		r.dropUnfinishedCall()
		return nil
	case "input-available", "approval-requested", "approval-responded":
		return r.call(tool, part)
	case "output-available":
		output = part.Get("output").Literal()
	case "output-error":
		output = part.Get("errorText").Literal()
	case "output-denied":
		output = aiSDKDenial(approval)
	default:
		return fmt.Errorf("a call has the unknown state %.40q", state)
	}
	if err := r.call(tool, part); err != nil {
		return err
	}
	r.step.addResult(resultBlock(part.Get("toolCallId").Str(), tool, appendText(nil, output), state != "output-available"))
	return nil
}

// dropUnfinishedCall is for a call whose arguments were cut off. It never ran, and the SDK does not send it.
func (r *aiSDKMessage) dropUnfinishedCall() {
	r.skip("unfinished call")
	r.step.partial = true
}

func aiSDKDenial(answer *jsonx.Value) string {
	return cmp.Or(answer.Get("reason").Str(), "The call was denied.")
}

// invocation reads a call of version 4. Its messages need not mark their steps: one ends
// before a call with another number, or before the text that follows a call.
func (r *aiSDKMessage) invocation(v *jsonx.Value) error {
	if v.Get("state").Str() == "partial-call" {
		r.dropUnfinishedCall()
		return nil
	}
	if r.step.endsAtText && v.Get("step").Int() != r.invocationStep {
		r.endStep()
	}
	r.invocationStep = v.Get("step").Int()
	r.step.endsAtText = true
	return r.call(v.Get("toolName").Str(), v)
}

func (r *aiSDKMessage) result(part *jsonx.Value) error {
	content, failed, err := r.output(part)
	if err != nil {
		return err
	}
	r.step.addResult(resultBlock(part.Get("toolCallId").Str(), part.Get("toolName").Str(), content, failed))
	return nil
}

// output returns what the result in a ModelMessage holds.
func (r *aiSDKMessage) output(part *jsonx.Value) (content []canonical.Block, failed bool, err error) {
	output := part.Get("output")
	if output == nil { // version 4
		failed = part.Get("isError").True()
		if list := part.Any("experimental_content", "content"); !list.Empty() {
			content, err = r.outputParts(list)
			return content, failed, err
		}
		return appendText(nil, part.Get("result").Literal()), failed, nil
	}
	value := output.Get("value")
	switch kind := output.Get("type").Str(); {
	case kind == "execution-denied":
		return appendText(nil, aiSDKDenial(output)), true, nil
	case value == nil: // an app has stored the tool's own value
	case kind == "text", kind == "json":
		return appendText(nil, value.Literal()), false, nil
	case kind == "error-text", kind == "error-json":
		return appendText(nil, value.Literal()), true, nil
	case kind == "content":
		content, err = r.outputParts(value)
		return content, false, err
	}
	return appendText(nil, output.Literal()), false, nil
}

func (r *aiSDKMessage) outputParts(list *jsonx.Value) ([]canonical.Block, error) {
	var blocks []canonical.Block
	for _, part := range items(list) {
		switch kind := part.Get("type").Str(); {
		case kind == "":
			blocks = appendText(blocks, part.Literal())
		case kind == "text" && part.Get("text") != nil:
			blocks = appendText(blocks, part.Get("text").Literal())
		case kind == "media", strings.HasPrefix(kind, "image"), strings.HasPrefix(kind, "file"):
			blocks = append(blocks, r.filePart(r.msg.line, part))
		case kind == "custom":
			r.skip("custom part")
		default:
			if err := r.unknownPart(r.msg.line, kind, part); err != nil {
				return nil, err
			}
		}
	}
	return blocks, nil
}
