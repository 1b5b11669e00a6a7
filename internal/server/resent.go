package server

import (
	"slices"

	"github.com/histstore/histstore/canonical"
)

// withoutResent returns the turns of an input that are new to a history. It may read that twice.
//
// The AI SDK sends its system prompt with every request. In a tool loop on a conversation
// it also sends the user's message and the earlier results again, before each new result.
func withoutResent(newestFirst turnSeq, turns []canonical.Turn) ([]canonical.Turn, error) {
	var prompt []canonical.Turn
	if len(turns) > 0 && turns[0].Role == canonical.RoleSystem {
		latest, err := takeTurns(newestFirst, 1, canonical.RoleSystem)
		if err != nil {
			return nil, err
		}
		if !slices.EqualFunc(latest, turns[:1], saysTheSame) {
			prompt = turns[:1]
		}
		turns = turns[1:]
	}
	most := lastResultOfStoredCall(turns) + 1
	stored, err := takeTurns(newestFirst, most, canonical.RoleUser, canonical.RoleTool)
	if err != nil {
		return nil, err
	}
	slices.Reverse(stored)
	for !slices.EqualFunc(stored, turns[:len(stored)], saysTheSame) {
		stored = stored[1:]
	}
	return slices.Concat(prompt, turns[len(stored):]), nil
}

// lastResultOfStoredCall returns the place of the last result whose call is not among turns, or -1.
func lastResultOfStoredCall(turns []canonical.Turn) int {
	last := -1
	called := map[string]bool{}
	for i := range turns {
		for _, b := range turns[i].Blocks {
			if b.Kind == canonical.KindCall {
				called[b.RawID] = true
			} else if b.Kind == canonical.KindResult && !called[b.RawID] {
				last = i
			}
		}
	}
	return last
}

// takeTurns returns the first n turns that have one of those roles.
func takeTurns(turns turnSeq, n int, roles ...canonical.Role) ([]canonical.Turn, error) {
	if n == 0 {
		return nil, nil
	}
	var taken []canonical.Turn
	for t, err := range turns {
		if err != nil {
			return nil, err
		}
		if slices.Contains(roles, t.Role) {
			taken = append(taken, t)
		}
		if len(taken) == n {
			break
		}
	}
	return taken, nil
}

// saysTheSame compares a stored turn, read without its attachments, with one that a client sent.
func saysTheSame(stored, sent canonical.Turn) bool {
	return stored.Role == sent.Role && slices.EqualFunc(stored.Blocks, sent.Blocks, sameBlock)
}

func sameBlock(a, b canonical.Block) bool {
	sameKind := a.Kind == b.Kind && a.RawID == b.RawID
	return sameKind && a.Text == b.Text && slices.EqualFunc(a.Content, b.Content, sameBlock)
}
