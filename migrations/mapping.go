package migrations

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
)

// Mapping says which id a call had, and which it has now.
type Mapping struct {
	Conversation string `json:"conversation"`
	Turn         int    `json:"turn"` // its seq
	Tool         string `json:"tool"`
	OldID        string `json:"old_id"` // empty if it had none
	NewID        string `json:"new_id"`
}

// MapWriter writes mappings to a file. Its Write fits [Options.Map].
type MapWriter struct {
	write func(Mapping) error
	flush func() error
}

// NewMapWriter writes CSV with a header if name ends in .csv, and JSON lines if
// it ends in .jsonl, .ndjson or .json. Nothing reaches w before the first Write
// or Flush. In CSV, a cell that a spreadsheet would run as a formula gets an
// apostrophe before it.
func NewMapWriter(w io.Writer, name string) (*MapWriter, error) {
	buffer := bufio.NewWriter(w)
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv":
		out := csv.NewWriter(buffer)
		write := func(m Mapping) error {
			return out.Write([]string{cell(m.Conversation), strconv.Itoa(m.Turn), cell(m.Tool), cell(m.OldID), m.NewID})
		}
		flush := func() error { out.Flush(); return out.Error() }
		return &MapWriter{write, flush}, out.Write([]string{"conversation", "turn", "tool", "old_id", "new_id"})
	case ".jsonl", ".ndjson", ".json":
		out := json.NewEncoder(buffer)
		out.SetEscapeHTML(false)
		return &MapWriter{func(m Mapping) error { return out.Encode(m) }, buffer.Flush}, nil
	}
	return nil, fmt.Errorf("%s: the name of a map must end in .csv or .jsonl", name)
}

// Write adds a row.
func (w *MapWriter) Write(m Mapping) error { return w.write(m) }

// Flush writes out what is buffered. It must be called at the end.
func (w *MapWriter) Flush() error { return w.flush() }

func cell(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
