package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

// errUnknownColumns is for a table in which no messages can be found. It may still hold some.
var errUnknownColumns = errors.New("cannot tell the columns of the table")

// maxCSVColumns is more than any database allows in a table.
const maxCSVColumns = 4096

// A csvHeader names the columns of a table. Each index is -1 if there is no such column.
type csvHeader struct {
	record csvRecord
	names  []string
	// indexes has each column's index, under the name that the column has once it is renamed.
	indexes *jsonx.Value

	conversation, role, content, message int
}

func (in *input) readCSVHeader(record csvRecord) csvHeader {
	h := csvHeader{record: record}
	for i := range min(len(record.cells), maxCSVColumns) {
		h.names = append(h.names, cmp.Or(record.cell(i), "column "+strconv.Itoa(i+1)))
	}
	h.indexes = h.asRow()
	in.renameColumns(h.indexes)
	h.conversation = h.index(conversationColumns...)
	h.role = h.index("role")
	h.content = h.index(contentColumns...)
	h.message = h.index("message", agentsItemColumn)
	return h
}

// asRow returns a row that has in each column its index.
func (h csvHeader) asRow() *jsonx.Value {
	row := []byte("{")
	for i, name := range h.names {
		row = appendCSVMember(row, name, strconv.Itoa(i))
	}
	return jsonx.Must(string(row) + "}")
}

// appendCSVMember adds a member to the text of an object that is not closed yet.
func appendCSVMember(object []byte, name, json string) []byte {
	if len(object) > len("{") {
		object = append(object, ',')
	}
	object = jsonx.AppendQuote(object, name)
	object = append(object, ':')
	return append(object, json...)
}

func (h csvHeader) index(names ...string) int {
	if v := column(h.indexes, names...); v != nil {
		return v.Int()
	}
	return -1
}

// hasMessage reports whether the columns can make a message.
func (h csvHeader) hasMessage() bool {
	if h.role >= 0 {
		return h.content >= 0 || h.index("parts") >= 0
	}
	return h.message >= 0 && len(h.record.filled()) > 1
}

// check fails unless it is clear which columns to read.
func (h csvHeader) check(c Columns) error {
	var traits tableTraits
	traits.noteNamedColumns(c, h.asRow())
	if err := traits.checkNamedColumns(c); err != nil {
		return fmt.Errorf("%w (%s): %w", errUnknownColumns, h.list(), err)
	}
	if len(h.record.cells) > maxCSVColumns {
		return fmt.Errorf("%w: there are more than %d", errUnknownColumns, maxCSVColumns)
	}
	if !h.hasMessage() {
		return h.unknownColumns()
	}
	seen := map[string]bool{}
	for _, name := range h.names {
		if seen[formats.Fold(name)] {
			return fmt.Errorf("two columns are named %.80q; rename one, or leave it out", name)
		}
		seen[formats.Fold(name)] = true
	}
	return nil
}

func (h csvHeader) unknownColumns() error {
	var missing []string
	if h.role < 0 {
		missing = append(missing, "role")
	}
	if h.content < 0 {
		missing = append(missing, "content")
	}
	var pairs []string
	for _, standard := range missing {
		pairs = append(pairs, standard+"=NAME")
	}
	cause := fmt.Errorf("%w (%s); name the column for the %s, or one with a whole message as JSON",
		errUnknownColumns, h.list(), strings.Join(missing, " and the one for the "))
	return columnError{cause, [][]string{pairs, {"message=NAME"}}}
}

// list returns the header's names, for a message.
func (h csvHeader) list() string {
	const most = 20
	names := h.record.filled()
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}

// fits reports whether a record has a cell for each name, and none beyond the header.
// Even an empty one there may have been pushed out by a separator that was not quoted.
func (h csvHeader) fits(r csvRecord) bool {
	return len(r.cells) <= len(h.names) && !slices.ContainsFunc(h.record.cells[len(r.cells):], csvHasText)
}

// isRepeatedBy reports whether r is the header again, as in files that were joined.
func (h csvHeader) isRepeatedBy(r csvRecord) bool {
	for i := range h.names {
		if strings.TrimPrefix(r.cell(i), "\uFEFF") != h.record.cell(i) {
			return false
		}
	}
	return true
}

// hasRoleIn reports whether r has a role where the header says.
func (h csvHeader) hasRoleIn(r csvRecord) bool {
	_, err := roleOf(r.cell(h.role))
	return err == nil
}
