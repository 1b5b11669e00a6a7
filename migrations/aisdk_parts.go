package migrations

import (
	"errors"
	"fmt"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

func (r *aiSDKMessage) part(part *jsonx.Value) error {
	kind := part.Get("type").Str()
	// A UIMessage names a part after its tool, which may be called "call" or "result".
	isUITool := kind == "dynamic-tool" || strings.HasPrefix(kind, "tool-") && hasAll(part, "state", "toolCallId")
	switch {
	case kind == "":
		return fmt.Errorf("it is %s with no type", part.Kind())
	case isUITool:
		return r.uiTool(kind, part)
	case strings.HasPrefix(kind, "data-"):
		r.data = append(r.data, part)
		return nil
	}
	switch kind {
	case "step-start":
		r.endStep()
	case "text":
		return r.text(part)
	case "reasoning":
		return r.reasoning(part)
	case "redacted-reasoning":
		r.step.addSigned(provider.Anthropic, redactedBlock(part.Get("data").Str()))
	case "file", "image":
		r.step.addFile(r.filePart(r.msg.line, part), aiSDKMetadata(part))
	case "tool-call":
		return r.call(part.Get("toolName").Str(), part)
	case "tool-result":
		return r.result(part)
	case "tool-invocation":
		return r.invocation(part.Get("toolInvocation"))
	case "steering-message":
		return r.steering(part)
	case "source", "source-url", "source-document":
		r.sources = append(r.sources, part)
	case "custom":
		r.custom(part)
	case "tool-approval-request", "tool-approval-response", "reasoning-file":
		r.skip(kind + " part")
	default:
		return r.unknownPart(r.msg.line, kind, part)
	}
	return nil
}

// aiSDKMetadata returns what providers say of a part, under any of the names that it has had.
func aiSDKMetadata(part *jsonx.Value) *jsonx.Value {
	return part.Any("callProviderMetadata", "providerOptions", "providerMetadata", "experimental_providerMetadata")
}

func (r *aiSDKMessage) text(part *jsonx.Value) error {
	text := part.Get("text")
	if text.Kind() != jsonx.String {
		return fmt.Errorf("text: want a string, not %s", text.Kind())
	}
	if r.role == canonical.RoleTool {
		return errors.New("a tool's message holds text that answers no call")
	}
	if r.step.endsAtText {
		r.endStep()
	}
	r.step.addText(text, aiSDKMetadata(part))
	r.sources = append(r.sources, part.Get("citations").Items()...)
	r.step.partial = r.step.partial || part.Get("state").Str() == "streaming"
	return nil
}

func (r *aiSDKMessage) reasoning(part *jsonx.Value) error {
	r.step.partial = r.step.partial || part.Get("state").Str() == "streaming"
	details := part.Get("details").Items() // version 4 has the signatures there
	if len(details) == 0 {
		details = []*jsonx.Value{part}
	}
	for _, detail := range details {
		text := detail.Any("text", "reasoning")
		// In version 4 only Claude signs, and the signature does not name its provider.
		switch signature := detail.Get("signature").Str(); {
		case detail.Get("type").Str() == "redacted":
			r.step.addSigned(provider.Anthropic, redactedBlock(detail.Get("data").Str()))
		case text.Kind() != jsonx.String:
			return fmt.Errorf("the text of reasoning: want a string, not %s", text.Kind())
		case signature != "":
			r.step.addSigned(provider.Anthropic, reasoningBlock(text.Str(), signature))
		default:
			r.step.addReasoning(text, aiSDKMetadata(part))
		}
	}
	return nil
}

// custom reads a provider's own part, which holds no text. Only the start of an answer from Anthropic is of use.
func (r *aiSDKMessage) custom(part *jsonx.Value) {
	if part.Get("kind").Str() == "anthropic.message_start" && r.step.takes(provider.Anthropic) {
		r.start = aiSDKMetadata(part).Get("anthropic")
	} else {
		r.skip("custom part")
	}
}

// steering reads what the user said while the answer was being written.
func (r *aiSDKMessage) steering(part *jsonx.Value) error {
	r.endStep()
	role := r.role
	r.role = canonical.RoleUser
	for _, inner := range part.Get("parts").Items() {
		if err := r.part(inner); err != nil {
			return err
		}
	}
	r.endStep()
	r.role = role
	return nil
}
