package migrations

import (
	"context"
	"fmt"
	"strconv"

	"github.com/histstore/histstore/internal/stored"
)

// The rules for logs have editions. A later one finds turns or links that an earlier one passed over. In
// a conversation that is stored, they would move all later turns to a new branch, where those would be
// counted twice and their calls would get new ids. So a conversation keeps the edition that stored it.
const (
	// firstEdition is that of a conversation whose first turn names none.
	firstEdition = 1
	// latestEdition also reads what was written after a torn line, and bridges a lost one. It reads
	// Claude Code's attached files and compactions with no parent, and Codex's results of a tool search.
	latestEdition = 2
)

// editionOf returns the edition that a conversation was stored with, or the latest if it is not stored.
func (m *migration) editionOf(ctx context.Context, id string) int {
	first, err := m.history.Conversation(id).Turn(ctx, 1)
	if err != nil {
		return latestEdition // if it is stored and cannot be read, importing it fails too
	}
	edition, _ := strconv.Atoi(first.Metadata[stored.Edition])
	return max(edition, firstEdition)
}

// mayAdd reports whether conversation id may get a turn or a link that the first edition lacks.
// It warns once for a conversation that may not.
func (in *input) mayAdd(id string, line int) bool {
	if in.edition == nil || id == "" {
		return true
	}
	if in.editions == nil {
		in.editions = map[string]int{}
	}
	if in.editions[id] == 0 {
		in.editions[id] = in.edition(in.ctx, id)
		if in.editions[id] == firstEdition {
			in.warn(line, fmt.Errorf("conversation %.80q was stored by an earlier release, which misread this line. "+
				"It stays so, and its calls keep their ids; to have it right, delete it and migrate again", id))
		}
	}
	return in.editions[id] > firstEdition
}
