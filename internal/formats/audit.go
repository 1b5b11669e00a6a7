package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// An audit checks that a format accounts for an input. Readers keep whatever they do not know, for
// its provider. That is right for a request, and makes nonsense of a history that only looks like one.
type audit struct {
	*wire.Format
	given bool // the format was named
	// isRequest says that the input was sent to a provider.
	isRequest bool
	// isPlain says that its messages are plainly of the format, though an app may have added to them.
	isPlain bool
	// isApps says that unknown fields are an app's, and no provider's.
	isApps bool
}

func newAudit(in Input, f *wire.Format) audit {
	history := historyOf(in.Body, []*wire.Format{f})
	marked := in.Titled || hasAppMarks(in.Body, history)
	hasModel := in.Body.Any(f.Layout.Model...) != nil || f.Layout.ModelInURL && in.Body.Kind() == jsonx.Object

	a := audit{Format: f, given: in.Format != nil}
	a.isRequest = hasModel && (a.given || !marked)
	a.isPlain = a.given || a.isRequest || showsFamily(f.Family, in.Body, history)
	a.isApps = !a.isRequest && (marked || in.Saved || !a.given)
	return a
}

// hasAppMarks reports whether a document has a title or times, as no request does.
func hasAppMarks(body, history *jsonx.Value) bool {
	hasTime := func(v *jsonx.Value) bool { return hasNamed(v, timeWords) }
	return body.Get("title") != nil || hasTime(body) || slices.ContainsFunc(history.Items(), hasTime)
}

// showsFamily gives no weight to the marks of the very first family, as many others are built on it.
func showsFamily(family *wire.Family, body, history *jsonx.Value) bool {
	if family == All[0].Family || history == nil {
		return false
	}
	e := gather(body, history)
	e.addSettings(body)
	return e.shows(family)
}

// isTrusted reports whether the caller has said that this is a request of the format.
func (a audit) isTrusted() bool { return a.given && a.isRequest }

// besideWords name the members in which data sets and logs keep a part of a conversation beside its messages.
var besideWords = []string{"output", "response", "completion", "answer", "chosen", "systemprompt"}

// takeFromBody removes and returns an app's own members of a document.
func (a audit) takeFromBody(body *jsonx.Value) ([]*jsonx.Value, error) {
	if a.isTrusted() {
		return nil, nil
	}
	var unknown []*jsonx.Value
	for _, member := range body.Members() {
		if a.TakesSetting(member.Name) {
			continue
		}
		if hasSubstance(member) && isNamed(member, besideWords) {
			return nil, fmt.Errorf("%.40q holds a part of the conversation, and is no field of %s; move it into %q, or remove it", member.Name, a.Name, a.Layout.History)
		}
		unknown = append(unknown, member)
	}
	return a.take(body, unknown), nil
}

// take removes unknown members from v and returns them, unless they are a provider's.
func (a audit) take(v *jsonx.Value, unknown []*jsonx.Value) []*jsonx.Value {
	if !a.isApps || len(unknown) == 0 {
		return nil
	}
	taken := map[*jsonx.Value]bool{}
	for _, member := range unknown {
		taken[member] = true
	}
	v.DeleteFunc(func(member *jsonx.Value) bool { return taken[member] })
	return unknown
}

// entry is a [wire.Visit].
func (a audit) entry(entry *jsonx.Value, read func() (*canonical.Turn, []canonical.Block)) error {
	if a.isTrusted() {
		read()
		return nil
	}
	unknown := a.unknownMembers(entry)
	if err := a.checkMembers(entry, unknown); err != nil {
		return err
	}
	fields := a.take(entry, unknown)
	turn, blocks := read()
	if turn == nil {
		return nil
	}
	for _, field := range fields {
		keep(&turn.Metadata, field)
	}
	for i := range blocks {
		if err := a.checkBlock(&blocks[i]); err != nil {
			return err
		}
	}
	return nil
}

// unknownMembers returns those that the format's messages do not have. An item that
// is no message may have any member, so there only a time is known to be an app's.
func (a audit) unknownMembers(entry *jsonx.Value) []*jsonx.Value {
	kind := entry.Get("type").Str()
	isItem := a.Family.HasItems && (entry.Get("role") == nil || kind != "" && kind != "message")
	var unknown []*jsonx.Value
	for _, member := range entry.Members() {
		if isItem && isNamed(member, timeWords) || !isItem && !slices.Contains(a.Family.Members, member.Name) {
			unknown = append(unknown, member)
		}
	}
	return unknown
}

func (a audit) checkMembers(msg *jsonx.Value, unknown []*jsonx.Value) error {
	content := msg.Get(a.Family.Members[0])
	isWrapper := content.Kind() == jsonx.Object && content.Get("type") == nil && !a.Read.UntypedBlocks
	if isWrapper && msg.Get("role").Str() != "tool" && slices.ContainsFunc(content.Members(), isListOfContent) {
		return fmt.Errorf("%q is an object that %s does not have, and what it holds would be read as one text", content.Name, a.Name)
	}
	for _, member := range unknown {
		if HoldsToolUse(member) {
			return fmt.Errorf("%.40q holds a call or a result, and is no field of %s", member.Name, a.Name)
		}
		if msg.Get("role") == nil && namesSpeaker(member) {
			return fmt.Errorf(`there is no "role", and %.40q, which says who speaks, is no field of %s`, member.Name, a.Name)
		}
		if content.Empty() && mayBeTheContent(msg, content, member) {
			return fmt.Errorf("there is no %q, and %.40q is no field of %s", a.Family.Members[0], member.Name, a.Name)
		}
	}
	return nil
}

func namesSpeaker(member *jsonx.Value) bool {
	return member.Get("role") != nil || hasSubstance(member) && isNamed(member, speakerWords)
}

func isListOfContent(member *jsonx.Value) bool {
	return member.Kind() == jsonx.Array && isContent(member)
}

// mayBeTheContent is for an unknown member of a message whose content is empty.
func mayBeTheContent(msg, content, member *jsonx.Value) bool {
	if isContent(member) {
		return true
	}
	saysNothing := content == nil && msg.Any("tool_calls", "function_call").Empty()
	isLabel := isNamed(member, timeWords) || strings.HasSuffix(fold(member.Name), "id")
	return saysNothing && hasSubstance(member) && !isLabel
}

// checkBlock fails for a block that was not understood and says something, unless it may be new at its provider.
func (a audit) checkBlock(b *canonical.Block) error {
	if b.Kind != canonical.KindOpaque {
		return nil
	}
	form, err := jsonx.ParseTemplate(b.Wire.Form + b.Wire.Item)
	if err != nil || !HoldsContent(form.Get()) {
		return nil //nolint:nilerr // a block with no form holds nothing
	}
	if a.isPlain && a.mayBeProviders(form.Get()) {
		return nil
	}
	name := b.Name
	if kind := form.Get("type").Str(); kind != "" {
		name = kind
	}
	return fmt.Errorf("the block %.40q is not understood as %s, and its text, call or result would be lost", name, a.Name)
}

// These types are words for what every format has already, so that none is a provider's new one.
// They are spelled as [fold] leaves them. Gateways do take a text's under several names.
var (
	toolTypes = append([]string{"tool", "function", "toolcallresponse"}, toolWords...)
	textTypes = []string{"text", "reasoning", "thinking"}
)

// mayBeProviders reports whether an unknown block is shaped and named as the format's own are.
func (a audit) mayBeProviders(block *jsonx.Value) bool {
	kind := block.Get("type").Str()
	if a.Read.UntypedBlocks { // a member names the kind, and holds the rest
		isScalarContent := func(member *jsonx.Value) bool { return member.Kind() == jsonx.String && isContent(member) }
		return kind == "" && !slices.ContainsFunc(block.Members(), isScalarContent)
	}
	isSnakeCase := kind != "" && kind == strings.ToLower(kind) && !strings.Contains(kind, "-")
	isCommon := slices.Contains(toolTypes, fold(kind)) || !a.isRequest && slices.Contains(textTypes, kind)
	return isSnakeCase && !isCommon
}
