package migrations

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// reshape changes the members of out whose values the SDK has in a shape of its own.
func (r agentsSDKItem) reshape(kind string, out *jsonx.Value) error {
	if caller := out.Get("caller"); caller != nil {
		out.Set("caller", agentsSDKSnakeCase(caller))
	}
	switch kind {
	case "message":
		return r.convertParts(out, "content")
	case "function_call_result":
		out.Set("type", jsonx.Text("function_call_output"))
		return r.convertParts(out, "output")
	case "reasoning":
		r.reshapeReasoning(out)
	case "computer_call_result":
		out.Set("type", jsonx.Text("computer_call_output"))
		out.Set("output", typed("computer_screenshot", "image_url", out.Get("output", "data")))
	case "shell_call", "apply_patch_call":
		if action := out.Any("action", "operation"); action != nil {
			out.Set(action.Name, agentsSDKSnakeCase(action))
		}
	case "shell_call_output":
		agentsSDKShellOutput(out)
	case "tool_search_output":
		agentsSDKFoundTools(out)
	case "program_output":
		with(out, "result", r.item.Get("output"))
	}
	return nil
}

// reshapeReasoning moves the summary, which the SDK calls content, and the reasoning itself.
func (r agentsSDKItem) reshapeReasoning(out *jsonx.Value) {
	var summary []*jsonx.Value
	raw := slices.Clone(cmp.Or(r.item.Get("rawContent"), r.item.Get("providerData", "content")).Items())
	for _, part := range r.item.Get("content").Items() {
		if part.Get("type").Str() == "reasoning_text" {
			raw = append(raw, part)
		} else {
			summary = append(summary, typed("summary_text", "text", part.Get("text")))
		}
	}
	if len(summary) > 0 {
		out.Set("summary", jsonx.List(summary...))
	}
	if len(raw) > 0 {
		out.Set("content", jsonx.List(raw...))
	}
}

func agentsSDKShellOutput(out *jsonx.Value) {
	if out.Get("output").Kind() != jsonx.Array {
		return
	}
	var runs []*jsonx.Value
	for _, run := range out.Get("output").Items() {
		outcome := agentsSDKSnakeCase(run.Get("outcome"))
		if outcome.Get("type").Str() == "exit" && outcome.Get("exit_code").Missing() {
			outcome.Set("exit_code", jsonx.Int(0)) // as the SDK does, since the API takes no null
		}
		streams := with(with(nil, "stdout", run.Get("stdout")), "stderr", run.Get("stderr"))
		runs = append(runs, with(streams, "outcome", outcome))
	}
	out.Set("output", jsonx.List(runs...))
}

// agentsSDKFoundTools respells the members of tools, but not those of their schemas.
func agentsSDKFoundTools(holder *jsonx.Value) {
	for _, tool := range holder.Get("tools").Items() {
		tool.Delete("providerData")
		for _, member := range tool.Members() {
			member.Name = agentsSDKSnakeName(member.Name)
		}
		agentsSDKFoundTools(tool) // a namespace holds more
	}
}

// hosted returns the item of a tool that the provider ran. The SDK keeps most of it in providerData.
func (r agentsSDKItem) hosted() (*jsonx.Value, error) {
	data := r.item.Get("providerData")
	kind := cmp.Or(data.Get("type").Str(), r.item.Get("name").Str())
	if slices.Contains([]string{"web_search", "file_search", "code_interpreter", "image_generation"}, kind) {
		kind += "_call" // early versions left it off
	}
	isMCP := strings.HasPrefix(kind, "mcp_")
	if data.Kind() != jsonx.Object || !isMCP && !strings.HasSuffix(kind, "_call") {
		return nil, r.unknownPart(r.line, kind, r.item)
	}
	out := with(agentsSDKSnakeCase(data), "type", jsonx.Text(kind))
	out.Delete("created_by")
	with(out, "id", cmp.Or(data.Get("id"), r.item.Get("id")))
	with(out, "caller", agentsSDKSnakeCase(r.item.Get("caller")))
	if !isMCP {
		with(out, "status", r.item.Get("status"))
	}
	switch kind {
	case "image_generation_call":
		with(out, "result", r.item.Get("output"))
	case "mcp_call":
		with(out, "output", r.item.Get("output"))
	}
	return out, nil
}
