package migrations

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// Columns names the columns of a table in CSV or JSON. An empty field leaves
// its column to be found by its usual names. The name "-" says that there is no
// such column, so one that has a usual name is only metadata. Letter case,
// spaces, hyphens and underscores do not count. "chat.id" is a member of the object in "chat".
//
// A table that lacks a named column fails. [MigrateRows] ignores Columns.
type Columns struct {
	ConversationID string // "-" makes each file one conversation
	Role           string
	Content        string // a message's text, or its blocks as JSON
	Message        string // a whole message as JSON, in place of Role and Content
	Time           string
	Owner          string
	Title          string
	Key            string // the id of a message
	Parent         string // the Key of the message that it follows
}

const noColumn = "-"

// setAsidePrefix hides a column that has a usual name, but is not the one that was named.
const setAsidePrefix = "\x00"

// A namedColumn is a field of [Columns] that is set.
type namedColumn struct {
	given    string
	standard string   // the name that the column gets
	rivals   []string // the columns that would be read in its place
}

func (c Columns) named() []namedColumn {
	if c == (Columns{}) {
		return nil
	}
	messageRivals := []string{"message"}
	if c.Message != noColumn {
		messageRivals = slices.Concat(messageColumns, contentColumns)
	}
	keyRivals := []string{"key"}
	if c.Key == noColumn {
		keyRivals = []string{"key", "messageid", "id"}
	}
	all := []namedColumn{
		{c.ConversationID, "conversation_id", conversationColumns},
		{c.Role, "role", []string{"role"}},
		{c.Content, "content", contentColumns},
		{c.Message, "message", messageRivals},
		{c.Time, "time", timeColumns},
		{c.Owner, "owner", ownerColumns},
		{c.Title, "title", []string{"title"}},
		{c.Key, "key", keyRivals},
		{c.Parent, "parent", parentColumns},
	}
	return slices.DeleteFunc(all, func(n namedColumn) bool { return n.given == "" })
}

// in returns the column in a row, even if it is null, or else nil.
func (n namedColumn) in(row *jsonx.Value) *jsonx.Value {
	if n.given == noColumn {
		return nil
	}
	if exact := row.Get(n.given); exact != nil {
		return exact
	}
	name := formats.Fold(n.given)
	for _, member := range row.Members() {
		if formats.Fold(member.Name) == name {
			return member
		}
	}
	return row.Get(strings.Split(n.given, ".")...)
}

// namesColumns reports whether the caller has described a table. To say only
// that a file is one conversation is not that: it may hold bare messages.
func (in *input) namesColumns() bool {
	return in.columns != Columns{} && in.columns != Columns{ConversationID: noColumn}
}

// renameColumns gives the named columns of a row their standard names. It must be called only once for a row.
func (in *input) renameColumns(row *jsonx.Value) {
	named := in.columns.named()
	if len(named) == 0 {
		return
	}
	// All are found before any is renamed, as two may swap names, or be the same column.
	values := make([]*jsonx.Value, len(named))
	for i, n := range named {
		values[i] = n.in(row)
	}
	row.DeleteFunc(func(member *jsonx.Value) bool { return slices.Contains(values, member) })
	for _, member := range row.Members() {
		if slices.ContainsFunc(named, func(n namedColumn) bool { return spellsAny(member.Name, n.rivals) }) {
			member.Name = setAsidePrefix + member.Name
		}
	}
	for i, n := range named {
		if values[i] != nil {
			row.Set(n.standard, values[i])
		}
	}
}

// isTableRow is [isRow] for a value whose columns are not renamed yet. It does not change v.
func (in *input) isTableRow(v *jsonx.Value) bool {
	if isRow(v) {
		return true
	}
	if !in.namesColumns() {
		return false
	}
	// One named column is enough, so that the error can be about another that is missing.
	return slices.ContainsFunc(in.columns.named(), func(n namedColumn) bool { return n.in(v) != nil })
}

// takeSetAside removes the columns that renameColumns has hidden, and returns them as metadata.
func takeSetAside(row *jsonx.Value) (metadata map[string]string) {
	row.DeleteFunc(func(member *jsonx.Value) bool {
		name, hidden := strings.CutPrefix(member.Name, setAsidePrefix)
		if hidden {
			setMetadata(&metadata, name, member.Literal())
		}
		return hidden
	})
	return metadata
}

func (t *tableTraits) noteNamedColumns(c Columns, row *jsonx.Value) {
	for _, n := range c.named() {
		if t.found == nil {
			t.found = map[string]bool{}
		}
		t.found[n.given] = t.found[n.given] || n.in(row) != nil
	}
}

// checkNamedColumns fails if no row had a column that was named.
func (t *tableTraits) checkNamedColumns(c Columns) error {
	for _, n := range c.named() {
		if n.given != noColumn && !t.found[n.given] {
			cause := fmt.Errorf("there is no column %.80q, which was named as the %s", n.given, n.standard)
			return askForColumn(cause, n.standard+"=NAME")
		}
	}
	return nil
}

// A columnError is an error that can be mended by a field of [Columns].
type columnError struct {
	error
	choices [][]string // each is the columns to name together
}

// askForColumn adds the ways to mend an error, each like "role=sender".
func askForColumn(cause error, choices ...string) error {
	return columnError{cause, slices.Collect(slices.Chunk(choices, 1))}
}

func (e columnError) Unwrap() error { return e.error }

// ColumnChoices lets histctl put the advice in terms of its flags.
func (e columnError) ColumnChoices() [][]string { return e.choices }

// columnPair returns a choice for askForColumn, as it would be typed.
func columnPair(standard, given string) string {
	const longest = 80
	switch {
	case len(given) > longest:
		given = "NAME"
	case strings.ContainsFunc(given, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }):
		given = strconv.Quote(given)
	}
	return standard + "=" + given
}
