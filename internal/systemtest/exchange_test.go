package systemtest

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

const turnsPerExchange = 3

// exchange returns the turns of one append: a question, a call and its result.
// They follow from the key, so a reader knows what a dead writer meant to store.
func exchange(key string) []canonical.Turn {
	r := rand.New(rand.NewPCG(2, uint64(crc32.ChecksumIEEE([]byte(key)))))
	turns := []canonical.Turn{
		canonical.User("Look up " + key),
		canonical.Assistant("One moment.", canonical.Call("call_1", "lookup", fmt.Sprintf(`{"key":%q}`, key))),
		canonical.Result("call_1", noise(r, 1<<r.IntN(11))), // from a word to several pages
	}
	turns[0].Key = key
	if r.IntN(4) == 0 {
		turns[0].Blocks = append(turns[0].Blocks, canonical.Attachment("video/mp4", someFile(r)))
	}
	return turns
}

// someFile returns one of a few files, so that some come again. The largest is stored in several pieces.
func someFile(r *rand.Rand) []byte {
	n := r.IntN(9)
	file := make([]byte, 300<<n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(file)
	return file
}

// noise returns words that hardly compress.
func noise(r *rand.Rand, words int) string {
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "%016x ", r.Uint64())
	}
	return text.String()
}

// appendExchange stores an exchange, and returns its acknowledgement.
func appendExchange(ctx context.Context, chat *history.Conversation, key string) (string, error) {
	done, err := chat.Append(ctx, exchange(key)...)
	if err != nil {
		return "", err
	}
	return ackOf(chat.ID(), done.Turns[0]), nil
}

func ackOf(conversation string, first canonical.Turn) string {
	return fmt.Sprint(conversation, " ", first.Key, " ", first.Seq)
}

// wantExchanges checks that h holds only whole exchanges, each once, in gapless
// order, and among them the acknowledged ones. It returns how many it holds.
func wantExchanges(t testing.TB, h *history.History, acks []string) int {
	t.Helper()
	stored, keys := map[string]bool{}, map[string]bool{}
	for id, c := range dumpAll(t, h) {
		if len(c.Turns)%turnsPerExchange != 0 || len(c.Live()) != len(c.Turns) {
			t.Fatalf("%s has %d turns, %d of them live", id, len(c.Turns), len(c.Live()))
		}
		for i := 0; i < len(c.Turns); i += turnsPerExchange {
			first := c.Turns[i]
			for j, want := range exchange(first.Key) {
				if got := c.Turns[i+j]; got.Seq != i+j+1 || content(got) != content(want) {
					t.Fatalf("%s: turn %d has seq %d and %.80q, want %.80q", id, i+j+1, got.Seq, content(got), content(want))
				}
			}
			if keys[first.Key] {
				t.Fatalf("%s: %s is stored twice", id, first.Key)
			}
			stored[ackOf(id, first)] = true
			keys[first.Key] = true
		}
	}
	for _, ack := range acks {
		if !stored[ack] {
			t.Fatalf("%q was acknowledged, and is not stored", ack)
		}
	}
	return len(stored)
}

// content is what a turn says, less all that the store adds.
func content(turn canonical.Turn) string {
	parts := []string{string(turn.Role)}
	for _, b := range turn.Blocks {
		parts = append(parts, b.Text, b.RawID, b.Arguments, b.Output(), cmp.Or(b.Media, &canonical.Media{}).Data)
	}
	return strings.Join(parts, "|")
}
