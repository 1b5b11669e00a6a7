package migrations

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// A tree holds the turns of a conversation, with all its branches.
type tree struct {
	turns []canonical.Turn
	head  int            // the seq at which the live branch ends
	keys  map[string]int // how often each key was given
}

// add puts a turn after parent, and returns its seq. A turn with no setup gets its parent's.
func (t *tree) add(parent int, turn canonical.Turn) int {
	turn.Seq = len(t.turns) + 1
	turn.Parent = parent
	turn.Imported = true
	turn.Key = t.uniqueKey(turn.Key)
	if parent > 0 {
		turn.Setup = inherit(turn.Setup, t.turn(parent).Setup)
	}
	turn.Setup = withModel(turn.Setup, turn.Origin)
	t.turns = append(t.turns, turn)
	return turn.Seq
}

// push adds a turn to the live branch.
func (t *tree) push(turn canonical.Turn) { t.head = t.add(t.head, turn) }

func (t *tree) turn(seq int) *canonical.Turn { return &t.turns[seq-1] }

// uniqueKey numbers a key that the source repeats. For a key that is not allowed
// it returns "", so that the store mints one.
func (t *tree) uniqueKey(key string) string {
	if t.keys == nil {
		t.keys = map[string]int{}
	}
	for legalKey(key) {
		t.keys[key]++
		if t.keys[key] == 1 {
			return key
		}
		key += "#" + strconv.Itoa(t.keys[key])
	}
	return ""
}

func legalKey(key string) bool {
	if key == "" || len(key) > stored.MaxNameLength {
		return false
	}
	return utf8.ValidString(key) && !strings.ContainsFunc(key, unicode.IsControl)
}
