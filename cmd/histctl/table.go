package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/histstore/histstore/cmd/histctl/internal/render"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
)

// A table is rows under a heading. Columns of numbers are set to the right,
// and a column with nothing in it is left out.
type table struct {
	heading []string
	rows    [][]string
	numeric []bool
}

func newTable(heading ...string) *table {
	return &table{heading: heading, numeric: make([]bool, len(heading))}
}

func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		_, t.numeric[i] = cell.(int)
		row[i] = render.SafeLine(fmt.Sprint(cell))
	}
	t.rows = append(t.rows, row)
}

func (c *console) printTable(t *table) {
	if len(t.rows) == 0 {
		return
	}
	widths := make([]int, len(t.heading))
	for _, row := range t.rows {
		for i, cell := range row {
			if cell != "" {
				widths[i] = max(widths[i], words.Width(cell), words.Width(t.heading[i]))
			}
		}
	}
	c.line(c.paint(bold, t.format(t.heading, widths, "")))
	for _, row := range t.rows {
		c.line(t.format(row, widths, "-"))
	}
}

// format lays out a row. blank stands in for an empty cell under a heading.
func (t *table) format(row []string, widths []int, blank string) string {
	var cells []string
	for i, cell := range row {
		if widths[i] == 0 {
			continue
		}
		if t.heading[i] != "" {
			cell = cmp.Or(cell, blank)
		}
		pad := words.Padding(cell, widths[i])
		if t.numeric[i] {
			cells = append(cells, pad+cell)
		} else {
			cells = append(cells, cell+pad)
		}
	}
	return strings.TrimRight(strings.Join(cells, "  "), " ")
}
