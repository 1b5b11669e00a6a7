package replay_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

func anyTurn(t *rapid.T) canonical.Turn {
	text := rapid.SampledFrom([]string{"", " ", "a", "b\n", "\xff", `{"output": 1.0}`, "[1"}).Draw(t, "text")
	id := rapid.SampledFrom([]string{"", "c1", "c2"}).Draw(t, "id")
	image := canonical.Attachment("image/png", []byte("x"))
	return rapid.SampledFrom([]canonical.Turn{
		canonical.User(text), canonical.User(text, image), canonical.System(text), canonical.Summary(text),
		canonical.Assistant(text), canonical.Assistant(text, canonical.Call(id, "a tool", text), canonical.Call("c2", "f", "{}")),
		canonical.Result(id, text), canonical.ErrorResult(id, text), canonical.Result(id, text, image),
	}).Draw(t, "turn")
}

func TestEveryStepOfAnyHistoryIsAnswered(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		ok(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(rt *rapid.T) {
		chat := newHistory().Conversation("a")
		must(chat.Append(t.Context(), canonical.User("q")))
		must(chat.Append(t.Context(), append(rapid.SliceOfN(rapid.Custom(anyTurn), 0, 9).Draw(rt, "turns"), canonical.Assistant("end"))...))
		p := must(replay.NewPlayer(must(chat.Dump(t.Context())), replay.PlayerOptions{}))
		for _, f := range played {
			for _, s := range steps(t, chat, replay.StepOptions{Format: f}) {
				if _, err := provider.Decode(f, s.Request); err != nil {
					continue // an empty summary leaves no message to send
				}
				status, reply := post(t, p, "", urlOf(f, false), string(s.Request))
				if _, err := provider.DecodeResponse(f, strings.NewReader(reply), nil); status != http.StatusOK || err != nil {
					rt.Fatalf("%s, turn %d: %v\n%s", f, s.Seq, err, s.Request)
				}
			}
		}
	})
}

// A miss is the worst case: it is compared with every step.
func BenchmarkPlayer(b *testing.B) {
	var turns []canonical.Turn
	for i := range 500 {
		text := fmt.Sprint(i, strings.Repeat(" word", 100), ".")
		turns = append(turns, canonical.User("q"+text), canonical.Assistant("a"+text))
	}
	for name, last := range map[string]canonical.Turn{"hit": turns[998], "miss": canonical.User("Something else")} {
		body := string(must(provider.Encode(provider.OpenAIChat, append(turns[:998:998], last), provider.EncodeOptions{})).Body)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				req := must(http.NewRequestWithContext(b.Context(), http.MethodPost, chatURL, strings.NewReader(body)))
				_ = must(playerOf(replay.PlayerOptions{}, turns...).RoundTrip(req)).Body.Close()
			}
		})
	}
}
