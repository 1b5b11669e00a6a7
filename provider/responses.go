package provider

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

const customResultForm = `{"type":"custom_tool_call_output","call_id":$id,"output":$content|""}`

var openAIResponses = &dialect{
	format: OpenAIResponses,
	family: responsesFamily,
	layout: layout{
		historyKey: "input",
		systemKey:  "instructions",
		toolsAt:    path{"tools"},
		choiceAt:   path{"tool_choice"},
		limitAt:    []path{{"max_output_tokens"}},
		streaming:  `{"stream":true}`,
		defaults:   `{"store":false,"include":["reasoning.encrypted_content"]}`,
	},
	forms: forms{
		systemPrompt:      `$content`,
		systemMessage:     `{"type":"message","role":"system","content":$content|""}`,
		userMessage:       `{"type":"message","role":"user","content":$content|""}`,
		assistantMessage:  `{"type":"message","role":"assistant","content":$content|""}`,
		textForm:          `{"type":"input_text","text":$text}`,
		assistantTextForm: `{"type":"output_text","text":$text,"annotations":[]}`,
		callForm:          `{"type":"function_call","id":$item,"call_id":$id,"name":$name,"arguments":$args}`,
		resultForm:        `{"type":"function_call_output","call_id":$id,"output":$content|""}`,
		thinkingForm:      `{"type":"reasoning","id":$item,"summary":[],"encrypted_content":$signature}`,
		toolForm:          `{"type":"function","name":$name,"description":$description,"parameters":$schema,"strict":false}`,
		chooseAuto:        `"auto"`,
		chooseNone:        `"none"`,
		chooseAny:         `"required"`,
		chooseTool:        `{"type":"function","name":$name}`,
		mediaForm: func(m *canonical.Media, _ string) string {
			switch {
			case isImage(m):
				return `{"type":"input_image","image_url":$url,"detail":"auto"}`
			case isPDF(m) && m.Data != "":
				return `{"type":"input_file","filename":$file,"file_data":$url}`
			case isPDF(m):
				return `{"type":"input_file","file_url":$url}`
			}
			return ""
		},
	},
	rules: rules{
		mediaInResult:   func(*canonical.Media, string) bool { return true },
		resultsAnywhere: true,
		emptyUser:       true,
	},
	message: readItem,
	block:   readResponsesPart,
	tool: func(r *reader, v *jsonx.Value) []canonical.Tool {
		if v.Get("type").Str() != "function" {
			return r.ownTool(v)
		}
		return r.function(v, v, "parameters")
	},
	answer: func(response *jsonx.Value) answer {
		usage := response.Get("usage")
		return answer{
			items:  response.Get("output").Items(),
			origin: canonical.Origin{Model: response.Get("model").Str()},
			stop:   or(response.Get("incomplete_details", "reason"), response.Get("status")).Str(),
			usage: canonical.Usage{
				Input:      usage.Get("input_tokens").Int(),
				Output:     usage.Get("output_tokens").Int(),
				CacheRead:  usage.Get("input_tokens_details", "cached_tokens").Int(),
				CacheWrite: usage.Get("input_tokens_details", "cache_write_tokens").Int(),
				Reasoning:  usage.Get("output_tokens_details", "reasoning_tokens").Int(),
			},
		}
	},
}

func readItem(r *reader, item *jsonx.Value) {
	switch kind := item.Get("type").Str(); kind {
	case "message", "":
		if kind == "" && item.Get("role") == nil && item.Get("id") != nil {
			r.opaqueItem(item, "item_reference")
		} else {
			r.messageItem(item)
		}
	case "function_call", "custom_tool_call", "local_shell_call":
		r.modelItem(r.callItem(item, kind))
	case "function_call_output", "custom_tool_call_output", "local_shell_call_output":
		idKey := "call_id"
		if kind == "local_shell_call_output" && item.Get(idKey) == nil {
			idKey = "id"
		}
		b := canonical.Block{Kind: canonical.KindResult, RawID: item.CutMember(idKey, "id").Str()}
		if item.Get("output").Missing() {
			item.Set("output", jsonx.Text(""))
		}
		b.Content = r.output(item, "output")
		b.Wire.Form = formOf(item, r.resultForm)
		r.add(canonical.RoleTool, []canonical.Block{b}, "")
	case "reasoning":
		if item.Get("summary").Missing() {
			item.Set("summary", jsonx.List())
		}
		b := canonical.Block{Kind: canonical.KindReasoning, Text: texts(item.Get("summary"))}
		if b.Text == "" {
			b.Text = texts(item.Get("content"))
		}
		b.Wire.ItemID = item.CutMember("id", "item").Str()
		b.Signature = item.CutMember("encrypted_content", "signature").Str()
		b.Wire.Form = item.Template()
		r.modelItem(b)
	default:
		r.opaqueItem(item, kind)
	}
}

// modelItem adds to the turn that a run of the model's own items makes.
func (r *reader) modelItem(blocks ...canonical.Block) {
	if n := len(r.turns); n > 0 && r.turns[n-1].Role == canonical.RoleAssistant {
		r.turns[n-1].Blocks = append(r.turns[n-1].Blocks, blocks...)
	} else {
		r.add(canonical.RoleAssistant, blocks, "")
	}
}

func (r *reader) messageItem(item *jsonx.Value) {
	role := r.readRole(item)
	if item.Get("content").Missing() {
		item.Set("content", jsonx.Text(""))
	}
	blocks := r.member(item, "content")
	if role != canonical.RoleAssistant {
		r.add(role, blocks, formOf(item, r.messageForm(role)))
		return
	}
	if len(blocks) == 0 {
		blocks = []canonical.Block{canonical.Text("")}
	}
	blocks[0].Wire.ItemID = item.Get("id").Cut("item").Str()
	blocks[0].Wire.Item = item.Template()
	r.modelItem(blocks...)
}

func (r *reader) callItem(item *jsonx.Value, kind string) canonical.Block {
	id := item.Get("id").Cut("item").Str()
	var b canonical.Block
	switch kind {
	case "custom_tool_call":
		b = canonical.Call(item.CutMember("call_id", "id").Str(), item.CutMember("name", "name").Str(), item.CutMember("input", "input").Literal())
	case "local_shell_call":
		b = canonical.Call(item.CutMember("call_id", "id").Str(), "local_shell", item.CutMember("action", "object").Literal())
	default:
		b = call(item, "call_id", item, "arguments")
	}
	b.Wire = canonical.Wire{ItemID: id, Form: formOf(item, r.callForm)}
	return b
}

// opaqueItem keeps an item in Wire.Item, which tells it from a part of a message.
func (r *reader) opaqueItem(item *jsonx.Value, kind string) {
	b := canonical.Block{Kind: canonical.KindOpaque, Name: kind, Wire: canonical.Wire{Item: item.Template(), ItemID: item.Get("id").Str()}}
	role := item.Get("role").Str()
	fromClient := strings.HasSuffix(kind, "_output") && item.Get("execution").Str() != "server" || strings.HasSuffix(kind, "_response")
	if fromClient || role != "" && role != "assistant" {
		r.add(canonical.RoleTool, []canonical.Block{b}, "")
	} else {
		r.modelItem(b)
	}
}

func readResponsesPart(r *reader, v *jsonx.Value) canonical.Block {
	var b canonical.Block
	switch kind := v.Get("type").Str(); kind {
	case "input_text", "output_text", "text":
		if kind != "output_text" && r.role == canonical.RoleAssistant || kind != "input_text" && r.role != canonical.RoleAssistant {
			return canonical.Text(v.Get("text").Literal()) // refused under this type, so it takes the usual form
		}
		return r.text(v)
	case "refusal":
		b = canonical.Text(v.Get("refusal").Cut("text").Str())
	case "input_image":
		b = mediaAt("image/*", v.Get("image_url").Cut("url").Str(), "")
	case "input_file":
		if b = fileData(v.Get("file_data"), v.Get("filename").Str()); v.Get("file_url").Str() != "" {
			b = mediaAt("", v.Get("file_url").Cut("url").Str(), b.Media.Name)
		}
	case "input_audio":
		b = audio(v.Get("input_audio"))
	default:
		return opaque(v, kind)
	}
	b.Wire.Form = v.Template()
	return b
}
