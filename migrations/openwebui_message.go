package migrations

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/provider"
)

const openWebUICompaction = "open_webui:context_compaction"

// openWebUIMembers are those of a message that are read, or that are only for display.
var openWebUIMembers = []string{
	"id", "parentId", "childrenIds", "role", "timestamp", "content", "output", "files", "contextSummary", "context_summary",
	"model", "models", "modelName", "modelIdx", "selectedModelId", "done", "error", "usage", "info",
	"annotation", "sources", "citations", "code_executions", "merged",
	"status", "statusHistory", "followUps", "embeds", "userContext", "lastSentence", "originalContent",
}

// openWebUIMessage gathers the blocks of one message, its results among them.
type openWebUIMessage struct {
	*input
	line int
	canonical.Turn
}

func (r *openWebUIMessage) add(blocks ...canonical.Block) { r.Blocks = append(r.Blocks, blocks...) }

// read prefers the items of output to the content, which says the same in HTML.
func (r *openWebUIMessage) read(m *jsonx.Value) error {
	for _, item := range m.Get("output").Items() {
		if err := r.item(item); err != nil {
			return err
		}
	}
	if len(r.Blocks) == 0 {
		if err := r.content(m.Get("content")); err != nil {
			return err
		}
	}
	r.add(r.files(m.Get("files"))...)
	err := checkMembers(m, openWebUIMembers, r.Blocks)
	if err != nil && m.Get("content_list") != nil {
		return fmt.Errorf("this looks like an export of Qwen Chat, for which there is no reader: %w", err)
	}
	return err
}

func (r *openWebUIMessage) content(content *jsonx.Value) error {
	blocks, err := r.parts(content)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		if r.Role != canonical.RoleAssistant || b.Kind != canonical.KindText {
			r.add(b)
		} else if err := r.html(b.Text); err != nil {
			return err
		}
	}
	return nil
}

func (r *openWebUIMessage) item(item *jsonx.Value) error {
	switch kind := item.Get("type").Str(); kind {
	case "message":
		return r.content(item.Get("content"))
	case "reasoning":
		return r.reasoning(item)
	case "function_call":
		r.add(canonical.Call(item.Any("call_id", "id").Str(), item.Get("name").Str(), arguments(item.Get("arguments"))))
	case "function_call_output":
		content, err := r.parts(item.Get("output"))
		content = append(content, r.files(item.Get("files"))...)
		r.add(resultBlock(item.Get("call_id").Str(), "", content, item.Get("status").Str() == "failed"))
		return err
	case "open_webui:code_interpreter":
		r.codeRun(item.Get("lang").Str(), item.Get("code").Str(), item.Get("output"))
	case "web_search_call", "file_search_call", "computer_call", "code_interpreter_call", "image_generation_call", "mcp_call", "mcp_list_tools":
		item.Delete("started_at", "ended_at", "duration") // the app's own
		return r.fromProvider(provider.OpenAIResponses, item)
	case openWebUICompaction: // it gets a turn of its own
	default:
		return r.unknownPart(r.line, kind, item)
	}
	return nil
}

// fromProvider adds what only one wire format can take back, which makes that the format of the answer.
func (r *openWebUIMessage) fromProvider(format provider.Format, v *jsonx.Value) error {
	turn, err := decodeOne(format, v)
	r.Origin.Format = string(format)
	r.Wire = cmp.Or(r.Wire, turn.Wire)
	r.add(turn.Blocks...)
	return err
}

func (r *openWebUIMessage) reasoning(item *jsonx.Value) error {
	if encrypted := item.Get("encrypted_content"); !encrypted.Empty() {
		bare := with(jsonx.Must(`{"type":"reasoning","summary":[]}`), "id", item.Get("id"))
		if summary := item.Get("summary"); !summary.Empty() {
			bare.Set("summary", summary)
		}
		return r.fromProvider(provider.OpenAIResponses, with(bare, "encrypted_content", encrypted))
	}
	if details := item.Get("reasoning_details"); !details.Empty() {
		return r.fromProvider(provider.OpenAIChat, wireMessage("assistant", "reasoning_details", jsonx.List(items(details)...)))
	}
	var text strings.Builder
	parts := item.Get("content")
	if parts.Empty() {
		parts = item.Get("summary")
	}
	for _, part := range items(parts) {
		text.WriteString(cmp.Or(part.Get("text"), part).Str())
	}
	r.add(reasoningBlock(text.String(), ""))
	return nil
}

// codeRun adds a run of the code interpreter as a call, with a result if it has ended.
func (r *openWebUIMessage) codeRun(language, code string, output *jsonx.Value) {
	const tool = "code_interpreter"
	args := with(nil, "lang", jsonx.Text(language))
	args.Set("code", jsonx.Text(code))
	r.add(canonical.Call("", tool, args.JSON()))
	if output.Missing() {
		return
	}
	text := output.Literal()
	if output.Any("stdout", "stderr", "result") != nil {
		text = fieldLines(output, "stdout", "stderr", "result")
	}
	r.add(resultBlock("", tool, appendText(nil, text), false))
}

func (r *openWebUIMessage) parts(parts *jsonx.Value) ([]canonical.Block, error) {
	var blocks []canonical.Block
	for _, part := range items(parts) {
		switch kind := part.Get("type").Str(); kind {
		case "":
			blocks = appendText(blocks, cmp.Or(part.Get("text"), part).Literal())
		case "text", "input_text", "output_text", "refusal":
			blocks = appendText(blocks, part.Any("text", "refusal").Literal())
		case "image_url", "input_image":
			url := cmp.Or(part.Get("image_url", "url"), part.Get("image_url"))
			blocks = append(blocks, r.file(typed("image", "url", url)))
		default:
			if err := r.unknownPart(r.line, kind, part); err != nil {
				return nil, err
			}
		}
	}
	return blocks, nil
}

func (r *openWebUIMessage) files(files *jsonx.Value) []canonical.Block {
	var blocks []canonical.Block
	for _, v := range files.Items() {
		blocks = append(blocks, r.file(v))
	}
	return blocks
}

// file returns what the chat holds of a file: its bytes, its text or its address. Most stay on the app's server.
func (r *openWebUIMessage) file(v *jsonx.Value) canonical.Block {
	name := cmp.Or(v.Get("name").Str(), v.Get("file", "filename").Str())
	url := cmp.Or(v.Get("url").Str(), v.Str())
	text := cmp.Or(v.Get("file", "data", "content").Str(), v.Get("content").Str())
	_, _, textIsData := media.SplitDataURL(text)
	switch {
	case strings.HasPrefix(url, "data:"):
		return mediaBlock("", "", url, name)
	case textIsData:
		return mediaBlock("", text, "", name)
	case text != "":
		return extractedText(name, text)
	case v.Get("type").Str() == "image" && media.IsOnWeb(url) && !strings.Contains(url, "/api/v1/files/"):
		return mediaBlock("image/*", "", url, name)
	default:
		return r.attached(r.line, v.Get("id").Str(), cmp.Or(name, url), v.Get("content_type").Str())
	}
}
