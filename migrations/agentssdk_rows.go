package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// agentsItemColumn holds a Responses item, in the sessions of the OpenAI Agents SDK for Python.
const agentsItemColumn = "messagedata"

// isAgentsRow reports whether v is a row of the SDK's agent_messages table.
func isAgentsRow(v *jsonx.Value) bool {
	return column(v, agentsItemColumn) != nil && column(v, "role", "message", "parts") == nil
}

// takeAgentsItem removes the item of a row.
func takeAgentsItem(row *jsonx.Value) (*jsonx.Value, error) {
	cell := column(row, agentsItemColumn)
	row.Delete(cell.Name)
	item, err := jsonx.ParseString(cell.Literal())
	switch {
	case err != nil:
		return nil, fmt.Errorf("%.40s: %w", cell.Name, err)
	case item.Get("__enc__") != nil:
		return nil, errors.New("the item is encrypted; save what the session's get_items returns, and migrate that")
	case item.Any("role", "type") == nil:
		return nil, fmt.Errorf("%.40s is no JSON object with a role or a type", cell.Name)
	}
	return item, nil
}

// readAgentsRows gives c its turns and its source.
func (r *rowReader) readAgentsRows(c *found, all []tableRow) error {
	if !slices.Contains([]string{"", table, agentsSDK, string(provider.OpenAIResponses)}, r.from) {
		return fmt.Errorf("this is not %s: its rows are of %s", r.from, agentsSDK)
	}
	if err := sortAgentsRows(all); err != nil {
		return err
	}
	messages, err := r.messages(all)
	if err != nil {
		return err
	}
	for i := range messages {
		messages[i].key = withoutPoint(messages[i].key)
	}
	c.Source = agentsSDK
	c.branch = c.ID != "" // the SDK can take items back, and rewrites a session to compact it
	c.Turns, err = readAgentsSDK(r.input, messages)
	return err
}

// sortAgentsRows orders rows by their ids, as the SDK does. Their times tie. A dump with no ids keeps its order.
func sortAgentsRows(all []tableRow) error {
	if !slices.ContainsFunc(all, func(row tableRow) bool { return column(row.Value, "id", "key") != nil }) {
		return nil
	}
	ids := map[*jsonx.Value]int64{}
	for _, row := range all {
		text := column(row.Value, "id", "key").Literal()
		id, err := strconv.ParseInt(withoutPoint(text), 10, 64)
		if err != nil {
			return at(row.line, fmt.Errorf("the id orders the items: want a whole number, not %.40q", text))
		}
		ids[row.Value] = id
	}
	slices.SortStableFunc(all, func(a, b tableRow) int { return cmp.Compare(ids[a.Value], ids[b.Value]) })
	for i := 1; i < len(all); i++ {
		if id := ids[all[i].Value]; id == ids[all[i-1].Value] {
			return at(all[i].line, fmt.Errorf("the id %d is also that of line %d", id, all[i-1].line))
		}
	}
	return nil
}
