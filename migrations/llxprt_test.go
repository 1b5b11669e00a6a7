package migrations_test

import (
	"fmt"
	"testing"

	"github.com/histstore/histstore/canonical"
)

func recorded(kind, payload string) string {
	return fmt.Sprintf(`{"v":1,"seq":1,"type":%q,"payload":%s}`, kind, payload)
}

func llxprtSays(speaker, text string) string {
	return fmt.Sprintf(`{"speaker":%q,"blocks":[{"type":"text","text":%q}],"metadata":{"turnId":"turn_1"}}`, speaker, text)
}

func TestLLxprt(t *testing.T) {
	content := func(speaker, text string) string {
		return recorded("content", `{"content":`+llxprtSays(speaker, text)+`}`)
	}
	start := lines(recorded("session_start", `{"sessionId":"s","provider":"openai","model":"m1"}`), content("human", "a"), content("ai", "A"))
	compressed := recorded("compressed", `{"summary":`+llxprtSays("human", "so far")+`,"itemsCompressed":1}`)
	checkCases(t, []readCase{{
		name: "compression replaces all, whatever its count", text: start + lines(compressed, content("human", "b")),
		want: []string{"s [summary: so far | u: b | +2]"},
	}, {
		name: "a rewind past the summary", text: start + lines(compressed, recorded("rewind", `{"itemsRemoved":2}`), content("human", "b")),
		want: []string{"s [u: b | +3]"},
	}, {
		name: "a count as text", text: start + recorded("rewind", `{"itemsRemoved":"1"}`), want: []string{"s [u: a | +1]"},
	}, {
		name: "a count that is none", text: start + recorded("rewind", `{"itemsRemoved":null}`), failures: []string{"f: line 4: itemsRemoved: want a whole number"},
	}, {
		name: "a bookmark adds nothing", text: start + recorded("checkpoint_created", `{}`),
		want: []string{"s [u: a | a: A]"},
	}, {
		name: "results of any JSON",
		text: `[{"speaker":"tool","blocks":[{"type":"tool_response","callId":"a","result":[1]},{"type":"tool_response","callId":"b","result":null,"error":"no"},` +
			`{"type":"tool_response","callId":7,"result":0}]},{"speaker":"Human","blocks":[{"type":"media","mimeType":"image/png","encoding":"url","data":"https://example.com/a"}]}]`,
		want: []string{"[t: #a=[1] #b!no #7=0 | u: <image/png>]"},
	}, {
		name: "an unknown speaker", text: start + content("narrator", "x"), failures: []string{`f: line 4: role "narrator"`},
	}})

	c := only(t, start+lines(recorded("provider_switch", `{"provider":"anthropic","model":"m2"}`), content("ai", "B")))
	same(t, []string{"turn_1", "turn_1#2", "turn_1#3"}, []string{c.Turns[0].Key, c.Turns[1].Key, c.Turns[2].Key})
	same(t, canonical.Origin{Format: "openai-chat", Provider: "openai", Model: "m1"}, c.Turns[1].Origin)
	same(t, canonical.Origin{Format: "anthropic", Provider: "anthropic", Model: "m2"}, c.Turns[2].Origin)
}
