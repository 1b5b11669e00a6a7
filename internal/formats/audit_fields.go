package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// This file audits the members of a document or a message that its format does not have.

// besideWords name the members in which data sets and logs keep a part of a conversation beside its messages.
var besideWords = []string{"output", "response", "completion", "answer", "reply", "chosen", "systemprompt", "instructions"}

// CheckBeside fails if one of the fields, which are about to become metadata, is a part of the conversation.
func CheckBeside(fields []*jsonx.Value) error {
	for _, field := range fields {
		if hasSubstance(field) && isNamed(field, besideWords) {
			return fmt.Errorf("%.40q holds a part of the conversation, which would not be read; make it a message, or remove it", field.Name)
		}
	}
	return nil
}

// CheckFields fails if a message would be misread without the fields, which are about to become its metadata.
func CheckFields(msg *jsonx.Value, fields []*jsonx.Value) error {
	if len(fields) == 0 {
		return nil
	}
	role := strings.ToLower(msg.Get("role").Str())
	hasOwnToolUse := slices.ContainsFunc(msg.Members(), func(m *jsonx.Value) bool { return holdsToolUse(m) && !slices.Contains(fields, m) })
	isEmpty := role != "" && !hasOwnToolUse && msg.Get("content").Empty() && msg.Get("parts").Empty()
	for _, field := range fields {
		// Beside a call or a result that is read, another is a copy of it. But no call's copy has its result.
		isCopy := hasOwnToolUse && (role == "tool" || !namesResult(field.Name))
		if holdsToolUse(field) && !isCopy {
			return fmt.Errorf(`%.40q holds a call or a result, in a shape that is not understood; give calls as "tool_calls", and a result as a message of the role "tool"`, field.Name)
		}
		if isEmpty && field.Name != "error" && HoldsContent(field) {
			return fmt.Errorf("the message is empty, and %.40q, which holds text, is not understood", field.Name)
		}
		if !hasOwnToolUse && saysOtherKind(field) {
			return fmt.Errorf("%.40q says that the message is %.40q, and it would be read as plain text", field.Name, field.Str())
		}
	}
	if role == "assistant" || role == "tool" {
		return nil // an answer's "response" is a copy of it
	}
	return CheckBeside(fields)
}

// saysOtherKind reports whether a field marks its message as reasoning or as a call.
func saysOtherKind(field *jsonx.Value) bool {
	if field.Name == "recipient" {
		return strings.HasPrefix(field.Str(), "functions.")
	}
	if !isNamed(field, []string{"type", "kind", "messagetype", "contenttype", "channel"}) {
		return false
	}
	kind := strings.TrimSuffix(Fold(field.Str()), "message")
	return slices.Contains([]string{"thinking", "thought", "reasoning", "analysis", "toolcall", "tooluse", "functioncall"}, kind)
}

// unknownMembers returns those that the format's messages do not have. An item of an
// unknown type may have any member, so there only a time is known to be an app's.
func (a audit) unknownMembers(entry *jsonx.Value) []*jsonx.Value {
	if a.isItem(entry) {
		return membersWhere(entry, func(member *jsonx.Value) bool { return isNamed(member, timeWords) })
	}
	return membersWhere(entry, func(member *jsonx.Value) bool { return !slices.Contains(a.Family.Members, member.Name) })
}

func (a audit) isItem(entry *jsonx.Value) bool {
	kind := entry.Get("type").Str()
	return a.Family.HasItems && (entry.Get("role") == nil || kind != "" && kind != "message")
}

func membersWhere(v *jsonx.Value, test func(*jsonx.Value) bool) []*jsonx.Value {
	var members []*jsonx.Value
	for _, member := range v.Members() {
		if test(member) {
			members = append(members, member)
		}
	}
	return members
}

// checkMessage fails if what a message says is in one of its unknown members.
func (a audit) checkMessage(msg *jsonx.Value, unknown []*jsonx.Value) error {
	key := a.Family.Members[0]
	content := msg.Get(key)
	isWrapper := content.Kind() == jsonx.Object && content.Get("type") == nil && !a.Read.UntypedBlocks
	if isWrapper && msg.Get("role").Str() != "tool" && slices.ContainsFunc(content.Members(), isWrappedContent) {
		return fmt.Errorf("%q is an object that %s does not have, and what it holds would be read as one text", key, a.Name)
	}
	for _, member := range unknown {
		if msg.Get("role") == nil && namesSpeaker(member) {
			return fmt.Errorf(`there is no "role", and %.40q, which says who speaks, is no field of %s`, member.Name, a.Name)
		}
		if content.Empty() && mayBeTheContent(msg, content, member) {
			return fmt.Errorf("there is no %q, and %.40q is no field of %s", key, member.Name, a.Name)
		}
	}
	return CheckFields(msg, unknown)
}

func namesSpeaker(member *jsonx.Value) bool {
	return member.Get("role") != nil || hasSubstance(member) && isNamed(member, speakerWords)
}

// isWrappedContent tells a wrapper around a message's content from a structured answer.
func isWrappedContent(member *jsonx.Value) bool {
	return isContent(member) && (member.Kind() == jsonx.Array || member.Name == "text" || member.Name == "content")
}

// mayBeTheContent is for an unknown member of a message whose content is empty or absent.
func mayBeTheContent(msg, content, member *jsonx.Value) bool {
	if isContent(member) {
		return true
	}
	hasCalls := !msg.Any("tool_calls", "function_call").Empty()
	if content != nil || hasCalls {
		return false
	}
	// The message says nothing at all, so its content may be under any name.
	isLabel := isNamed(member, timeWords) || strings.HasSuffix(Fold(member.Name), "id") || member.Name == "error"
	return hasSubstance(member) && !isLabel && !holdsToolUse(member)
}
