package migrations

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// anyIDName matches customer_id, customerId and cid, but not is_valid.
var anyIDName = regexp.MustCompile(`.(I[Dd]|(?i:[_ -]id|uuid|guid))$|^[a-z]id$`)

// These match what formats.Fold returns.
var (
	// chatIDName is a word for a conversation, alone or as the name of its id.
	chatIDName = regexp.MustCompile(`(conversation|convo?|dialog|dialogue|chat|session|thread|room|channelid|ticket|discussion|transcript|^case)s?` +
		`(id|uuid|guid|uid|sid|key|pk|fk|no|nr|num|number|ref|code|hash|slug|name|index|idx|identifier)?$`)
	// personName is a word for the user, or for an address of theirs.
	personName = regexp.MustCompile(`^(user|customer|client|visitor|guest|member|patient|student|contact|account|sender|author|from|person)?` +
		`(id|name|email|phone|phonenumber)?$`)
	// messageFieldName is for what belongs to a message, to its speaker or to one exchange.
	messageFieldName = regexp.MustCompile(`^(type|status|phase|model.*|provider|turn.*|round|step.*|index|seq|.*time.*|.*date|.*edat|.*tokens?)$|` +
		`(message|msg|item|event|call|tool|use|parent|previous|replyto|request|response|completion|generation|exchange|` +
		`author|sender|speaker|user|owner|agent|assistant|bot|role|model|file|prompt)(id|uuid)$`)
)

// checkOneChat fails if a bare list of messages seems to hold several conversations, or several branches.
func (in *input) checkOneChat(messages []*jsonx.Value) error {
	if err := in.checkNoIDColumn(messages); err != nil {
		return err
	}
	// A source's reader knows what its own fields mean.
	if in.columns.Parent == noColumn || sourceOfMessages(messages...) != nil {
		return nil
	}
	shape := shapeOfRows(messages)
	if !shape.branches() {
		return nil
	}
	if !shape.isTree {
		in.warn(0, fmt.Errorf("message %d: %w", shape.firstJump+1, errUnclearTree))
		return nil
	}
	cause := fmt.Errorf(`the messages branch by their %.80q; name that as the parent column, or name "-" to read them as one line`, shape.column)
	return askForColumn(cause, columnPair("parent", shape.column), "parent=-")
}

// checkNoIDColumn fails if rows with no conversation id have a column that is likely to be one.
func (in *input) checkNoIDColumn(rows []*jsonx.Value) error {
	if in.columns.ConversationID == noColumn {
		return nil
	}
	// An item's fields are its provider's, such as the id of a container.
	rows = slices.DeleteFunc(slices.Clone(rows), func(row *jsonx.Value) bool { return row.Get("role") == nil && formats.IsItem(row) })
	columns := tallyColumns(rows)
	likely := slices.IndexFunc(columns, (*columnTally).isNamedAsChatID)
	// A library's messages have ids of their own, such as that of a run.
	if likely < 0 && sourceOfMessages(rows...) == nil {
		likely = slices.IndexFunc(columns, func(c *columnTally) bool { return c.actsAsChatID(len(rows)) })
	}
	if likely < 0 {
		likely = slices.IndexFunc(columns, (*columnTally).tellsUsersApart)
	}
	if likely < 0 {
		return nil
	}
	name := columns[likely].name
	cause := fmt.Errorf(`the column %.80q seems to tell conversations apart; name it as the conversation id, or name "-" if all is one conversation`, name)
	return askForColumn(cause, columnPair("conversation_id", name), "conversation_id=-")
}

// A columnTally says which rows have which value in one column.
type columnTally struct {
	name, plain string
	filled      int // the rows that have a value
	values      map[string]*valueTally
}

// A valueTally describes the rows that share a value.
type valueTally struct {
	firstRole    string
	severalRoles bool
	ofUser       bool // a row of the user has it
}

var notIDColumns = slices.Concat(messageColumns, contentColumns, timeColumns, ownerColumns, parentColumns)

// tallyColumns counts the columns that could hold an id, in the order in which they first appear.
func tallyColumns(rows []*jsonx.Value) []*columnTally {
	var columns []*columnTally
	byName := map[string]*columnTally{}
	for _, row := range rows {
		role := roleOfRow(row)
		for _, member := range cellsOf(row) {
			c, seen := byName[member.Name]
			if !seen && !spellsAny(member.Name, notIDColumns) {
				c = &columnTally{name: member.Name, plain: strings.ReplaceAll(formats.Fold(member.Name), ".", ""), values: map[string]*valueTally{}}
				columns = append(columns, c)
			}
			byName[member.Name] = c
			if c != nil {
				c.add(member, role)
			}
		}
	}
	return columns
}

// cellsOf returns the members of a row, and those of the objects in it that are named as a chat's id, under names such as "chat.id".
func cellsOf(row *jsonx.Value) []*jsonx.Value {
	cells := slices.Clip(row.Members())
	for _, outer := range row.Members() {
		for _, inner := range outer.Members() {
			if chatIDName.MatchString(formats.Fold(outer.Name + inner.Name)) {
				cell := *inner
				cell.Name = outer.Name + "." + inner.Name
				cells = append(cells, &cell)
			}
		}
	}
	return cells
}

// roleOfRow returns the role of a row, or of the message in it, as it is spelled.
func roleOfRow(row *jsonx.Value) string {
	if role := column(row, "role"); role != nil {
		return keyword(role)
	}
	return keyword(embeddedJSON(column(row, "message")).Any("role", "type"))
}

func (c *columnTally) add(cell *jsonx.Value, role string) {
	// MongoDB dumps an id as an object.
	value := cell.Get("$oid").Str() + cell.Str()
	if value == "" {
		return
	}
	c.filled++
	if c.values[value] == nil {
		c.values[value] = &valueTally{firstRole: role}
	}
	if v := c.values[value]; role != v.firstRole {
		v.severalRoles = true
	}
	if role == "user" || role == "human" {
		c.values[value].ofUser = true
	}
}

func (c *columnTally) tellsUsersApart() bool {
	users := 0
	for _, v := range c.values {
		if v.ofUser {
			users++
		}
	}
	return users > 1 && c.plain != "id" && personName.MatchString(c.plain)
}

func (c *columnTally) isNamedAsChatID() bool {
	return len(c.values) > 1 && chatIDName.MatchString(c.plain)
}

// actsAsChatID reports whether a column of any other name groups the rows as conversations would.
func (c *columnTally) actsAsChatID(rows int) bool {
	if len(c.values) < 2 || messageFieldName.MatchString(c.plain) {
		return false
	}
	if anyIDName.MatchString(c.name) {
		return len(c.values) < c.filled // or it is each row's own
	}
	return c.filled == rows && c.groupsAreDialogues()
}

// groupsAreDialogues reports whether the rows of most values have several roles, and those of all begin alike.
func (c *columnTally) groupsAreDialogues() bool {
	dialogues := 0
	openers := map[string]bool{}
	for _, v := range c.values {
		if v.severalRoles {
			dialogues++
		}
		if v.firstRole != "system" { // not every conversation has a system prompt
			openers[v.firstRole] = true
		}
	}
	return len(openers) <= 1 && 2*dialogues > len(c.values)
}
