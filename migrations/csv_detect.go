package migrations

import (
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	csvSeparators = ",;\t|"
	// csvSampleRows is how many rows are looked at. The header must be among them.
	csvSampleRows = 30
)

var (
	// csvSeparatorLine is how a file tells Excel its separator.
	csvSeparatorLine = regexp.MustCompile(`^"?(?i:sep)=([[:punct:]\t])"?[,;\t]*[\r\n]`)
	csvColumnName    = regexp.MustCompile(`^[\pL_#][\pL\pN_.-]*( [\pL\pN_()#-]+){0,3}$`)
	// jsonOnSecondLine matches a log whose first line is cut.
	jsonOnSecondLine = regexp.MustCompile(`^[^\n]*\n\s*\{\s*"`)
)

// A csvSample is the first records of a file, as one dialect reads them.
type csvSample struct {
	csvDialect
	records []csvRecord
	header  int  // an index in records
	known   bool // the header has the columns of a message
	broken  bool // the record after these cannot be read
}

// isCSV reports whether text that begins so is a table of separated values.
func (in *input) isCSV(start string) bool {
	text := strings.TrimSpace(start)
	switch {
	case text == "" || text[0] == '{' || text[0] == '[':
		return false
	case csvSeparatorLine.MatchString(start) || hasCSVName(in.name):
		return true
	case jsonOnSecondLine.MatchString(text):
		return false
	}
	return !strings.Contains(start, "\x00") && in.sampleCSV(start).isTable()
}

// hasCSVName lets a table with no header, or a damaged one, be refused as a table.
func hasCSVName(name string) bool {
	return slices.Contains([]string{".csv", ".tsv"}, filepath.Ext(uncompressedName(name)))
}

// sampleCSV reads the start of a file with the separator that gives the best header.
func (in *input) sampleCSV(start string) csvSample {
	separators := csvSeparators
	if match := csvSeparatorLine.FindStringSubmatch(start); match != nil && match[1] != `"` {
		separators = match[1]
	}
	firstLine, _, _ := strings.Cut(start, "\n")
	bareCR := strings.Contains(strings.TrimRight(firstLine, "\r"), "\r")
	var best csvSample
	for i, separator := range separators {
		s := in.sampleDialect(start, csvDialect{separator: separator, bareCR: bareCR})
		if s.isSpaced() {
			s = in.sampleDialect(start, csvDialect{separator: separator, bareCR: bareCR, spaced: true})
		}
		if i == 0 || s.isBetterThan(best) {
			best = s
		}
	}
	return best
}

// sampleDialect takes for the header the first record with known columns, or else the fullest.
func (in *input) sampleDialect(start string, d csvDialect) csvSample {
	s := csvSample{csvDialect: d}
	records := newCSVRecords(strings.NewReader(start), d)
	for len(s.records) < csvSampleRows {
		record, err := records.next()
		mayBeCut := len(start) >= startSize && records.offset == int64(len(start))
		if err != nil || mayBeCut {
			s.broken = !mayBeCut && !errors.Is(err, io.EOF)
			break
		}
		s.records = append(s.records, record)
	}
	for i, record := range s.records {
		if in.readCSVHeader(record).hasMessage() {
			s.header = i
			s.known = true
			break
		}
		if len(record.filled()) > len(s.names()) {
			s.header = i
		}
	}
	return s
}

func (s csvSample) names() []string {
	if len(s.records) == 0 {
		return nil
	}
	return s.records[s.header].filled()
}

func (s csvSample) isBetterThan(other csvSample) bool {
	if s.known != other.known {
		return s.known
	}
	return len(s.names()) > len(other.names())
}

// isSpaced reports whether the header has a space after each separator.
func (s csvSample) isSpaced() bool {
	if len(s.names()) < 2 || s.separator == '\t' {
		return false
	}
	isTight := func(cell string) bool { return !strings.HasPrefix(cell, " ") }
	return !slices.ContainsFunc(s.records[s.header].cells[1:], isTight)
}

// isTable tells a table from prose, Markdown and code, whose lines can have commas too.
func (s csvSample) isTable() bool {
	names := s.names()
	if len(names) < 2 || s.isMarkdown() {
		return false
	}
	rows := len(s.rows())
	if s.known {
		return s.header == 0 || rows > 0 && s.rowsFit()
	}
	isPhrase := func(name string) bool { return !csvColumnName.MatchString(name) }
	if s.spaced || slices.ContainsFunc(names, isPhrase) {
		return false // it is prose
	}
	// Two lines with a comma in each are not yet a table, nor are a few lines below a longer text.
	const fewestCells = 3
	hasEnoughRows := rows*len(names) >= fewestCells && rows >= s.header
	return hasEnoughRows && s.rowsFit()
}

// rows returns the records below the header.
func (s csvSample) rows() []csvRecord { return s.records[s.header+1:] }

// rowsFit reports whether each row can be read, and has as many cells as the header.
func (s csvSample) rowsFit() bool {
	width := len(s.records[s.header].cells)
	isMisfit := func(r csvRecord) bool { return len(r.cells) != width && !isCSVFooter(r) }
	return !s.broken && !slices.ContainsFunc(s.rows(), isMisfit)
}

// isMarkdown reports whether a rule of hyphens follows the header.
func (s csvSample) isMarkdown() bool {
	rows := s.rows()
	return s.separator == '|' && len(rows) > 0 && strings.Trim(strings.Join(rows[0].cells, ""), "-: ") == ""
}

var csvRowCount = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`)

// isCSVFooter reports whether r is the count that a database's shell prints below a result.
func isCSVFooter(r csvRecord) bool { return len(r.cells) == 1 && csvRowCount.MatchString(r.cell(0)) }
