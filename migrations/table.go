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

// tableTraits are what only a table as a whole shows.
type tableTraits struct {
	isCSV bool
	dates dateOrder
	found map[string]bool // the names in [Columns] that a row has had
}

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
	traits := &r.groups.table
	traits.noteNamedColumns(r.columns, row)
	r.renameColumns(row)
	traits.dates.note(column(row, timeColumns...).Str())
	return r.groups.add(conversationOf(row), v)
}

// conversationInText finds the conversation id in a row that is not valid JSON. A parser
// would stop at the fault, and the id may come after it.
var conversationInText = regexp.MustCompile(`^\{(?:[^{\[]*,)?\s*"(?:conversation|session|thread|chat)(?:_id|Id)"\s*:\s*("(?:[^"\\]|\\.)*"|\d+)\s*[,}]`)

// damaged fails the row's conversation or, if that cannot be told, the file.
func (r rows) damaged(v textfile.Value, cause error) error {
	match := conversationInText.FindStringSubmatch(v.Text)
	if match == nil || r.columns.ConversationID != "" {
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
	if err := r.groups.table.checkNamedColumns(r.columns); err != nil {
		return err
	}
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
		case err != nil:
			in.fail(g.line, inConversation(g.id, err))
		case len(c.Turns) > 0:
			in.yield(c)
		}
	}
}

// A tableRow is a parsed row, whose columns have their usual names.
type tableRow struct {
	*jsonx.Value
	line int
}

func (in *input) readGroup(groups *grouping, g *group) (found, error) {
	if g.id == "" && len(groups.order) > 1 {
		return found{}, errNoConversationID
	}
	all, size, err := in.parseGroup(groups, g)
	if err == nil && g.id == "" {
		err = in.checkRowsWithNoID(all)
	}
	if err != nil {
		return found{}, err
	}
	c := found{Conversation: canonical.Conversation{ID: g.id}, line: g.line, size: size}
	reader := rowReader{
		input:        in,
		conversation: &c.Conversation,
		usedKeys:     map[string]bool{},
		traits:       &groups.table,
		inTable:      g.id != "" || groups.table.isCSV || in.namesColumns(),
	}
	if isAgentsRow(all[0].Value) {
		err = reader.readAgentsRows(&c, all)
	} else {
		err = reader.readRows(&c, all)
	}
	return c, err
}

// checkRowsWithNoID fails unless a table with no conversation id can be taken for one conversation.
func (in *input) checkRowsWithNoID(all []tableRow) error {
	if err := in.checkNoIDColumn(valuesOfRows(all)); err != nil {
		return err
	}
	if in.from == table && in.columns.ConversationID != noColumn {
		return askForColumn(errNoConversationID, "conversation_id=NAME", "conversation_id=-")
	}
	return nil
}

// parseGroup returns the rows of a conversation, and their size.
func (in *input) parseGroup(groups *grouping, g *group) (all []tableRow, size int, err error) {
	values, err := groups.load(g)
	if err != nil {
		return nil, 0, err
	}
	for _, v := range values {
		row, err := v.Parse()
		if err != nil {
			return nil, 0, at(v.Line, err)
		}
		in.renameColumns(row)
		all = append(all, tableRow{row, v.Line})
		size += len(v.Text)
	}
	return all, size, nil
}

func valuesOfRows(all []tableRow) []*jsonx.Value {
	values := make([]*jsonx.Value, len(all))
	for i, row := range all {
		values[i] = row.Value
	}
	return values
}

// readRows gives c its turns and its source.
func (r *rowReader) readRows(c *found, all []tableRow) error {
	shape := shapeOfRows(valuesOfRows(all))
	messages, err := r.messages(all)
	if err != nil {
		return err
	}
	r.checkOrder(messages)
	c.Turns, c.Source, err = r.turnsIn(messages)
	if err != nil {
		return err
	}
	if sourceNamed(c.Source) == nil {
		r.warnOfText(c)
	}
	if r.inTable {
		c.Source = table
	}
	if shape.branches() && !shape.arrange(c) {
		r.warn(all[shape.firstJump].line, errUnclearTree)
	}
	return nil
}

func (r *rowReader) messages(all []tableRow) ([]message, error) {
	messages := make([]message, len(all))
	for i, row := range all {
		var err error
		messages[i], err = r.message(row.Value, row.line)
		if err != nil {
			return nil, at(row.line, err)
		}
	}
	return messages, nil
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
