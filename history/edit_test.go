package history_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func TestRegenerate(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, chatOf("old", "older", "q")...)
	first := export(t, c, provider.OpenAIChat, history.ExportOptions{
		Model: "m", System: "one", Last: 1, Stream: true, IDs: provider.OriginalIDs, ToolChoice: provider.ChooseNone,
		Tools: []canonical.Tool{{Name: "f"}}, Set: map[string]json.RawMessage{"stop": []byte(`["<end>", 1.50]`)},
	})
	must(c.AppendResponse(background, first, answer("a1")))
	say(c, canonical.User("more"))
	must(c.AppendResponse(background, export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "n", System: "two"}), answer("end")))

	again := export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: 4})
	equal(t, string(again.Body), string(first.Body))
	expect(t, export(t, c, provider.Anthropic, history.ExportOptions{Repeat: 4}).Body, "one", "!<end>", "!old")
	equal(t, live(c), "old older q a1 more end") // nothing moves until there is an answer

	must(c.AppendResponse(background, again, answer("a2")))
	equal(t, live(c), "old older q a2")
	var got []string
	for _, s := range must(c.Siblings(background, 4)) {
		got = append(got, fmt.Sprint(s.Turn.Text(), " ", s.Live, s.Tip))
	}
	equal(t, got, []string{"a1 false 6", "a2 true 7"})

	must(c.AppendResponse(background, export(t, c, provider.OpenAIChat, history.ExportOptions{At: 1}), answer("b")))
	equal(t, live(c), "old b")
	fails(t, errOf(c.Export(background, provider.Kimi, history.ExportOptions{At: 99})), history.ErrNotFound)
	fails(t, c.Rewind(background, 0), history.ErrNotFound)
	fails(t, errOf(c.AppendWith(background, history.AppendOptions{Parent: 99}, canonical.User(""))), history.ErrNotFound)
}

func TestPartialAnswerKeepsItsPlace(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, chatOf("q", "old", "more")...)
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: 2})
	partial, err := c.AppendResponse(background, req, strings.NewReader(`data: {"choices":[{"delta":{"content":"ne"}}]}`+"\n\n"))
	fails(t, err, provider.ErrCut)
	say(c, partial)
	equal(t, live(c), "q ne")

	must(c.AppendWith(background, history.AppendOptions{Replace: 3}, canonical.User("less")))
	equal(t, live(c), "q old less")
}

// Branches, pages and exports are held against a plain list of parents.
func TestBranches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := inMemory(t).Conversation("c")
		say(c, canonical.User("<1>"))
		parents := []int{0, 0}
		head := 1
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			head = rapid.SampledFrom([]int{head, rapid.IntRange(0, len(parents)-1).Draw(t, "parent")}).Draw(t, "under")
			under := history.AppendOptions{Parent: head}
			if head == 0 {
				under.Replace = 1
			}
			var turns []canonical.Turn
			for range rapid.SampledFrom([]int{1, 2, 20}).Draw(t, "turns") {
				parents = append(parents, head)
				head = len(parents) - 1
				turns = append(turns, canonical.User(fmt.Sprintf("<%d>", head)))
			}
			must(c.AppendWith(background, under, turns...))
		}
		head = rapid.IntRange(1, len(parents)-1).Draw(t, "head")
		ok(t, c.Rewind(background, head))
		var want []string
		for seq := head; seq > 0; seq = parents[seq] {
			want = append(want, fmt.Sprintf("<%d>", seq))
		}
		for _, reverse := range []bool{true, false} {
			var got []string
			for page := (history.TurnsOptions{Reverse: reverse, Limit: 3}); len(got)%3 == 0 && len(got) < len(want); {
				bound := map[bool]*int{true: &page.Before, false: &page.After}[reverse]
				for turn, err := range c.Turns(background, page) {
					got, *bound = append(got, must(turn, err).Text()), turn.Seq
				}
			}
			equal(t, got, want)
			slices.Reverse(want)
		}
		slices.Reverse(want)
		equal(t, sent(export(t, c, provider.OpenAIChat, history.ExportOptions{})), strings.Join(want, " "))
	})
}

// sent returns the texts of a request.
func sent(req *history.Request) string {
	var all []string
	for _, turn := range must(provider.Decode("", req.Body)).Turns {
		if turn.Text() != "" {
			all = append(all, turn.Text())
		}
	}
	return strings.Join(all, " ")
}

func TestTheLoopOverTurnsMayWrite(t *testing.T) {
	h, _ := onDisk(t)
	c := h.Conversation("c")
	say(c, slices.Repeat(chatOf("a"), 300)...)
	n := 0
	for turn, err := range c.Turns(background, history.TurnsOptions{}) {
		n++
		if must(turn, err).Seq%100 == 0 {
			say(c, canonical.User("b"))
		}
	}
	equal(t, n, 300)
}

func TestForkKeepsIDs(t *testing.T) {
	h := inMemory(t)
	c := h.ForOwner("team").Conversation("c")
	say(c, canonical.User("q"), calling("a"), canonical.Result("a", "ok"), canonical.Assistant("end"))
	fork := must(h.Conversation("c").Fork(background, history.ForkOptions{At: 3}))
	equal(t, export(t, fork, provider.Anthropic, history.ExportOptions{}).Body, export(t, c, provider.Anthropic, history.ExportOptions{At: 3}).Body)
	info := must(fork.Info(background))
	equal(t, []any{info.Owner, info.Parent, info.Turns}, []any{"team", "c", 3})

	equal(t, say(fork, canonical.User("own"))[0].Key, canonical.TurnKey(fork.ID(), 4))
	equal(t, live(c), "q   end")
	fails(t, errOf(c.Fork(background, history.ForkOptions{ID: fork.ID()})), history.ErrInvalid)
}

func TestStateIsDiscardedWithItsTurns(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, chatOf("a", "secret")...)
	for _, change := range []func() error{
		func() error { return c.Rewind(background, 1) },
		func() error {
			return errOf(c.AppendWith(background, history.AppendOptions{Replace: 1}, canonical.User("")))
		},
		func() error { return errOf(c.Redact(background, history.RedactOptions{Text: "secret"})) },
	} {
		head := must(c.Info(background)).Head
		ok(t, c.SetState(background, "count", head, []byte("2")))
		say(c, canonical.User("more"))
		kept, _, _ := c.States(background)
		ok(t, change())
		left, _, _ := c.States(background)
		equal(t, []int{len(kept), len(left)}, []int{1, 0})
		_ = failsAs[*history.ConflictError](t, c.SetState(background, "count", head, []byte("3")))
	}
}
