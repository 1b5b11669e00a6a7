package migrations

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/histstore/histstore/internal/stored"
)

// A csvDialect is how a table's cells and lines are parted.
type csvDialect struct {
	separator rune
	spaced    bool // a space follows each separator
	bareCR    bool // lines end in a carriage return alone
}

// A csvRecord is one row of cells, which may span lines.
type csvRecord struct {
	cells  []string
	quoted []bool
	line   int
}

// cell returns a cell without the space around it, and "" if there is none.
func (r csvRecord) cell(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[i])
}

// filled returns the cells that are not empty.
func (r csvRecord) filled() []string {
	var cells []string
	for i := range r.cells {
		if cell := r.cell(i); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

var (
	errCSVQuote = errors.New(`a quoted cell is not closed, or has a quote in it that is not doubled (""); save the table as standard CSV`)
	errCSVSize  = fmt.Errorf("%w: a row is over the limit of %d MiB; a quote may be left open", stored.ErrTooLarge, stored.MaxTurnSize>>20)
)

// csvRecords reads records with encoding/csv. It keeps the text of each, to
// bound its size and to see how its cells were quoted.
type csvRecords struct {
	csvDialect
	source io.Reader
	parser *csv.Reader
	text   bytes.Buffer // what the parser has read, from the start of the next record
	offset int64        // of text
	line   int          // on which text begins
}

func newCSVRecords(source io.Reader, d csvDialect) *csvRecords {
	r := &csvRecords{csvDialect: d, source: source, line: 1}
	r.parser = csv.NewReader(r)
	r.parser.Comma = d.separator
	r.parser.TrimLeadingSpace = d.spaced
	r.parser.FieldsPerRecord = -1
	// A quote in a cell that is not quoted is harmless. Stray ones in a quoted cell are left to findQuotes.
	r.parser.LazyQuotes = true
	return r
}

// Read is for the parser.
func (r *csvRecords) Read(p []byte) (int, error) {
	if r.text.Len() > stored.MaxTurnSize {
		return 0, errCSVSize
	}
	n, err := r.source.Read(p)
	if r.bareCR {
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	}
	r.text.Write(p[:n])
	return n, err
}

// next returns the next record that is not empty, or io.EOF. No record can be read after an error.
func (r *csvRecords) next() (csvRecord, error) {
	for {
		record, err := r.nextOrEmpty()
		if err != nil || slices.ContainsFunc(record.cells, csvHasText) {
			return record, err
		}
	}
}

// csvHasText is false for a cell of white space, or the Ctrl-Z with which DOS tools end a file.
func csvHasText(cell string) bool { return strings.Trim(cell, " \t\u00a0\x1a") != "" }

func (r *csvRecords) nextOrEmpty() (csvRecord, error) {
	cells, err := r.parser.Read()
	if errors.Is(err, io.EOF) {
		return csvRecord{}, err
	}
	text := string(r.text.Next(int(r.parser.InputOffset() - r.offset)))
	r.offset = r.parser.InputOffset()
	text = strings.ReplaceAll(text, "\r\n", "\n") // as the parser does
	own := strings.TrimLeft(text, "\n")
	record := csvRecord{cells: cells, line: r.line + len(text) - len(own)}
	r.line += strings.Count(text, "\n")
	if err == nil {
		record.quoted, err = r.findQuotes(own, cells)
	}
	return record, at(record.line, err)
}

// findQuotes reports which of a record's cells are quoted in its text. It fails for one that is quoted wrongly.
func (r *csvRecords) findQuotes(text string, cells []string) ([]bool, error) {
	quoted := make([]bool, len(cells))
	for i, cell := range cells {
		if r.spaced {
			text = strings.TrimLeftFunc(text, unicode.IsSpace)
		}
		quoted[i] = strings.HasPrefix(text, `"`)
		if quoted[i] {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		rest, ok := strings.CutPrefix(text, cell)
		if !ok {
			return nil, errCSVQuote
		}
		text = strings.TrimPrefix(rest, string(r.separator))
	}
	return quoted, nil
}
