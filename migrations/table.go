package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/textfile"
)

// Columns are named in lower case with no separators, and matched however they are spelled.
var (
	conversationColumns = []string{"conversationid", "sessionid", "threadid", "chatid", "convid", "conversation", "session"}
	ownerColumns        = []string{"owner", "ownerid", "userid"}
	timeColumns         = []string{"time", "timestamp", "createdat", "ts"}
)

// messageColumns are the columns of a flat row that make its message.
var messageColumns = []string{
	"role", "content", "parts", "name", "tool_calls", "tool_call_id", "tool_name", "function_call",
	"reasoning", "reasoning_content", "reasoning_details", "thinking", "refusal", "images",
}

func column(row *jsonx.Value, names ...string) *jsonx.Value {
	for _, name := range names {
		for _, member := range row.Members() {
			if spells(member.Name, name) && !member.Missing() {
				return member
			}
		}
	}
	return nil
}

func spells(given, name string) bool {
	for _, c := range []byte(given) {
		name = strings.TrimPrefix(name, "_")
		switch {
		case c == '_' || c == '-' || c == ' ':
		case name != "" && c|0x20 == name[0]:
			name = name[1:]
		default:
			return false
		}
	}
	return name == ""
}

// takeColumn removes and returns a column that holds a string or a number.
func takeColumn(row *jsonx.Value, names ...string) *jsonx.Value {
	v := column(row, names...)
	if v.Kind() != jsonx.String && v.Kind() != jsonx.Number {
		return nil
	}
	row.Delete(v.Name)
	return v
}

func isRow(v *jsonx.Value) bool {
	return isMessage(v) || column(v, "message") != nil && (groupOf(v) != "" || isMessage(column(v, "message")))
}

// groupOf returns the id of a row's conversation, or "".
func groupOf(row *jsonx.Value) string { return column(row, conversationColumns...).Literal() }

// rows reads a file with a message on each line.
type rows struct {
	*input
	groups *grouping
}

func (r rows) add(v textfile.Value) error {
	row, err := v.Parse()
	if err != nil {
		return r.damaged(v, err)
	}
	return r.groups.add(groupOf(row), v)
}

var conversationInText = regexp.MustCompile(`^\{(?:[^{\[]*,)?\s*"(?:conversation|session|thread|chat)(?:_id|Id)"\s*:\s*("(?:[^"\\]|\\.)*"|\d+)\s*[,}]`)

// damaged fails the row's conversation or, if that cannot be told, the file.
func (r rows) damaged(v textfile.Value, cause error) error {
	if match := conversationInText.FindStringSubmatch(v.Text); match != nil {
		if id, err := jsonx.ParseString(match[1]); err == nil {
			r.groups.spoil(id.Str(), cause)
			return nil
		}
	}
	return cause
}

func (r rows) finish() error {
	r.emitGroups(r.groups)
	return nil
}

func (g *grouping) addRow(n int, row Row) error {
	if row.ConversationID == "" {
		return errNoConversationID
	}
	if _, err := jsonx.Parse(row.Message); err != nil {
		g.spoil(row.ConversationID, at(n, fmt.Errorf("its message: %w", err)))
		return nil
	}
	v := with(nil, "message", jsonx.Raw(string(row.Message)))
	for name, text := range map[string]string{"owner": row.Owner, "title": row.Title, "key": row.Key} {
		v.Set(name, jsonx.Raw(string(jsonx.QuoteExact(text))))
	}
	if !row.Time.IsZero() {
		v.Set("time", jsonx.Text(row.Time.Format(time.RFC3339Nano)))
	}
	return g.add(row.ConversationID, textfile.Value{Text: v.JSON(), Line: n})
}

var errNoConversationID = errors.New("the row has no conversation id")

func (in *input) emitGroups(groups *grouping) {
	for _, g := range groups.order {
		if in.stopped {
			return
		}
		c, err := in.group(groups, g)
		switch {
		case err != nil && g.id != "":
			p := in.problem(g.line, err)
			in.fail(p.Line, fmt.Errorf("conversation %.80q: %w", g.id, p.Err))
		case err != nil:
			in.fail(g.line, err)
		case len(c.Turns) > 0:
			in.yield(c)
		}
	}
}

func (in *input) group(groups *grouping, g *group) (found, error) {
	if g.id == "" && (len(groups.order) > 1 || in.from == table) {
		return found{}, errNoConversationID
	}
	values, err := groups.load(g)
	if err != nil {
		return found{}, err
	}
	c := found{Conversation: canonical.Conversation{ID: g.id}, line: g.line}
	messages := make([]message, len(values))
	ids := map[string]bool{}
	for i, v := range values {
		row, err := v.Parse()
		if err == nil {
			messages[i], err = readRow(&c.Conversation, row, ids)
		}
		if err != nil {
			return c, at(v.Line, err)
		}
		messages[i].line, c.size = v.Line, c.size+len(v.Text)
	}
	in.checkOrder(messages)
	c.Turns, err = in.turnsIn(messages)
	return c, err
}

// checkOrder notices a table that was not dumped oldest first.
func (in *input) checkOrder(messages []message) {
	for i := 1; i < len(messages); i++ {
		if m := messages[i]; !m.time.IsZero() && m.time.Before(messages[i-1].time) {
			in.warn(m.line, errors.New("the row is older than the one before it in its conversation; the order of the rows is kept"))
			return
		}
	}
}

// readRow takes a row apart. ids holds the keys that the conversation has so far.
func readRow(c *canonical.Conversation, row *jsonx.Value, ids map[string]bool) (message, error) {
	var m message
	if !isRow(row) && column(row, "message") == nil {
		return m, errors.New(`this is no message: it has neither a "role" nor a "message"`)
	}
	takeColumn(row, conversationColumns...)
	if err := takeOwner(&c.Labels, row); err != nil {
		return m, err
	}
	c.Title = cmp.Or(takeColumn(row, "title").Str(), c.Title)
	var err error
	if m.time, err = parseTime(takeColumn(row, timeColumns...)); err != nil {
		return m, err
	}
	m.key, m.model = takeColumn(row, "key").Str(), takeColumn(row, "model").Str()
	if usage := column(row, "usage"); usage.Kind() == jsonx.Object {
		m.usage = canonical.Usage{Input: usage.Any("prompt_tokens", "input_tokens").Int(), Output: usage.Any("completion_tokens", "output_tokens").Int()}
		row.Delete(usage.Name)
	}
	// In these an id, like all else, belongs to the message.
	if m.Value = row; sourceOf(row) != "" || isResponsesItem(row) || row.Get("type").Str() == "message" && row.Get("role") != nil {
		return m, nil
	}
	if id := column(row, "messageid", "id").Str(); m.key == "" && legalKey(id) && !ids[id] {
		m.key = takeColumn(row, "messageid", "id").Str()
	}
	ids[m.key] = true
	if c.ID == "" && row.Get("role") != nil && row.Any("content", "parts") != nil {
		return m, nil // a message on a line of its own is no table's row: its other fields are a provider's
	}
	if m.Value, err = takeMessage(row); err != nil {
		return m, err
	}
	for _, rest := range row.Members() {
		note(&m.metadata, rest.Name, rest.Literal())
	}
	return m, nil
}

func takeOwner(labels *canonical.Labels, row *jsonx.Value) error {
	owner := takeColumn(row, ownerColumns...)
	if owner.Str() == "" || owner.Str() == labels.Owner {
		return nil
	}
	if role := word(column(row, "role")); spells(owner.Name, "userid") && role != "" && role != "user" && role != "human" {
		return nil // the speaker's, such as a bot's
	}
	if labels.Owner != "" {
		return fmt.Errorf("its rows have two owners, %.80q and %.80q; give each owner's conversation an id of its own", labels.Owner, owner.Str())
	}
	labels.Owner = owner.Str()
	return nil
}

// takeMessage removes a row's message, which is one column or several.
func takeMessage(row *jsonx.Value) (*jsonx.Value, error) {
	if column(row, "role", "parts") == nil {
		whole := column(row, "message")
		row.Delete(whole.Name)
		if whole = embedded(whole); !isMessage(whole) {
			return nil, fmt.Errorf("the message is %s with no role", whole.Kind())
		}
		return whole, nil
	}
	msg := with(nil, "", nil)
	for _, name := range messageColumns {
		v := column(row, name)
		if name == "content" && v == nil {
			v = column(row, "message", "text", "body")
		}
		if v == nil {
			continue
		}
		if row.Delete(v.Name); slices.Contains([]string{"tool_calls", "function_call", "parts"}, name) {
			v = embedded(v)
		}
		if name == "content" || !v.Empty() { // tables have "" for null
			msg.Set(name, v)
		}
	}
	if len(msg.Members()) == 1 && !slices.ContainsFunc(row.Members(), func(v *jsonx.Value) bool { return spells(v.Name, "content") }) {
		if i := slices.IndexFunc(row.Members(), func(v *jsonx.Value) bool { return v.Kind() >= jsonx.String && !v.Empty() }); i >= 0 {
			return nil, fmt.Errorf(`the row has a role and no "content"; if %.40q holds it, rename that column`, row.Members()[i].Name)
		}
	}
	return msg, nil
}

// embedded parses JSON that a database has dumped as a string.
func embedded(v *jsonx.Value) *jsonx.Value {
	if v.Kind() == jsonx.String {
		if inner, err := jsonx.ParseString(v.Str()); err == nil {
			return inner
		}
	}
	return v
}
