package migrations

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

var rooFields = messageFields{read: []string{"role", "content", "ts", "metrics", "modelInfo", "reasoning_details"}}

// rooTurn reads a message. reasoning is the entries before it that belong to it.
func (in *input) rooTurn(m message, reasoning []*jsonx.Value) (canonical.Turn, error) {
	var metadata map[string]string
	if err := rooFields.keepOthers(&metadata, m.Value); err != nil {
		return canonical.Turn{}, err
	}
	if m.Get("content") == nil {
		return canonical.Turn{}, fmt.Errorf("it is %s with no content", m.Kind())
	}
	if !m.Get("parts").Empty() {
		return canonical.Turn{}, errors.New(`it has "parts", unlike the messages of Roo Code and Cline`)
	}
	content := slices.Concat(reasoning, items(m.Get("content")))
	origin := rooOrigin(m.Value, content)
	signatures := rooSignatures(content)
	thoughts := rooThoughts(m.Value, content)

	t, err := in.rooDecode(m)
	if err != nil {
		return t, err
	}
	if t.Role == canonical.RoleAssistant {
		t.Origin = origin
		rooLeaveAnthropic(&t)
		t.Blocks = append(thoughts, t.Blocks...)
		if t.Origin.Format == string(provider.Gemini) {
			signatures.sign(t.Blocks)
		}
	}
	t.Metadata = metadata
	rooDescribe(&t, m.Value)
	return t, nil
}

// rooDecode reads what Anthropic would take of a message.
func (in *input) rooDecode(m message) (canonical.Turn, error) {
	content := m.Get("content")
	if content.Kind() == jsonx.Array || content.Kind() == jsonx.Object {
		var kept []*jsonx.Value
		for _, block := range items(content) {
			kind := block.Get("type").Str()
			if rooTrim(block) {
				kept = append(kept, block)
			} else if kind != "reasoning" && kind != "thoughtSignature" {
				if err := in.unknownPart(m.line, kind, block); err != nil {
					return canonical.Turn{}, err
				}
			}
		}
		content = jsonx.List(kept...)
	}
	return decodeOne(provider.Anthropic, wireMessage(m.Get("role").Str(), "content", content))
}

// rooBlockFields returns Anthropic's own fields of a block that the apps add theirs to, or nil for any other block.
func rooBlockFields(kind string) []string {
	switch kind {
	case "image":
		return []string{"type", "source", "cache_control"}
	case "document":
		return []string{"type", "source", "title", "context", "citations", "cache_control"}
	case "redacted_thinking":
		return []string{"type", "data"}
	}
	return formats.Find(string(provider.Anthropic)).Family.Blocks[kind]
}

// rooTrim takes the app's fields from a block, and reports whether the block is one of Anthropic's.
func rooTrim(block *jsonx.Value) bool {
	kind := block.Get("type").Str()
	fields := rooBlockFields(kind)
	if fields == nil {
		isServerTool := strings.HasSuffix(kind, "_tool_use") || strings.HasSuffix(kind, "_tool_result")
		isRare := slices.Contains([]string{"search_result", "container_upload", "compaction"}, kind)
		return isServerTool || isRare || block.Kind() != jsonx.Object
	}
	block.DeleteFunc(func(member *jsonx.Value) bool { return !slices.Contains(fields, member.Name) })
	for _, inner := range block.Get("content").Items() {
		rooTrim(inner)
	}
	return true
}

// rooLeaveAnthropic takes Anthropic's templates from an answer that another provider made.
func rooLeaveAnthropic(t *canonical.Turn) {
	if t.Origin.Format == string(provider.Anthropic) {
		return
	}
	t.Wire = ""
	for i := range t.Blocks {
		if b := &t.Blocks[i]; b.Kind == canonical.KindOpaque {
			t.Origin.Format = roo // the block has only its template, which no other provider must get
		} else {
			b.Wire = canonical.Wire{}
		}
	}
}

// rooDescribe gives a turn what the app has noted beside its content.
func rooDescribe(t *canonical.Turn, msg *jsonx.Value) {
	t.Time = timeOf(msg.Get("ts"))
	t.Usage = rooUsage(msg.Get("metrics", "tokens"), t.Origin.Provider)
	setMetadata(&t.Metadata, "cost", msg.Get("metrics", "cost").Str())
	setMetadata(&t.Metadata, "mode", msg.Get("modelInfo", "mode").Str())
	if t.Role == canonical.RoleAssistant {
		t.Billing.ResponseID = msg.Get("id").Str()
		delete(t.Metadata, "id")
	}
}

// rooUsage reads Cline's counts. It has one for the tokens read from the cache and those written to it.
func rooUsage(tokens *jsonx.Value, providerID string) canonical.Usage {
	cached := tokens.Get("cached").Int()
	input := tokens.Get("prompt").Int()
	// Only the count of an OpenAI-compatible server is passed on with its cached tokens.
	if providerID != "openai" || input < cached {
		input += cached
	}
	return canonical.Usage{Input: input, Output: tokens.Get("completion").Int(), CacheRead: cached}
}
