package aisdk

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// The types of parts. A call's is toolPrefix and the name of its tool.
const (
	textType      = "text"
	reasoningType = "reasoning"
	fileType      = "file"
	toolPrefix    = "tool-"
)

// The states of text and reasoning.
const (
	stateStreaming = "streaming"
	stateDone      = "done"
)

// A part is a UIMessagePart.
type part struct {
	Type  string  `json:"type"`
	ID    string  `json:"id,omitzero"` // of reasoning
	Text  *string `json:"text,omitzero"`
	State string  `json:"state,omitzero"`
	file
	call
}

func (p *part) text() string { return *cmp.Or(p.Text, new("")) }

// A converter turns the turns of a branch into parts, in order.
type converter struct {
	Options
	builtins pairing.Builtins
	open     map[string]*part // the calls with no result, by id
}

func newConverter(opts Options) converter {
	return converter{Options: opts, open: map[string]*part{}}
}

// isStep reports whether t is shown as a step of an assistant's message.
func isStep(t *canonical.Turn) bool { return t.Role == canonical.RoleAssistant && !t.Summary }

// isUserMessage reports whether t is shown as a user's message. Some formats put results in user turns.
func isUserMessage(t *canonical.Turn) bool {
	if t.Role != canonical.RoleUser || t.Summary {
		return false
	}
	return len(t.Blocks) == 0 || slices.ContainsFunc(t.Blocks, isContent)
}

// isContent reports whether b is something that a person could have written or attached.
func isContent(b canonical.Block) bool {
	return b.Kind == canonical.KindText && b.Text != "" || b.Kind == canonical.KindMedia
}

// convert returns the parts of a turn, and the calls that it answers, which now hold their results.
func (c *converter) convert(t *canonical.Turn) (parts, answered []*part) {
	switch {
	case t.Summary:
		c.report(provider.ChangeWindow, t, "a summary is left out, and the turns that it stands for are shown")
		return nil, nil
	case t.Role == canonical.RoleSystem:
		c.report(provider.ChangeSetting, t, "a system message is left out")
		return nil, nil
	}
	isShown := isStep(t) || isUserMessage(t)
	for _, b := range c.builtins.Blocks(t) {
		switch {
		case b.Kind == canonical.KindResult:
			answered = appendPart(answered, c.answer(t, b))
		case isShown:
			parts = appendPart(parts, c.partOf(t, b))
		case b.Kind != canonical.KindText || b.Text != "":
			c.leaveOut(t, b)
		}
	}
	if isStep(t) {
		markStep(t, parts)
	}
	return parts, answered
}

func appendPart(parts []*part, p *part) []*part {
	if p == nil {
		return parts
	}
	return append(parts, p)
}

// partOf returns nil for a block that has nothing to show.
func (c *converter) partOf(t *canonical.Turn, b canonical.Block) *part {
	if b.Signature != "" {
		c.report(provider.ChangeReasoning, t, "a signature, or encrypted reasoning, is left out")
	}
	switch {
	case b.Kind == canonical.KindText:
		return textPart(textType, b.Text)
	case b.Kind == canonical.KindMedia:
		return c.filePart(t, b)
	case b.Kind == canonical.KindReasoning && c.HideReasoning:
		return nil
	case b.Kind == canonical.KindReasoning && isStep(t):
		return textPart(reasoningType, b.Text)
	case b.Kind == canonical.KindCall && isStep(t):
		return c.callPart(t, b)
	case b.Kind == canonical.KindOpaque && b.Name == citedText:
		c.report(provider.ChangeForeignData, t, "the citations of a text are left out")
		return textPart(textType, textOfCited(b))
	}
	c.leaveOut(t, b)
	return nil
}

func textPart(partType, text string) *part {
	if text == "" {
		return nil
	}
	return &part{Type: partType, Text: new(jsonx.ToValidText(text))}
}

// citedText names Bedrock's text with citations. It is stored as an opaque block, but is the answer itself.
const citedText = "citationsContent"

func textOfCited(b canonical.Block) string {
	form, _ := jsonx.ParseTemplate(b.Wire.Form) // a nil template has no text
	var text strings.Builder
	for _, piece := range form.Get(citedText, "content").Items() {
		text.WriteString(piece.Get("text").Str())
	}
	return text.String()
}

// markStep gives the parts of an answer the states and ids that the SDK gives those of a stream.
// A text that was cut off stays in the state "streaming", as it does when useChat is stopped.
func markStep(t *canonical.Turn, parts []*part) {
	for i, p := range parts {
		if p.Text == nil {
			continue
		}
		p.State = stateDone
		if t.Partial && i == len(parts)-1 {
			p.State = stateStreaming
		}
		if p.Type == reasoningType {
			p.ID = partID(t.Key, i)
		}
	}
}

// partID names a text or reasoning by its turn's key, and its place among that turn's parts.
func partID(key string, place int) string { return key + "-" + strconv.Itoa(place) }

func (c *converter) leaveOut(t *canonical.Turn, b canonical.Block) {
	if !stored.IsCachePoint(b.Kind, b.Name) {
		c.report(provider.ChangeForeignData, t, "a %q block is left out", cmp.Or(b.Name, string(b.Kind)))
	}
}

func (c *converter) report(kind provider.ChangeKind, t *canonical.Turn, format string, args ...any) {
	if c.Report != nil {
		c.Report(provider.Change{Kind: kind, Seq: t.Seq, Detail: fmt.Sprintf(format, args...)})
	}
}
