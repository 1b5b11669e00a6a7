package database_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/store/memory"
)

func TestResolve(t *testing.T) {
	h := history.New(memory.New())
	for _, id := range []string{"a", "ab", "b1", "b2", "c1", "c2", "c3", "c4", "c5", "c6", "c7", "long"} {
		check(t, say(t, h, id))
	}
	check(t, say(t, h.ForOwner("ann"), "b3"))

	for prefix, want := range map[string]string{"a": "a", "ab": "ab", "l": "long"} {
		chat, err := database.Resolve(t.Context(), h, prefix)
		check(t, err)
		if chat.ID() != want {
			t.Errorf("%q resolves to %q, want %q", prefix, chat.ID(), want)
		}
	}
	for prefix, want := range map[string]string{
		"b": `several conversations begin with "b": b1, b2, b3`,
		"c": `several conversations begin with "c": c1, c2, c3, c4, c5, …`,
	} {
		if _, err := database.Resolve(t.Context(), h, prefix); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if chat, err := database.Resolve(t.Context(), h.ForOwner("ann"), "b"); err != nil || chat.ID() != "b3" {
		t.Errorf("an owner's only match: got %v, %v", chat, err)
	}
	if _, err := database.Resolve(t.Context(), h.ForOwner("ann"), "l"); !errors.Is(err, history.ErrNotFound) {
		t.Errorf("a match that the owner does not own: got %v", err)
	}
}

func TestZeroLimitListsAll(t *testing.T) {
	const total = 1030 // more than a page
	h := history.New(memory.New())
	conversations := make([]canonical.Conversation, total)
	for i := range conversations {
		conversations[i] = canonical.Conversation{ID: fmt.Sprint(i), Turns: []canonical.Turn{canonical.User("hi")}}
	}
	_, err := h.ImportAll(t.Context(), conversations, history.ImportOptions{})
	check(t, err)

	for limit, want := range map[int]int{0: total, 3: 3} {
		page, err := database.List(t.Context(), h, history.ListOptions{Limit: limit})
		check(t, err)
		if len(page.Conversations) != want || (page.Next == "") != (want == total) {
			t.Errorf("limit %d: listed %d, with the cursor %q", limit, len(page.Conversations), page.Next)
		}
		ids, err := database.IDs(t.Context(), h, "", limit)
		if err != nil || len(ids) != want {
			t.Errorf("limit %d: got %d ids, %v", limit, len(ids), err)
		}
	}
}
