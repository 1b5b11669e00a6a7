package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/migrations"
)

// openMap sets up --map, and returns what finishes the file.
func (m *migrator) openMap(sources []string) (func() error, error) {
	if m.mapFile == "" {
		return func() error { return nil }, nil
	}
	var newMap func(io.Writer) (write func(migrations.Mapping) error, flush func() error)
	switch strings.ToLower(filepath.Ext(m.mapFile)) {
	case ".csv":
		newMap = csvMap
	case ".jsonl", ".ndjson", ".json":
		// Among the sources, a JSON file would be read as input.
		if slices.ContainsFunc(sources, func(dir string) bool { return within(m.mapFile, dir) }) {
			return nil, usagef("--map %s is among the sources: put it elsewhere, or write .csv", m.mapFile)
		}
		newMap = jsonMap
	default:
		return nil, usagef("%s: the name of a map must end in .csv or .jsonl", m.mapFile)
	}
	f, err := createOutput("--map", m.mapFile, append(slices.Clone(sources), string(m.location()))...)
	if err != nil {
		return nil, err
	}
	write, flush := newMap(f)
	m.options.Map = write
	return func() error { return errors.Join(flush(), f.Close()) }, nil
}

func jsonMap(w io.Writer) (write func(migrations.Mapping) error, flush func() error) {
	buffer := bufio.NewWriter(w)
	out := json.NewEncoder(buffer)
	out.SetEscapeHTML(false)
	return func(m migrations.Mapping) error { return out.Encode(m) }, buffer.Flush
}

func csvMap(w io.Writer) (write func(migrations.Mapping) error, flush func() error) {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"conversation", "turn", "tool", "old_id", "new_id"}) // flush reports any error
	write = func(m migrations.Mapping) error {
		return out.Write([]string{cell(m.Conversation), strconv.Itoa(m.Seq), cell(m.Tool), cell(m.OldID), m.NewID})
	}
	flush = func() error {
		out.Flush()
		return out.Error()
	}
	return write, flush
}

// cell puts an apostrophe before text that a spreadsheet would run as a formula.
func cell(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
