package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// The shapes of these items are those of OpenAI's OpenAPI file.

var shell = &builtin{
	name:      "shell",
	call:      "shell_call",
	output:    "shell_call_output",
	callKey:   "call_id",
	outputKey: "call_id",
	arguments: cutObject("action"),
	read:      readShellOutput,
	success:   wire.Form(`{"type":"shell_call_output","call_id":$id,"output":[{"outcome":{"type":"exit","exit_code":0}}]}`),
	failure:   wire.Form(`{"type":"shell_call_output","call_id":$id,"output":[{"outcome":{"type":"exit","exit_code":1}}]}`),
	write:     writeShellOutput,
	freeText:  true,
}

// readShellOutput puts each command's outcome before what it printed, where a cut cannot take it away.
func readShellOutput(output *jsonx.Value) (text string, failed bool) {
	commands := output.Get("output").Items()
	if len(commands) == 0 {
		return cmp.Or(output.Get("output").Str(), phrase.NoOutput), false
	}
	var lines []string
	for _, command := range commands {
		if code := command.Get("outcome", "exit_code").Str(); code != "" {
			lines = append(lines, "Exit code: "+code)
		} else if commandFailed(command) {
			lines = append(lines, "The command timed out.")
		}
		if stdout := command.Get("stdout").Str(); stdout != "" {
			lines = append(lines, stdout)
		}
		if stderr := command.Get("stderr").Str(); stderr != "" {
			lines = append(lines, "stderr:", stderr)
		}
	}
	return strings.Join(lines, "\n"), slices.ContainsFunc(commands, commandFailed)
}

func commandFailed(command *jsonx.Value) bool {
	return command.Get("outcome", "type").Str() == "timeout" || command.Get("outcome", "exit_code").Int() != 0
}

// writeShellOutput makes the text that of one command, with the outcome of the first that failed.
func writeShellOutput(output *jsonx.Value, text string) bool {
	command := wire.Build(`{"stdout":%s,"stderr":"","outcome":{"type":"exit","exit_code":0}}`, text)
	commands := output.Get("output").Items()
	if i := slices.IndexFunc(commands, commandFailed); i >= 0 {
		command = wire.Build(`{"stdout":"","stderr":%s}`, text)
		command.Set("outcome", commands[i].Get("outcome"))
	}
	output.Set("output", jsonx.List(command))
	return true
}

// computer's output is a screenshot and no text, so it has neither read nor write.
var computer = &builtin{
	name:        "computer",
	call:        "computer_call",
	output:      "computer_call_output",
	callKey:     "call_id",
	outputKey:   "call_id",
	needsItemID: true,
	arguments:   computerArguments,
	success:     wire.Form(`{"type":"computer_call_output","call_id":$id,"output":{"type":"computer_screenshot","image_url":$url}}`),
}

// computerArguments are one action, or a batch of them under "actions".
func computerArguments(call *jsonx.Value) string {
	if batch := call.Get("actions"); len(batch.Items()) > 0 {
		return `{"actions":` + batch.JSON() + `}`
	}
	return cutObject("action")(call)
}

// cutScreenshot returns a screenshot as the content of a result.
func cutScreenshot(screenshot *jsonx.Value) []stored.Block {
	image := stored.Block{Kind: canonical.KindMedia}
	switch {
	case screenshot.Get("image_url").Str() != "":
		image.Media = wire.ReadURL(screenshot.Get("image_url"), "image/*", "").Media
		image.Wire.Form = `{"type":"input_image","image_url":$url}`
	case screenshot.Get("file_id").Str() != "":
		image.Media = &canonical.Media{Type: "image/*"}
		image.Wire.Form = wire.Build(`{"type":"input_image","file_id":%s}`, screenshot.Get("file_id").Str()).Template()
	default:
		return nil
	}
	return []stored.Block{image}
}

var applyPatch = &builtin{
	name:      "apply_patch",
	call:      "apply_patch_call",
	output:    "apply_patch_call_output",
	callKey:   "call_id",
	outputKey: "call_id",
	arguments: cutObject("operation"),
	read:      readPatchOutput,
	success:   wire.Form(`{"type":"apply_patch_call_output","call_id":$id,"status":"completed"}`),
	failure:   wire.Form(`{"type":"apply_patch_call_output","call_id":$id,"status":"failed"}`),
	write:     writePatchOutput,
	freeText:  true,
}

// readPatchOutput says a failure in words too, as many targets have no error flag.
func readPatchOutput(output *jsonx.Value) (text string, failed bool) {
	log := output.Get("output").Literal()
	if output.Get("status").Str() == "failed" {
		return strings.TrimSuffix("The patch failed.\n"+log, "\n"), true
	}
	return cmp.Or(log, "The patch was applied."), false
}

func writePatchOutput(output *jsonx.Value, text string) bool {
	output.Set("output", jsonx.Text(text))
	return true
}

var toolSearch = &builtin{
	name:      "tool_search",
	call:      "tool_search_call",
	output:    "tool_search_output",
	callKey:   "call_id",
	outputKey: "call_id",
	arguments: cutObject("arguments"),
	read:      func(output *jsonx.Value) (string, bool) { return cmp.Or(output.Get("tools").Literal(), "[]"), false },
	success:   wire.Form(`{"type":"tool_search_output","call_id":$id,"execution":"client","status":"completed","tools":[]}`),
	write:     writeFoundTools,
}

// isClientSearch tells the items of a search that the app runs from those of OpenAI's own, which have no call id.
func isClientSearch(item *jsonx.Value) bool {
	if execution := item.Get("execution").Str(); execution != "" {
		return execution == "client"
	}
	return !item.Get("call_id").Empty()
}

// writeFoundTools takes a text that is a JSON list of definitions.
func writeFoundTools(output *jsonx.Value, text string) bool {
	tools, _ := jsonx.ParseString(jsonx.ToValidJSON(text))
	lacksType := func(tool *jsonx.Value) bool { return tool.Get("type").Str() == "" }
	if tools.Kind() != jsonx.Array || slices.ContainsFunc(tools.Items(), lacksType) {
		return text == ""
	}
	output.Set("tools", tools)
	return true
}

// mcpApproval asks the app whether OpenAI may call a tool of an MCP server.
var mcpApproval = &builtin{
	name:        "mcp_approval",
	call:        "mcp_approval_request",
	output:      "mcp_approval_response",
	callKey:     "id",
	outputKey:   "approval_request_id",
	needsItemID: true,
	arguments:   approvalArguments,
	read:        readApproval,
	success:     wire.Form(`{"type":"mcp_approval_response","approval_request_id":$id,"approve":true}`),
	failure:     wire.Form(`{"type":"mcp_approval_response","approval_request_id":$id,"approve":false}`),
	write:       writeApproval,
}

// approved is the only text that approves, so that an app which does not know the tool approves nothing by accident.
const approved = "approved"

func approvalArguments(request *jsonx.Value) string {
	return wire.Build(`{"server_label":%s,"name":%s,"arguments":%s}`,
		request.Get("server_label").Str(), request.Get("name").Str(), request.Get("arguments").Literal()).JSON()
}

func readApproval(response *jsonx.Value) (text string, failed bool) {
	text = "denied"
	if response.Get("approve").True() {
		text = approved
	}
	if reason := response.Get("reason").Str(); reason != "" {
		text += ": " + reason
	}
	return text, false
}

func writeApproval(response *jsonx.Value, text string) bool {
	if text != approved {
		response.Set("approve", jsonx.Must("false"))
		response.Set("reason", jsonx.Text(text))
	}
	return true
}
