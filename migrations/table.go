package migrations

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/textfile"
)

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
	return r.groups.add(conversationOf(row), v)
}

// conversationInText finds the conversation id in a row that is not valid JSON. A parser
// would stop at the fault, and the id may come after it.
var conversationInText = regexp.MustCompile(`^\{(?:[^{\[]*,)?\s*"(?:conversation|session|thread|chat)(?:_id|Id)"\s*:\s*("(?:[^"\\]|\\.)*"|\d+)\s*[,}]`)

// damaged fails the row's conversation or, if that cannot be told, the file.
func (r rows) damaged(v textfile.Value, cause error) error {
	match := conversationInText.FindStringSubmatch(v.Text)
	if match == nil {
		return cause
	}
	id, err := jsonx.ParseString(match[1])
	if err != nil {
		return cause
	}
	r.groups.fail(id.Str(), cause)
	return nil
}

func (r rows) finish() error {
	r.emitGroups(r.groups)
	return nil
}

// addRow adds the nth row of [MigrateRows], as the line that a file would have for it.
func (g *grouping) addRow(n int, row Row) error {
	if row.ConversationID == "" {
		return errNoConversationID
	}
	if _, err := jsonx.Parse(row.Message); err != nil {
		g.fail(row.ConversationID, at(n, fmt.Errorf("its message: %w", err)))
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

// emitGroups yields the conversation of each group, or its failure.
func (in *input) emitGroups(groups *grouping) {
	for _, g := range groups.order {
		if in.stopped {
			return
		}
		c, err := in.readGroup(groups, g)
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

func (in *input) readGroup(groups *grouping, g *group) (found, error) {
	if g.id == "" && (len(groups.order) > 1 || in.from == table) {
		return found{}, errNoConversationID
	}
	values, err := groups.load(g)
	if err != nil {
		return found{}, err
	}
	c := found{Conversation: canonical.Conversation{ID: g.id}, line: g.line}
	messages := make([]message, len(values))
	usedKeys := map[string]bool{}
	for i, v := range values {
		row, err := v.Parse()
		if err == nil {
			messages[i], err = readRow(&c.Conversation, row, usedKeys)
		}
		if err != nil {
			return c, at(v.Line, err)
		}
		messages[i].line = v.Line
		c.size += len(v.Text)
	}
	in.checkOrder(messages)
	c.Turns, c.Source, err = in.turnsIn(messages)
	if g.id != "" { // and not bare messages, one on each line
		c.Source = table
	}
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
