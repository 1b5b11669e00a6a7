package migrations

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/textfile"
)

// spillSize is how many bytes of rows stay in memory.
const spillSize = 4 << 20

// A grouping sorts interleaved rows into conversations. Rows are appended to one
// buffer, which spills to a temporary file. Each names the one before it in its
// conversation, so memory holds only where each conversation's last row is.
type grouping struct {
	order []*group // by their first rows
	byID  map[string]*group
	table tableTraits

	file    *os.File
	spilled int64  // the size of file
	tail    []byte // the records after those in file
}

// A group is the rows of one conversation.
type group struct {
	id   string
	line int // of its first row
	last span
	err  error
}

// A span is the place of a record.
type span struct{ at, size int64 }

// A record is three numbers and a row's text. The numbers are the span of the row
// before it, and its own line.
const recordHeader = 3 * 8

func (g *grouping) get(id string, line int) *group {
	if g.byID == nil {
		g.byID = map[string]*group{}
	}
	if g.byID[id] == nil {
		id = strings.Clone(id) // or it would keep its whole row alive
		g.byID[id] = &group{id: id, line: line}
		g.order = append(g.order, g.byID[id])
	}
	return g.byID[id]
}

// fail makes a conversation fail, as one of its rows is lost.
func (g *grouping) fail(id string, cause error) {
	if c := g.get(id, 0); c.err == nil {
		c.err = cause
	}
}

func (g *grouping) add(id string, row textfile.Value) error {
	c := g.get(id, row.Line)
	start := len(g.tail)
	for _, n := range []int64{c.last.at, c.last.size, int64(row.Line)} {
		g.tail = binary.LittleEndian.AppendUint64(g.tail, uint64(n))
	}
	g.tail = append(g.tail, row.Text...)
	c.last = span{g.spilled + int64(start), int64(len(g.tail) - start)}
	if len(g.tail) < spillSize {
		return nil
	}
	if err := g.spill(); err != nil {
		return fmt.Errorf("setting rows aside: %w", err)
	}
	return nil
}

func (g *grouping) spill() error {
	if g.file == nil {
		f, err := os.CreateTemp("", "histstore-rows-")
		if err != nil {
			return err
		}
		g.file = f
		_ = os.Remove(f.Name()) // so that a killed run leaves nothing; Windows refuses
	}
	_, err := g.file.Write(g.tail)
	g.spilled += int64(len(g.tail))
	g.tail = g.tail[:0]
	return err
}

// load returns the rows of a conversation, in order.
func (g *grouping) load(c *group) ([]textfile.Value, error) {
	if c.err != nil {
		return nil, c.err
	}
	var rows []textfile.Value
	var record []byte
	field := func(i int) int64 { return int64(binary.LittleEndian.Uint64(record[8*i:])) }
	for s := c.last; s.size > 0; {
		record = slices.Grow(record[:0], int(s.size))[:s.size]
		if s.at >= g.spilled {
			copy(record, g.tail[s.at-g.spilled:])
		} else if _, err := g.file.ReadAt(record, s.at); err != nil {
			return nil, fmt.Errorf("reading rows that were set aside: %w", err)
		}
		rows = append(rows, textfile.Value{Text: string(record[recordHeader:]), Line: int(field(2))})
		s = span{at: field(0), size: field(1)}
	}
	slices.Reverse(rows)
	return rows, nil
}

func (g *grouping) close() {
	if g.file != nil {
		_ = g.file.Close()
		_ = os.Remove(g.file.Name())
	}
}
