package migrations

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/textfile"
)

// A csvTable turns each record into the JSON that a row would be, and groups those.
type csvTable struct {
	*input
	csvDialect
	header csvHeader
	groups grouping
	warned map[error]bool

	// These are indexes of columns.
	time   int
	calls  []int
	labels []int // they hold ids or times
	typed  []int // they hold no free text
}

var errNoRows = errors.New("the table has a header and no rows")

// readCSV reads r, which begins with start. It returns an error that concerns the whole file, and emits all else.
func (in *input) readCSV(r io.Reader, start string) error {
	sample := in.sampleCSV(start)
	records := newCSVRecords(r, sample.csvDialect)
	t := csvTable{input: in, csvDialect: sample.csvDialect, warned: map[error]bool{}}
	t.groups.table.isCSV = true
	defer t.groups.close()
	err := t.readHeader(records, sample.header)
	for err == nil && !in.stopped {
		var record csvRecord
		record, err = records.next()
		if err == nil {
			err = at(record.line, t.add(record))
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	in.emitGroups(&t.groups)
	if in.results == 0 {
		return errNoRows
	}
	return nil
}

// readHeader passes the given number of title rows, and reads the header.
func (t *csvTable) readHeader(records *csvRecords, titles int) error {
	var read []csvRecord
	for range titles + 1 {
		record, err := records.next()
		if err != nil {
			return err
		}
		read = append(read, record)
	}
	h := t.readCSVHeader(read[titles])
	if err := h.check(t.columns); err != nil {
		return at(h.record.line, err)
	}
	for _, title := range read[:titles] {
		if h.fits(title) && h.hasRoleIn(title) {
			return at(title.line, fmt.Errorf("this row is above the header, which is on line %d; put the header first", h.record.line))
		}
		t.skip("line above the header")
	}
	t.header = h
	t.time = h.index(timeColumns...)
	t.calls = []int{h.index("tool_calls"), h.index("function_call")}
	t.labels = []int{h.conversation, t.time, h.index(ownerColumns...), h.index("key", "messageid", "id")}
	t.typed = append([]int{t.time, h.index("tool_call_id"), h.index("model")}, t.calls...)
	return nil
}

// add fails the file for a bad row whose conversation cannot be told, as any might then lack a turn.
func (t *csvTable) add(r csvRecord) error {
	h := t.header
	if isCSVFooter(r) || h.isRepeatedBy(r) {
		t.skip("repeated header or row count")
		return nil
	}
	id := withoutPoint(r.cell(h.conversation))
	if !h.fits(r) {
		return t.addMisfit(id, r)
	}
	if h.conversation >= 0 && (isCSVNull(id) || id == "") {
		return fmt.Errorf("%w; fill in its %.80q, or remove it", errNoConversationID, h.names[h.conversation])
	}
	isFirst := len(t.groups.order) == 0
	if isFirst && h.role < 0 && !strings.HasPrefix(r.cell(h.message), "{") {
		return at(h.record.line, h.unknownColumns())
	}
	if err := t.checkNotRounded(r); err != nil {
		return err
	}
	t.groups.table.dates.note(r.cell(t.time))
	return t.groups.add(id, textfile.Value{Text: t.asJSON(r), Line: r.line})
}

// addMisfit is for a row with too few cells, or too many.
func (t *csvTable) addMisfit(id string, r csvRecord) error {
	h := t.header
	cause := fmt.Errorf("want %d cells, as in the header, not %d; a cell that holds %q or a line break must be quoted", len(h.names), len(r.cells), t.separator)
	// If the role is in its place, so are the cells before it.
	idIsInPlace := id != "" && h.conversation < h.role && h.hasRoleIn(r)
	if !idIsInPlace {
		return cause
	}
	t.groups.fail(id, at(r.line, cause))
	return nil
}

// csvRoundedNumber is how a spreadsheet saves a long number, such as 1.23457E+17.
var csvRoundedNumber = regexp.MustCompile(`^\d([.,]\d{1,5})?E\+\d\d$`)

// checkNotRounded fails for an id or a time that has lost digits, so that two may now be alike.
func (t *csvTable) checkNotRounded(r csvRecord) error {
	for _, i := range t.labels {
		if cell := r.cell(i); csvRoundedNumber.MatchString(cell) {
			return fmt.Errorf("the %.80q is %s, which a spreadsheet has rounded; save that column as text", t.header.names[i], cell)
		}
	}
	return nil
}

var (
	errCSVNullText = errors.New("the content NULL is kept as text; if it means that there is none, save such cells empty")
	errCSVEscapes  = errors.New(`backslashes are kept as they are; if \n stands for a line break here, dump the table as CSV`)
)

func (t *csvTable) warnOnce(line int, err error) {
	if !t.warned[err] {
		t.warned[err] = true
		t.warn(line, err)
	}
}

// asJSON returns a record as an object of strings, without its null cells.
func (t *csvTable) asJSON(r csvRecord) string {
	row := []byte("{")
	for i, name := range t.header.names[:len(r.cells)] {
		switch {
		case i == t.header.content:
			row = appendCSVMember(row, name, t.content(r))
		case t.isNull(r, i):
		case slices.Contains(t.labels, i):
			row = appendCSVMember(row, name, jsonx.Quote(withoutPoint(r.cell(i))))
		default:
			row = appendCSVMember(row, name, jsonx.Quote(r.cell(i)))
		}
	}
	row = append(row, '}')
	if !utf8.Valid(row) {
		t.warnOnce(r.line, errNotUTF8)
	}
	return jsonx.View(row)
}

// content returns the JSON for a record's content. Any word can be said, so only what else the row shows makes it null.
func (t *csvTable) content(r csvRecord) string {
	i := t.header.content
	text, quoted := r.cells[i], r.quoted[i]
	hasCalls := slices.ContainsFunc(t.calls, func(call int) bool { return !t.isNull(r, call) && r.cell(call) != "[]" })
	switch {
	case hasCalls && (text == "" || isCSVNull(text) || slices.Contains(csvMissingValues, text)):
		return "null"
	case quoted:
	case text == `\N`:
		text = ""
	case text == "NULL":
		t.warnOnce(r.line, errCSVNullText)
	case t.separator == '\t' && strings.Contains(text, `\n`):
		t.warnOnce(r.line, errCSVEscapes)
	}
	return jsonx.Quote(text)
}

// isCSVNull reports whether a cell is how databases write null.
func isCSVNull(cell string) bool { return cell == `\N` || cell == "NULL" }

// csvMissingValues are how programs and spreadsheets write null. They could be a name or a title.
var csvMissingValues = []string{"null", "None", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "-"}

func (t *csvTable) isNull(r csvRecord, i int) bool {
	cell := r.cell(i)
	return cell == "" || isCSVNull(cell) || slices.Contains(t.typed, i) && slices.Contains(csvMissingValues, cell)
}
