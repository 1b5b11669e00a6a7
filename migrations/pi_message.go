package migrations

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

func (l *piLog) message(e *piEntry, m *jsonx.Value) error {
	switch role := keyword(m.Get("role")); role {
	case "user", "human", "custom", "hookmessage":
		e.turn = canonical.Turn{Role: canonical.RoleUser, Blocks: l.content(e, m.Get("content"))}
	case "assistant", "ai", "model":
		l.answer(e, m)
	case "toolresult":
		output := l.content(e, m.Get("content"))
		result := resultBlock(m.Get("toolCallId").Str(), m.Get("toolName").Str(), output, m.Get("isError").True())
		e.turn = canonical.Turn{Role: canonical.RoleTool, Blocks: []canonical.Block{result}}
	case "bashexecution":
		if m.Get("excludeFromContext").True() {
			l.skip("shell run kept from the model")
		} else {
			e.turn = canonical.User(piShellRun(m))
		}
	case "":
		return fmt.Errorf("the message is %s with no role", m.Kind())
	default:
		l.unknown(e.number, role)
	}
	return nil
}

func piShellRun(m *jsonx.Value) string {
	text := "[The user ran a command]\n" + fenced("", "$ "+m.Get("command").Str()+"\n"+m.Get("output").Str())
	if m.Get("cancelled").True() {
		return text + "\nIt was cancelled."
	}
	if code := m.Get("exitCode").Int(); code != 0 {
		return text + "\nExit status " + strconv.Itoa(code) + "."
	}
	return text
}

func (l *piLog) answer(e *piEntry, m *jsonx.Value) {
	usage := m.Get("usage")
	read := usage.Get("cacheRead").Int()
	written := usage.Get("cacheWrite").Int()
	e.turn = canonical.Turn{
		Role: canonical.RoleAssistant,
		Stop: m.Get("stopReason").Str(),
		Origin: canonical.Origin{
			Format:   providerFormat(m.Any("api", "provider").Str(), pi),
			Provider: m.Get("provider").Str(),
			Model:    m.Get("model").Str(),
		},
		Usage: canonical.Usage{
			Input:      usage.Get("input").Int() + read + written,
			Output:     usage.Get("output").Int(),
			CacheRead:  read,
			CacheWrite: written,
			Reasoning:  usage.Get("reasoning").Int(),
		},
		Billing: canonical.Billing{ResponseID: m.Get("responseId").Str(), CacheWriteHour: usage.Get("cacheWrite1h").Int()},
	}
	e.turn.Blocks = l.content(e, m.Get("content"))
	stop := keyword(m.Get("stopReason"))
	e.failed = stop == "aborted" || stop == "error"
	e.turn.Partial = e.failed
	if e.failed && len(e.turn.Blocks) == 0 {
		e.turn.Role = ""
		l.skip("empty failed answer")
	}
}

func (l *piLog) content(e *piEntry, content *jsonx.Value) []canonical.Block {
	format := provider.Format(e.turn.Origin.Format)
	var blocks []canonical.Block
	for _, v := range items(content) {
		switch kind := v.Get("type").Str(); kind {
		case "":
			blocks = appendText(blocks, v.Literal())
		case "text":
			blocks = append(blocks, piText(v, format))
		case "image":
			blocks = append(blocks, mediaBlock(v.Get("mimeType").Str(), v.Get("data").Str(), "", ""))
		case "thinking":
			blocks = append(blocks, piThinking(v, format))
		case "toolCall":
			blocks = append(blocks, piCall(v, format))
		default:
			l.unknown(e.number, kind)
		}
	}
	return blocks
}

func piCall(v *jsonx.Value, format provider.Format) canonical.Block {
	b := canonical.Call(v.Get("id").Str(), v.Get("name").Str(), arguments(v.Get("arguments")))
	if format == provider.OpenAIResponses {
		_, b.Wire.ItemID, _ = strings.Cut(b.RawID, "|")
	}
	if format == provider.Gemini {
		b.Signature = v.Get("thoughtSignature").Str()
	}
	return b
}

func piText(v *jsonx.Value, format provider.Format) canonical.Block {
	b := canonical.Text(v.Get("text").Literal())
	signature := v.Get("textSignature")
	if format == provider.Gemini {
		b.Signature = signature.Str()
	}
	if format != provider.OpenAIResponses || signature.Empty() {
		return b
	}
	// The signature is the message's item id, alone or in a JSON object.
	signature = embeddedJSON(signature)
	return responsesText(b, cmp.Or(signature.Get("id"), signature), signature.Get("phase"))
}

func piThinking(v *jsonx.Value, format provider.Format) canonical.Block {
	text := v.Get("thinking").Str()
	signature := v.Get("thinkingSignature")
	switch {
	case v.Get("redacted").True():
		return redactedBlock(signature.Str())
	case format == provider.OpenAIResponses:
		b := responsesBlock(embeddedJSON(signature), reasoningBlock(text, ""))
		b.Text = cmp.Or(b.Text, text)
		return b
	case format == provider.OpenAIChat: // the signature only names the field that the text came in
		return reasoningBlock(text, "")
	}
	return reasoningBlock(text, signature.Str())
}
