package formats

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// This file says what JSON of an unknown shape holds, by the words that all formats use. They are spelled as [Fold] leaves them.
var (
	contentWords = []string{
		"text", "content", "contents", "parts", "blocks", "message", "value", "body", "prompt", "thinking", "reasoning", "code",
		"result", "output", "outputstr", "response", "input", "arguments", "args",
	}
	// toolWords name calls, results and their parts.
	toolWords = append([]string{
		"toolcall", "tooluse", "toolinvocation", "toolinput", "toolarg", "toolargument",
		"functioncall", "functionarg", "functionargument",
	}, resultWords...)
	resultWords = []string{"toolresult", "toolresponse", "tooloutput", "toolcallresult", "toolcallresponse", "functionresult", "functionresponse"}
	// A call has one of each of these.
	toolNameWords = []string{"name", "tool", "toolname", "apiname", "function"}
	argumentWords = []string{"arguments", "args", "input", "toolinput"}
	speakerWords  = []string{"role", "sender", "speaker", "author", "from"}
	timeWords     = append([]string{"updatedat", "updatetime"}, creationWords...)
	creationWords = []string{"ts", "time", "timestamp", "date", "created", "createdat", "createtime"}
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Fold spells a name in lower case, with no separators.
func Fold(name string) string { return strings.ToLower(separators.Replace(name)) }

// NamesCreation reports whether a field of that name says when its message was made.
func NamesCreation(name string) bool { return slices.Contains(creationWords, Fold(name)) }

func isNamed(member *jsonx.Value, words []string) bool {
	return slices.Contains(words, Fold(member.Name))
}

func hasNamed(v *jsonx.Value, words []string) bool {
	return slices.ContainsFunc(v.Members(), func(member *jsonx.Value) bool { return isNamed(member, words) })
}

// hasSubstance reports whether v is a text, a list or an object, and not an empty one.
func hasSubstance(v *jsonx.Value) bool {
	kind := v.Kind()
	return (kind == jsonx.String || kind == jsonx.Array || kind == jsonx.Object) && !v.Empty()
}

// anywhere reports whether v or any value in it passes a test.
func anywhere(v *jsonx.Value, test func(*jsonx.Value) bool) bool {
	deeper := func(inner *jsonx.Value) bool { return anywhere(inner, test) }
	return test(v) || slices.ContainsFunc(v.Members(), deeper) || slices.ContainsFunc(v.Items(), deeper)
}

// HoldsContent reports whether an object has text, a call or a result among its members, at any depth.
func HoldsContent(v *jsonx.Value) bool {
	return anywhere(v, func(inner *jsonx.Value) bool {
		return isCall(inner) || inner != v && isContent(inner)
	})
}

func isContent(member *jsonx.Value) bool {
	return hasSubstance(member) && isNamed(member, contentWords)
}

func isCall(v *jsonx.Value) bool { return hasNamed(v, argumentWords) && hasNamed(v, toolNameWords) }

// holdsToolUse reports whether a member is a call or a result, or has one in it. Counts of them are neither.
func holdsToolUse(member *jsonx.Value) bool {
	isText := func(v *jsonx.Value) bool { return v.Kind() == jsonx.String && !v.Empty() }
	return anywhere(member, func(inner *jsonx.Value) bool {
		if isCall(inner) {
			return true
		}
		if !hasSubstance(inner) || !endsInAny(inner.Name, toolWords) {
			return false
		}
		return inner == member && inner.Kind() != jsonx.String || anywhere(inner, isText)
	})
}

func namesResult(name string) bool { return endsInAny(name, resultWords) }

// endsInAny finds "toolcall" in "toolCalls" and "tool_call_id", and not in "tool_call_status".
func endsInAny(name string, words []string) bool {
	folded := Fold(name)
	for _, ending := range []string{"json", "id", "s"} {
		folded = strings.TrimSuffix(folded, ending)
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(folded, word) })
}
