package server

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"

	"github.com/histstore/histstore/canonical"
)

// withoutResent returns the turns of an input that are new to a history. It may loop over the history twice.
//
// The AI SDK sends its system prompt with every request. In a tool loop on a conversation
// it also sends the app's messages and the earlier results again, before each new result.
func withoutResent(newestFirst turnSeq, turns []canonical.Turn) ([]canonical.Turn, error) {
	lead := 0
	for lead < len(turns) && isSystem(&turns[lead]) {
		lead++
	}
	prompt, rest := turns[:lead], turns[lead:]
	latest, err := latestTurns(newestFirst, len(prompt), isSystem)
	if err != nil {
		return nil, err
	}
	if slices.EqualFunc(latest, prompt, saysTheSame) {
		prompt = nil
	}
	isInput := func(t *canonical.Turn) bool { return !isSystem(t) && !isAnswer(t) }
	stored, err := latestTurns(newestFirst, lastResultOfStoredCall(rest)+1, isInput)
	if err != nil {
		return nil, err
	}
	for !slices.EqualFunc(stored, rest[:len(stored)], saysTheSame) {
		stored = stored[1:]
	}
	return slices.Concat(prompt, rest[len(stored):]), nil
}

func isSystem(t *canonical.Turn) bool { return t.Role == canonical.RoleSystem }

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

// latestTurns returns the newest n turns that count, oldest first.
func latestTurns(newestFirst turnSeq, n int, counts func(*canonical.Turn) bool) ([]canonical.Turn, error) {
	if n == 0 {
		return nil, nil
	}
	var taken []canonical.Turn
	for t, err := range newestFirst {
		if err != nil {
			return nil, err
		}
		if counts(&t) {
			taken = append(taken, t)
		}
		if len(taken) == n {
			break
		}
	}
	slices.Reverse(taken)
	return taken, nil
}

// saysTheSame compares a stored turn, read without its attachments, with one that a client sent.
func saysTheSame(stored, sent canonical.Turn) bool {
	return stored.Role == sent.Role && slices.EqualFunc(stored.Blocks, sent.Blocks, sameBlock)
}

func sameBlock(stored, sent canonical.Block) bool {
	sameKind := stored.Kind == sent.Kind && stored.RawID == sent.RawID
	sameContent := stored.Text == sent.Text && slices.EqualFunc(stored.Content, sent.Content, sameBlock)
	return sameKind && sameContent && sameMedia(stored, sent)
}

func sameMedia(stored, sent canonical.Block) bool {
	switch {
	case stored.Kind != canonical.KindMedia && stored.Kind != canonical.KindOpaque:
		return true
	case stored.Wire != sent.Wire: // which has a file's id, and all of an opaque block
		return false
	case stored.Media == nil || stored.Media.Hash == "":
		return reflect.DeepEqual(stored.Media, sent.Media)
	}
	data, err := base64.StdEncoding.DecodeString(sent.Media.Data)
	return err == nil && stored.Media.Hash == fmt.Sprintf("%x", sha256.Sum256(data))
}
