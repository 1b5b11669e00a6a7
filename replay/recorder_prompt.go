package replay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
)

// setupUnder returns the setup of a request that continues a branch, which begins with the
// stored turns. The system prompt may have changed, as one with the time in it always has.
// The stored prompt then stays the first turn, and the new one goes in the setup, as an export's does.
func setupUnder(stored, request []canonical.Turn) *canonical.Setup {
	old, had := promptOf(stored)
	prompt, _ := promptOf(request)
	setup := request[0].Setup
	if old == prompt || anyRedacted(stored[:had]) { // a setup would bring that text back
		return setup
	}
	setup = new(*setup)
	setup.System = cmp.Or(prompt, " ") // white space stands for none
	return setup
}

// underStoredPrompt puts the stored prompt in the place of a request's own, if both go on alike.
// Otherwise the request would differ at turn 1, and all its turns would be stored again.
func underStoredPrompt(stored, turns []canonical.Turn) []canonical.Turn {
	_, had := promptOf(stored)
	_, has := promptOf(turns)
	setup := setupUnder(stored, turns)
	if setup == turns[0].Setup || had == len(stored) || has == len(turns) || stored[had].Text() != turns[has].Text() {
		return turns
	}
	rebased := slices.Concat(stored[:had], turns[has:])
	for i := range rebased {
		rebased[i].Seq = 0
		rebased[i].Parent = 0
		if i >= had {
			rebased[i].Setup = setup
		}
	}
	return rebased
}

func anyRedacted(turns []canonical.Turn) bool {
	return slices.ContainsFunc(turns, func(t canonical.Turn) bool { return t.Redacted != "" })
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
