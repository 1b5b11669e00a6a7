package migrations

import (
	"errors"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

var errUnclearTree = errors.New("the row's parent is not the row before it, but the rows make no clear tree; all are kept as one line, in their order")

// A rowShape is what the parent column says of a conversation's rows.
type rowShape struct {
	column    string
	parents   []int // an index for each row, or noParent
	firstJump int   // the first row that does not follow the one before it, or zero
	// isTree says that the branches are alternatives. A parent column may also
	// mean a mere reply, and to branch there would hide turns from exports.
	isTree bool
}

func (s rowShape) branches() bool { return s.firstJump > 0 }

// shapeOfRows follows the parent column. Rows are a line if it is missing, or names none of them.
func shapeOfRows(rows []*jsonx.Value) rowShape {
	if !slices.ContainsFunc(rows, func(row *jsonx.Value) bool { return parentOfRow(row) != "" }) {
		return rowShape{}
	}
	index := map[string]int{}
	roles := make([]string, len(rows))
	for i, row := range rows {
		roles[i] = roleOfRow(row)
		for _, name := range []string{"uuid", "id", "messageid", "key"} {
			index[withoutPoint(column(row, name).Str())] = i
		}
	}
	delete(index, "")
	s := rowShape{parents: make([]int, len(rows)), isTree: true}
	// In some tables only answers have a parent. A question with none then begins no branch.
	questionsAreLinked := false
	for i, row := range rows {
		if _, known := index[parentOfRow(row)]; known {
			s.column = column(row, parentColumns...).Name
			questionsAreLinked = questionsAreLinked || roles[i] == "user" || roles[i] == "human"
		}
	}
	if s.column == "" {
		return rowShape{}
	}
	for i, row := range rows {
		id := parentOfRow(row)
		parent, known := index[id]
		isRoot := !known && (id == "" || id == parentOfRow(rows[0]))
		isParallelResult := i > 0 && roles[i] == "tool" && roles[i-1] == "tool"
		switch {
		case isParallelResult, isRoot && !questionsAreLinked:
			parent = i - 1
		case isRoot:
			parent = noParent
		case !known || parent >= i:
			parent = noParent
			s.isTree = false
		}
		s.parents[i] = parent
		if parent != i-1 && s.firstJump == 0 {
			s.firstJump = i
		}
	}
	s.isTree = s.isTree && siblingsAreAlternatives(s.parents, roles)
	return s
}

func parentOfRow(row *jsonx.Value) string {
	return withoutPoint(column(row, parentColumns...).Str())
}

// siblingsAreAlternatives reports whether rows with one parent have one role, as edits and regenerated answers do.
func siblingsAreAlternatives(parents []int, roles []string) bool {
	childRole := map[int]string{}
	for i, parent := range parents {
		if role, seen := childRole[parent]; seen && role != roles[i] {
			return false
		}
		childRole[parent] = roles[i]
	}
	return true
}

// arrange makes a tree of c's turns, whose live branch ends at the last row. It reports whether it could.
func (s rowShape) arrange(c *found) bool {
	hasSummary := slices.ContainsFunc(c.Turns, func(t canonical.Turn) bool { return t.Summary })
	if !s.isTree || hasSummary || len(c.Turns) != len(s.parents) {
		return false
	}
	var t tree
	for i, turn := range c.Turns {
		t.head = t.add(s.parents[i]+1, turn)
	}
	c.Turns = t.turns
	c.Head = t.head
	c.branch = c.ID != ""
	return true
}
