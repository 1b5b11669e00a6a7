package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// opencodeMessage reads one message. opencode is built on the AI SDK, and has its steps and its provider metadata.
type opencodeMessage struct {
	*input
	line int
	info *jsonx.Value
	role canonical.Role

	step   modelStep
	finish *jsonx.Value // the part that ended the step
	turns  []canonical.Turn

	compaction *jsonx.Value // the part by which it asks for a summary
	ignored    []string     // texts that are shown and never sent
	typed      bool         // the user wrote some of it
}

func (m *opencodeMessage) read(parts []*jsonx.Value) error {
	m.role = canonical.Role(keyword(m.info.Get("role")))
	if m.role != canonical.RoleUser && m.role != canonical.RoleAssistant {
		return fmt.Errorf("the role %.40q is none of opencode's", m.role)
	}
	for i, part := range parts {
		if err := m.part(part); err != nil {
			return fmt.Errorf("part %d: %w", i+1, err)
		}
	}
	if m.finish == nil && len(m.turns) == 0 { // the message's totals are those of its one step
		m.finish = m.info
	}
	m.endStep()
	if len(m.turns) > 0 {
		m.label(&m.turns[0].Metadata)
	}
	return nil
}

func (m *opencodeMessage) part(part *jsonx.Value) error {
	switch kind := part.Get("type").Str(); kind {
	case "":
		return fmt.Errorf("it is %s with no type", part.Kind())
	case "step-start":
		m.endStep()
	case "step-finish":
		m.finish = part
	case "text", "reasoning":
		return m.text(kind, part)
	case "file":
		m.file(part)
	case "tool":
		return m.tool(part)
	case "subtask":
		m.typed = true
		m.step.add(canonical.Text("[The user gave a task to the agent " + part.Get("agent").Str() + "]\n" + part.Get("prompt").Str()))
	case "compaction":
		m.compaction = part
	case "agent", "patch", "retry", "snapshot":
		m.skip(kind + " part")
	default:
		return m.unknownPart(m.line, kind, part)
	}
	return nil
}

func (m *opencodeMessage) text(kind string, part *jsonx.Value) error {
	switch text := part.Get("text"); {
	case text.Kind() != jsonx.String:
		return fmt.Errorf("text: want a string, not %s", text.Kind())
	case kind == "reasoning":
		m.step.addReasoning(text, part.Get("metadata"))
	case part.Get("ignored").True() && m.role == canonical.RoleUser:
		m.ignored = append(m.ignored, text.Str())
	default:
		m.typed = m.typed || !part.Get("synthetic").True()
		m.step.addText(text, part.Get("metadata"))
	}
	return nil
}

func (m *opencodeMessage) file(part *jsonx.Value) {
	m.typed = true
	// opencode has read these, and put what they hold in text parts.
	if mimeType := part.Get("mime").Str(); mimeType != "text/plain" && mimeType != "application/x-directory" {
		m.step.add(m.filePart(m.line, part))
	}
}

// tool reads a call and its result. An output that opencode has pruned from its requests
// is still in the export, and is kept.
func (m *opencodeMessage) tool(part *jsonx.Value) error {
	state := part.Get("state")
	call := canonical.Call(part.Get("callID").Str(), part.Get("tool").Str(), arguments(state.Get("input")))
	if call.Name == "" || m.role != canonical.RoleAssistant {
		return errors.New("a call names no tool, or is not in an answer")
	}
	m.step.addCall(call, part.Get("metadata", "providerExecuted").True(), part.Get("metadata"))
	result := resultBlock(call.RawID, call.Name, nil, false)
	soFar := state.Get("metadata", "output")
	switch status := state.Get("status").Str(); {
	case status == "pending", status == "running":
		return nil
	case status == "completed":
		result.Content = appendText(nil, state.Get("output").Literal())
		for _, file := range state.Get("attachments").Items() {
			result.Content = append(result.Content, m.filePart(m.line, file))
		}
	case status != "error":
		return fmt.Errorf("a call has the unknown status %.40q", status)
	case state.Get("metadata", "interrupted").True() && soFar.Kind() == jsonx.String:
		result.Content = appendText(nil, soFar.Str())
	default:
		result.Content = appendText(nil, state.Get("error").Literal())
		result.IsError = true
	}
	m.step.addResult(result)
	return nil
}

func (m *opencodeMessage) endStep() {
	whole := canonical.Turn{
		Key:  m.info.Get("id").Str(),
		Role: m.role,
		Time: timeOf(m.info.Get("time", "created")),
	}
	if m.role == canonical.RoleAssistant {
		vendor := m.info.Get("providerID").Str()
		whole.Origin = canonical.Origin{Format: opencodeFormat(vendor), Provider: vendor, Model: m.info.Get("modelID").Str()}
		whole.Usage = opencodeUsage(m.finish.Get("tokens"))
		whole.Stop = m.finish.Any("reason", "finish").Str()
		whole.Partial = m.failed()
	}
	m.turns = append(m.turns, m.step.turns(whole, opencode)...)
	m.step = modelStep{}
	m.finish = nil
}

// opencodeFormat returns the format in which opencode talks to a provider. A gateway has several,
// and only the signatures of an answer tell which.
func opencodeFormat(vendor string) string {
	switch vendor {
	case "openai", "azure":
		return string(provider.OpenAIResponses)
	case "google":
		return string(provider.Gemini)
	case "amazon-bedrock":
		return string(provider.Bedrock)
	case "anthropic", "deepseek", "mistral":
		return providerFormat(vendor, opencode)
	}
	return opencode
}

func opencodeUsage(tokens *jsonx.Value) canonical.Usage {
	u := canonical.Usage{
		Output:     tokens.Get("output").Int(),
		Reasoning:  tokens.Get("reasoning").Int(),
		CacheRead:  tokens.Get("cache", "read").Int(),
		CacheWrite: tokens.Get("cache", "write").Int(),
	}
	u.Input = tokens.Get("input").Int() + u.CacheRead + u.CacheWrite
	// Whether the output includes the reasoning depends on the version and the provider. The total tells.
	countedApart := u.Reasoning > u.Output || tokens.Get("total").Int() >= u.Input+u.Output+u.Reasoning
	if countedApart {
		u.Output += u.Reasoning
	}
	return u
}

func (m *opencodeMessage) label(metadata *map[string]string) {
	failure := m.info.Get("error")
	setMetadata(metadata, "agent", m.info.Any("agent", "mode").Str())
	setMetadata(metadata, "error", cmp.Or(failure.Get("data", "message").Str(), failure.Get("name").Str()))
	setMetadata(metadata, "ignored", strings.Join(m.ignored, "\n"))
	if m.role == canonical.RoleAssistant {
		setMetadata(metadata, "cost", m.info.Get("cost").Str())
		return
	}
	setMetadata(metadata, "system", m.info.Get("system").Str())
	if !m.typed {
		setMetadata(metadata, stored.Injected, "true")
	}
}

func (m *opencodeMessage) failed() bool { return !m.info.Get("error").Missing() }

func (m *opencodeMessage) isSummary() bool { return m.info.Get("summary").True() }

// isDiscarded reports whether the message is never sent again. Of the answers that failed,
// opencode sends those that the user stopped after they had got past their reasoning.
func (m *opencodeMessage) isDiscarded() bool {
	if m.isSummary() {
		ended := m.info.Get("finish") != nil || m.info.Get("time", "completed") != nil
		hasText := slices.ContainsFunc(m.turns, func(t canonical.Turn) bool { return t.Text() != "" })
		return m.failed() || !ended || !hasText
	}
	stopped := m.info.Get("error", "name").Str() == "MessageAbortedError"
	return m.failed() && (!stopped || !slices.ContainsFunc(m.turns, opencodeSaysSomething))
}

func opencodeSaysSomething(t canonical.Turn) bool {
	return slices.ContainsFunc(t.Blocks, func(b canonical.Block) bool { return b.Kind != canonical.KindReasoning })
}
