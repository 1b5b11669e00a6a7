package replay_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

// The app adds odd turns, goes back, and asks any provider with any window. Some calls fail.
func TestWhateverIsRecordedPlaysAgain(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		ok(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(rt *rapid.T) {
		type call struct {
			format        provider.Format
			request, want string
		}
		var calls []call
		ctx, h, chat := t.Context(), newHistory(), newHistory().Conversation("own")
		must(chat.Append(ctx, canonical.User("q")))
		for i := range rapid.IntRange(1, 8).Draw(rt, "steps") {
			if rapid.IntRange(0, 5).Draw(rt, "rewind") == 0 {
				ok(t, chat.Rewind(ctx, rapid.IntRange(1, must(chat.Info(ctx)).Turns).Draw(rt, "to")))
			}
			for _, turn := range rapid.SliceOfN(rapid.Custom(anyTurn), 0, 3).Draw(rt, "turns") {
				must(chat.Append(ctx, turn))
			}
			f := rapid.SampledFrom(played).Draw(rt, "format")
			req := must(chat.Export(ctx, f, history.ExportOptions{Model: "m", Last: rapid.IntRange(0, 4).Draw(rt, "last")}))
			if _, err := provider.Decode(f, req.Body); err != nil {
				continue // there is no message to send
			}
			answer := rapid.SampledFrom([]canonical.Turn{
				{}, canonical.Assistant(fmt.Sprint("a", i)), canonical.Assistant(fmt.Sprint("a", i), twoCalls.Calls()...),
			}).Draw(rt, "answer")
			r := replay.NewRecorder(h, replay.RecorderOptions{Transport: model(answer), OnError: func(err error) { rt.Error(err) }})
			if status, reply := post(t, r, "c", urlOf(f, false), string(req.Body)); status == http.StatusOK {
				must(chat.AppendResponse(ctx, req, strings.NewReader(reply)))
				calls = append(calls, call{f, string(req.Body), answer.Text()})
			}
		}
		if len(calls) == 0 {
			return
		}
		p := must(replay.NewPlayer(dump(t, h.Conversation("c")), replay.PlayerOptions{}))
		for _, c := range calls {
			_, reply := post(t, p, "", urlOf(c.format, false), c.request)
			if got, err := provider.DecodeResponse(c.format, strings.NewReader(reply), nil); got.Text() != c.want {
				rt.Fatalf("got %q and the error %v, want %q, in %v\n%s", got.Text(), err, c.want, calls, must(dump(t, h.Conversation("c")).MarshalJSON()))
			}
		}
	})
}
