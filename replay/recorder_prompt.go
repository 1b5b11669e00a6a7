package replay

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// maxLeading is the most system turns that are looked at for a prompt.
const maxLeading = 16

// underStoredPrompt lets a request continue its conversation although its system prompt
// has changed, as one with the time in it always has. The stored prompt stays the first
// turn, and the new one goes in the setup, as an export's does. Otherwise the request
// would differ at turn 1, and all its turns would be stored again.
func underStoredPrompt(ctx context.Context, chat *history.Conversation, turns []canonical.Turn) []canonical.Turn {
	var stored []canonical.Turn
	for t, err := range chat.Turns(ctx, history.TurnsOptions{Limit: maxLeading}) {
		if err != nil || t.Role == canonical.RoleSystem && t.Redacted != "" { // a setup would bring that text back
			return turns
		}
		t.Seq, t.Parent = 0, 0
		stored = append(stored, t)
		if t.Role != canonical.RoleSystem {
			break
		}
	}
	old, had := promptOf(stored)
	prompt, has := promptOf(turns)
	if old == prompt || had == len(stored) || has == len(turns) {
		return turns
	}
	if stored[had].Text() != turns[has].Text() { // it does not continue this conversation anyway
		return turns
	}
	setup := *turns[has].Setup
	setup.System = cmp.Or(prompt, " ") // white space stands for none
	rebased := slices.Concat(stored[:had], turns[has:])
	for i := had; i < len(rebased); i++ {
		rebased[i].Setup = &setup
	}
	return rebased
}

// promptOf returns the text of the leading system turns, and their number.
func promptOf(turns []canonical.Turn) (string, int) {
	var texts []string
	for _, t := range turns {
		if t.Role != canonical.RoleSystem {
			break
		}
		texts = append(texts, t.Text())
	}
	return strings.Join(texts, "\n"), len(texts)
}
