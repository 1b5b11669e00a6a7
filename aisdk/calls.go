package aisdk

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/provider"
)

// The states of a call.
const (
	statePending  = "input-available"
	stateAnswered = "output-available"
	stateFailed   = "output-error"
)

// cutOffText is the error of a call whose arguments broke off.
const cutOffText = "The call was cut off."

// call holds the fields of a part, or of a chunk, that is about a call.
type call struct {
	ToolCallID       string          `json:"toolCallId,omitzero"`
	Input            json.RawMessage `json:"input,omitzero"`
	Output           json.RawMessage `json:"output,omitzero"`
	ErrorText        *string         `json:"errorText,omitzero"`
	ProviderExecuted bool            `json:"providerExecuted,omitzero"`
}

func (p *part) toolName() string { return strings.TrimPrefix(p.Type, toolPrefix) }

func (c *converter) callPart(t *canonical.Turn, b canonical.Block) *part {
	p := &part{Type: toolPrefix + b.Name, State: statePending}
	p.ToolCallID = b.ID
	p.Input = valueOf(cmp.Or(b.Arguments, "{}"))
	switch {
	case isForApp(t, b):
	case t.Partial:
		p.State = stateFailed
		p.ErrorText = new(cutOffText)
	default:
		p.ProviderExecuted = true
	}
	c.open[b.ID] = p
	return p
}

// isForApp reports whether a call arrived whole, and is not one that the provider runs.
func isForApp(t *canonical.Turn, b canonical.Block) bool {
	hasID := func(other canonical.Block) bool { return other.ID == b.ID }
	isBuiltin := !slices.ContainsFunc(t.Blocks, hasID)
	if isBuiltin {
		return slices.ContainsFunc(pairing.CallsToRun(t), hasID)
	}
	return !t.Partial || !formats.Find(t.Origin.Format).Unfinished(t, b)
}

// answer puts a result in the part of its call, and returns that. It returns nil if there is none.
func (c *converter) answer(t *canonical.Turn, result canonical.Block) *part {
	p := c.open[result.ID]
	if p == nil {
		c.report(provider.ChangeOrphanResult, t, "the result %q answers no call that is shown, and is left out", cmp.Or(result.RawID, result.ID))
		return nil
	}
	delete(c.open, result.ID)
	if result.IsError {
		p.State = stateFailed
		p.ErrorText = new(c.errorTextOf(t, result))
	} else {
		p.State = stateAnswered
		p.ErrorText = nil
		p.Output = c.outputOf(t, result)
	}
	return p
}

func (c *converter) errorTextOf(t *canonical.Turn, result canonical.Block) string {
	for _, b := range result.Content {
		if b.Kind != canonical.KindText {
			c.leaveOut(t, b)
		}
	}
	return jsonx.ToValidText(result.Output())
}

// outputOf returns the value of a result's text, or a list of text and file parts if it has attachments.
func (c *converter) outputOf(t *canonical.Turn, result canonical.Block) json.RawMessage {
	var parts []*part
	for _, b := range result.Content {
		switch b.Kind {
		case canonical.KindText:
			parts = appendPart(parts, textPart(textType, b.Text))
		case canonical.KindMedia:
			parts = appendPart(parts, c.filePart(t, b))
		default:
			c.leaveOut(t, b)
		}
	}
	if !slices.ContainsFunc(parts, func(p *part) bool { return p.Type == fileType }) {
		return valueOf(result.Output())
	}
	list, _ := json.Marshal(parts) // they hold only strings, which cannot fail
	return list
}

// valueOf returns a text that is a JSON object or array as that value, and any other as a string.
func valueOf(text string) json.RawMessage {
	v, err := jsonx.ParseString(text)
	isStructured := err == nil && (v.Kind() == jsonx.Object || v.Kind() == jsonx.Array)
	if isStructured && !hasPrototypeKey(v) {
		return json.RawMessage(jsonx.ToValidJSON(text))
	}
	return json.RawMessage(jsonx.Quote(jsonx.ToValidText(text)))
}

// hasPrototypeKey reports whether v has a key for which the SDK's JSON parser fails the whole stream.
func hasPrototypeKey(v *jsonx.Value) bool {
	for _, member := range v.Members() {
		setsPrototype := member.Name == "constructor" && member.Get("prototype") != nil
		if member.Name == "__proto__" || setsPrototype || hasPrototypeKey(member) {
			return true
		}
	}
	return slices.ContainsFunc(v.Items(), hasPrototypeKey)
}
