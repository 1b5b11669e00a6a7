package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// messageColumns are the columns of a flat row that make its message.
var messageColumns = []string{
	"role", "content", "parts", "name", "tool_calls", "tool_call_id", "tool_name", "function_call",
	"reasoning", "reasoning_content", "reasoning_details", "thinking", "refusal", "images",
}

// jsonColumns are those of them that a database may have dumped as JSON in a string.
var jsonColumns = []string{"tool_calls", "function_call", "parts"}

// isRow reports whether v is a message, or has one in a column.
func isRow(v *jsonx.Value) bool {
	if isMessage(v) {
		return true
	}
	msg := column(v, "message")
	return msg != nil && (conversationOf(v) != "" || isMessage(msg))
}

// readRow takes a row apart, and gives c its labels. usedKeys holds the keys that
// the conversation has so far.
func readRow(c *canonical.Conversation, row *jsonx.Value, usedKeys map[string]bool) (message, error) {
	if !isRow(row) && column(row, "message") == nil {
		return message{}, errors.New(`this is no message: it has neither a "role" nor a "message"`)
	}
	takeColumn(row, conversationColumns...)
	if err := takeOwner(&c.Labels, row); err != nil {
		return message{}, err
	}
	c.Title = cmp.Or(takeColumn(row, "title").Str(), c.Title)
	when, err := parseTime(takeColumn(row, timeColumns...))
	if err != nil {
		return message{}, err
	}
	m := message{Value: row, time: when}
	m.key = takeColumn(row, "key").Str()
	m.model = takeColumn(row, "model").Str()
	m.usage = takeUsage(row)
	if hasOwnID(row) {
		return m, nil
	}
	if id := column(row, "messageid", "id").Str(); m.key == "" && legalKey(id) && !usedKeys[id] {
		m.key = takeColumn(row, "messageid", "id").Str()
	}
	usedKeys[m.key] = true
	// A message that names no conversation is no table's row. Its other fields are a provider's.
	if c.ID == "" && row.Get("role") != nil && row.Any("content", "parts") != nil {
		return m, nil
	}
	m.Value, err = takeMessage(row)
	if err != nil {
		return message{}, err
	}
	for _, other := range row.Members() {
		setMetadata(&m.metadata, other.Name, other.Literal())
	}
	return m, nil
}

// hasOwnID reports whether a row is a message of a format in which the id, and all
// other fields, belong to the message.
func hasOwnID(row *jsonx.Value) bool {
	isTypedMessage := row.Get("type").Str() == "message" && row.Get("role") != nil
	return isTypedMessage || sourceOfMessages(row) != nil || formats.IsItem(row)
}

func takeUsage(row *jsonx.Value) canonical.Usage {
	usage := column(row, "usage")
	if usage.Kind() != jsonx.Object {
		return canonical.Usage{}
	}
	row.Delete(usage.Name)
	return canonical.Usage{
		Input:  usage.Any("prompt_tokens", "input_tokens").Int(),
		Output: usage.Any("completion_tokens", "output_tokens").Int(),
	}
}

func takeOwner(labels *canonical.Labels, row *jsonx.Value) error {
	owner := takeColumn(row, ownerColumns...)
	if owner.Str() == "" || owner.Str() == labels.Owner {
		return nil
	}
	role := keyword(column(row, "role"))
	notByUser := role != "" && role != "user" && role != "human"
	if notByUser && spells(owner.Name, "userid") {
		return nil // it is the id of the speaker, such as a bot
	}
	if labels.Owner != "" {
		return fmt.Errorf("its rows have two owners, %.80q and %.80q; give each owner's conversation an id of its own", labels.Owner, owner.Str())
	}
	labels.Owner = owner.Str()
	return nil
}

// takeMessage removes a row's message, which is one column or several.
func takeMessage(row *jsonx.Value) (*jsonx.Value, error) {
	if column(row, "role", "parts") != nil {
		return takeFlatMessage(row)
	}
	msg := column(row, "message")
	row.Delete(msg.Name)
	msg = embeddedJSON(msg)
	if !isMessage(msg) {
		return nil, fmt.Errorf("the message is %s with no role", msg.Kind())
	}
	return msg, nil
}

// takeFlatMessage removes a message that has a column for each field.
func takeFlatMessage(row *jsonx.Value) (*jsonx.Value, error) {
	msg := newObject()
	for _, name := range messageColumns {
		v := column(row, name)
		if name == "content" && v == nil {
			v = column(row, "message", "text", "body")
		}
		if v == nil {
			continue
		}
		row.Delete(v.Name)
		if slices.Contains(jsonColumns, name) {
			v = embeddedJSON(v)
		}
		if name == "content" || !v.Empty() { // tables have "" for null
			msg.Set(name, v)
		}
	}
	if len(msg.Members()) == 1 {
		return msg, checkNoContent(row)
	}
	return msg, nil
}

// checkNoContent is for what is left of a row whose message has only a role. It fails
// if the content may be in a column of an unknown name.
func checkNoContent(row *jsonx.Value) error {
	hasNullContent := slices.ContainsFunc(row.Members(), func(v *jsonx.Value) bool { return spells(v.Name, "content") })
	if hasNullContent {
		return nil
	}
	for _, v := range row.Members() {
		if v.Kind() >= jsonx.String && !v.Empty() {
			return fmt.Errorf(`the row has a role and no "content"; if %.40q holds it, rename that column`, v.Name)
		}
	}
	return nil
}
