package migrations

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lookalike"
	"github.com/histstore/histstore/internal/textfile"
)

// holdsLines reports whether v is a list of conversations, of rows or of a log's
// lines, and not the messages of one conversation.
func (in *input) holdsLines(v textfile.Value) bool {
	if v.Text[0] != '[' {
		return false
	}
	first := true
	for element, err := range v.Elements() {
		if err != nil {
			return false
		}
		parsed, _ := element.Parse() // a fault is reported when the list is read
		if in.isLabelledRow(parsed) || first && isLine(parsed) {
			return true
		}
		if first && !mentionsLabel(v.Text) {
			return false // no later element can be a labelled row, so none need be parsed
		}
		first = false
	}
	return false
}

// beginsLines reports whether the first element of a list is enough to show that it holds lines.
func (in *input) beginsLines(first textfile.Value) bool {
	parsed, _ := first.Parse() // a fault is reported when the list is read
	return in.isLabelledRow(parsed) || isLine(parsed)
}

// isLabelledRow reports whether v is a row that names its conversation or its owner, or has columns that the caller has named.
func (in *input) isLabelledRow(v *jsonx.Value) bool {
	if in.namesColumns() {
		return in.isTableRow(v)
	}
	labelled := conversationOf(v) != "" || column(v, ownerColumns...) != nil
	// Only the newer messages of a pydantic-ai history name their conversation.
	return labelled && isRow(v) && !lookalike.IsPydanticAI(v)
}

// wrapsTable reports whether the messages of a document are the rows of several conversations.
func (in *input) wrapsTable(doc *jsonx.Value) bool {
	if sourceOfDocument(doc) != nil || doc.Get("model") != nil {
		return false
	}
	first := ""
	for _, row := range doc.Get("messages").Items() {
		if !in.isLabelledRow(row) {
			continue
		}
		label := cmp.Or(conversationOf(row), column(row, ownerColumns...).Literal())
		first = cmp.Or(first, label)
		isNamedChat := conversationOf(row) == "" && !isAnonymous(doc) // it may be a group's
		if in.namesColumns() || label != first && !isNamedChat {
			return true
		}
	}
	return false
}

// isLine reports whether v is a line of a tool's log, or a whole conversation.
func isLine(v *jsonx.Value) bool {
	if v.Kind() != jsonx.Object {
		return false
	}
	return isDocument(v) || sourceOfLine(v) != nil
}

// labelSpellings are how the names of the usual label columns end. Those in camel
// case lack their first letter, which may be of either case.
var labelSpellings = []string{
	`conversation_id"`, `session_id"`, `thread_id"`, `chat_id"`,
	`onversationId"`, `essionId"`, `hreadId"`, `hatId"`,
	`"owner"`, `"user_id"`, `"userId"`,
}

func mentionsLabel(text string) bool {
	return slices.ContainsFunc(labelSpellings, func(s string) bool { return strings.Contains(text, s) })
}
