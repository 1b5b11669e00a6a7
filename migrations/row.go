package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lookalike"
)

// messageColumns are the columns of a flat row that make its message.
var messageColumns = []string{
	"role", "content", "parts", "name", "tool_calls", "tool_call_id", "tool_name", "function_call",
	"reasoning", "reasoning_content", "reasoning_details", "thinking", "refusal", "images",
}

// jsonColumns are those of them that a database may have dumped as JSON in a string.
var jsonColumns = []string{"tool_calls", "function_call", "parts", "reasoning_details", "images"}

// isRow reports whether v is a message, or has one in a column.
func isRow(v *jsonx.Value) bool {
	if isMessage(v) || isAgentsRow(v) {
		return true
	}
	msg := column(v, "message")
	return msg != nil && (conversationOf(v) != "" || isMessage(embeddedJSON(msg)))
}

// A rowReader takes the rows of one conversation apart.
type rowReader struct {
	*input
	conversation *canonical.Conversation // it gets the labels
	usedKeys     map[string]bool
	traits       *tableTraits
	// inTable says that a row's other fields are the table's. Those of a bare message are a provider's.
	inTable bool
}

func (r *rowReader) message(row *jsonx.Value, line int) (message, error) {
	if !isRow(row) && column(row, "message") == nil {
		return message{}, errors.New(`this is no message: it has neither a "role" nor a "message"`)
	}
	m := message{Value: row, line: line, metadata: takeSetAside(row)}
	if err := r.takeLabels(row); err != nil {
		return m, err
	}
	var err error
	m.time, err = r.traits.dates.parse(takeColumn(row, timeColumns...))
	if err != nil {
		return m, err
	}
	m.key = takeColumn(row, "key").Str()
	m.model = takeColumn(row, "model").Str()
	if !lookalike.IsPydanticAI(row) { // its reader knows its spelling
		r.takeUsage(&m)
	}
	isFlatText := r.traits.isCSV && row.Get("type").Str() == "message" // its cells are yet to be parsed
	if hasOwnID(row) && !isFlatText {
		return m, nil
	}
	if id := column(row, "messageid", "id").Str(); m.key == "" && legalKey(id) && !r.usedKeys[id] {
		m.key = takeColumn(row, "messageid", "id").Str()
	}
	r.usedKeys[m.key] = true
	if !r.inTable && row.Get("role") != nil && row.Any("content", "parts") != nil {
		return m, nil
	}
	m.Value, err = takeMessage(row)
	if err != nil {
		return m, err
	}
	var fields []*jsonx.Value
	for _, other := range row.Members() {
		setMetadata(&m.metadata, other.Name, other.Literal())
		field := *embeddedJSON(other)
		field.Name = other.Name
		fields = append(fields, &field)
	}
	if sourceOfMessages(m.Value) != nil {
		return m, nil // the other columns repeat what its reader finds in it
	}
	return m, formats.CheckFields(m.Value, fields)
}

func (r *rowReader) takeLabels(row *jsonx.Value) error {
	c := r.conversation
	takeColumn(row, conversationColumns...)
	c.Title = cmp.Or(takeColumn(row, "title").Str(), c.Title)
	return takeOwner(&c.Labels, row)
}

// hasOwnID reports whether a row is a message of a format in which the id, and all
// other fields, belong to the message.
func hasOwnID(row *jsonx.Value) bool {
	isTypedMessage := row.Get("type").Str() == "message" && row.Get("role") != nil
	return isTypedMessage || sourceOfMessages(row) != nil || formats.IsItem(row)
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
	if isAgentsRow(row) {
		return takeAgentsItem(row)
	}
	if column(row, "role", "parts") != nil && !repeatsRole(row) {
		return takeFlatMessage(row)
	}
	msg := column(row, "message")
	if msg == nil {
		return nil, errors.New("the row has no role, and no message")
	}
	row.Delete(msg.Name)
	msg = embeddedJSON(msg)
	if !isMessage(msg) {
		cause := fmt.Errorf("the message is %s with no role; if another column has the role, name it", msg.Kind())
		return nil, askForColumn(cause, "role=NAME")
	}
	return msg, nil
}

// repeatsRole reports whether a row has a whole message, and beside it a copy of its role.
func repeatsRole(row *jsonx.Value) bool {
	role := keyword(column(row, "role"))
	if role == "" || column(row, "content", "parts") != nil {
		return false
	}
	return keyword(embeddedJSON(column(row, "message")).Get("role")) == role
}

// takeFlatMessage removes a message that has a column for each field.
func takeFlatMessage(row *jsonx.Value) (*jsonx.Value, error) {
	msg := newObject()
	for _, name := range messageColumns {
		v := column(row, name)
		if name == "content" {
			v = column(row, contentColumns...)
		}
		if v == nil {
			continue
		}
		row.Delete(v.Name)
		if slices.Contains(jsonColumns, name) {
			v = embeddedJSON(v)
		}
		if name == "content" {
			v = embeddedBlocks(v, keyword(msg.Get("role")))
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

// blockMarks are types of block, each with a member that it must have.
var blockMarks = map[string]string{
	"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal",
	"image": "source", "document": "source", "image_url": "image_url", "input_image": "image_url",
	"input_audio": "input_audio", "file": "file",
	"thinking": "thinking", "redacted_thinking": "data", "reasoning": "text",
	"tool_use": "input", "server_tool_use": "input", "tool_result": "tool_use_id",
	"tool-call": "toolCallId", "tool-result": "toolCallId",
}

// embeddedBlocks parses content that is plainly a list of blocks in a string. Other JSON is what was said.
func embeddedBlocks(content *jsonx.Value, role string) *jsonx.Value {
	if strings.IndexAny(content.Str(), "[{") != 0 {
		return content
	}
	parsed := embeddedJSON(content)
	list := cmp.Or(parsed.Get("parts"), parsed) // such a wrapper is no text, and is refused
	marked := false
	for _, block := range list.Items() {
		kind := block.Get("type").Str()
		if kind == "" {
			return content
		}
		// Many tools answer with such a list, which then goes to the model as text.
		isToolOutput := role == "tool" && block.Any("tool_use_id", "toolCallId") == nil
		if mark, known := blockMarks[kind]; known && !isToolOutput && block.Get(mark) != nil {
			marked = true
		}
	}
	if !marked {
		return content
	}
	return parsed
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
			cause := fmt.Errorf(`the row has a role and no "content"; if %.40q holds it, name that column`, v.Name)
			return askForColumn(cause, columnPair("content", v.Name))
		}
	}
	return nil
}
