package provider_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// protocolWords are names and values that mean something to some format, or to a template.
var protocolWords = []string{
	"prefix", "partial", "cache_control", "cachePoint", "audio", "document", "type", "role", "content", "id", "name", "input",
	"arguments", "parameters", "function_call", "custom_tool_call", "custom_tool_call_output", "allowed_tools", "thinking",
	"signature", "tool_calls", "source", "$id", "$args", "$input", "$object", "$images", "$details", "$reasoning", "$schema", "$text", "$$",
}

// wordyObject returns a JSON object that is made of protocol words, at several depths.
func wordyObject(g *generator, depth int) string {
	var members []string
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(protocolWords), 1, 4, rapid.ID).Draw(g.T, "names") {
		value := pick(g, "value", "true", "{}", `{"type":"ephemeral"}`, jsonx.Quote(pick(g, "word", protocolWords...)))
		if depth > 0 && pick(g, "nest", false, true) {
			value = wordyObject(g, depth-1)
		}
		members = append(members, jsonx.Quote(name)+":"+value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// wordyRequest returns a valid request with five exchanges, whose arguments, and an unknown field
// on each message, block, call, tool and the request itself, are made of protocol words.
func wordyRequest(g *generator, f provider.Format) []byte {
	tool := pick(g, "tool", "f", "cachePoint", "allowed_tools", "function_call")
	var turns []canonical.Turn
	for range 5 {
		turns = append(turns,
			canonical.User("Go.", canonical.Attachment("image/png", []byte(png))),
			canonical.Assistant("Going.", canonical.Call("c", tool, wordyObject(g, 2))),
			canonical.Result("c", wordyObject(g, 2)),
			canonical.Assistant("Gone."))
	}
	turns = append(turns, canonical.User("Thanks."))
	setup := withModel(nil, f, usualModel[f])
	setup.Tools = []canonical.Tool{{Name: tool}}
	body := jsonx.Must(string(encode(g, f, turns, provider.EncodeOptions{Setup: setup}).Body))

	unknown := jsonx.Must(wordyObject(g, 2))
	var plant func(list *jsonx.Value)
	plant = func(list *jsonx.Value) {
		for _, entry := range list.Items() {
			for _, key := range []string{"content", "parts", "tool_calls"} {
				plant(entry.Get(key))
			}
			entry.Set("x_meta", unknown)
		}
	}
	layout := formats.Find(string(f)).Layout
	plant(body.Get(layout.History))
	plant(layout.Tools.Get(body))
	body.Set("x_meta", unknown)
	return body.Append(nil)
}

func TestProtocolWordsInUnknownFieldsMeanNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{T: t}
		f := pick(g, "format", provider.Formats()...)
		request := wordyRequest(g, f)
		turns := decode(t, f, string(request))

		back, err := provider.Encode(f, turns, provider.EncodeOptions{IDs: provider.OriginalIDs, Setup: withModel(turns, f, usualModel[f])})
		if err != nil || len(back.Report) > 0 {
			t.Fatalf("error %v, report %v", err, back.Report)
		}
		sameJSON(t, request, back.Body)

		to := pick(g, "target", provider.Formats()...)
		body := encode(t, to, turns, provider.EncodeOptions{}).Body
		if leaked := strings.Contains(string(body), "x_meta"); leaked != (to == f) {
			t.Fatalf("%s to %s: %s", f, to, body)
		}
		if want, got := argumentsOf(turns), argumentsOf(decode(t, to, string(body))); !slices.Equal(want, got) {
			t.Fatalf("%s to %s: the arguments %v became %v", f, to, want, got)
		}
	})
}

func argumentsOf(turns []canonical.Turn) []string {
	calls := slices.Concat(mapSlice(turns, canonical.Turn.Calls)...)
	return mapSlice(calls, func(b canonical.Block) string { return b.Arguments })
}

func TestOnlyAnAnswersOwnPrefillFlagIsCleared(t *testing.T) {
	turns := decode(t, provider.Mistral, `[{"role":"user","content":"a","x_meta":{"partial":true,"prefix":true}},
		{"role":"assistant","content":"b","prefix":true,"x_meta":{"prefix":true}},{"role":"user","content":"c"}]`)
	encoded := encode(t, provider.Mistral, turns, provider.EncodeOptions{IDs: provider.OriginalIDs})
	expect(t, encoded.Body, `"x_meta":{"partial":true,"prefix":true}`, `"prefix":false,"x_meta":{"prefix":true}`)
	reported(t, encoded, provider.ChangeSetting)
}

func TestEmptyArgumentsAreNoForeignField(t *testing.T) {
	turns := decode(t, provider.Anthropic, `[{"role":"user","content":"Go."},{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"ok"}]}]`)
	if report := encode(t, provider.OpenAIChat, turns, provider.EncodeOptions{}).Report; len(report) > 0 {
		t.Errorf("nothing is lost, but the report is %v", report)
	}
}

// A program can store any text as a template.
func TestBrokenTemplateGivesWayToTheUsualForm(t *testing.T) {
	for _, f := range provider.Formats() {
		broken := canonical.Wire{Form: `{"text":$text`, Item: `[`}
		turns := loop(canonical.Call("a", "f", "{}"))
		turns[0].Blocks = append(turns[0].Blocks, canonical.Block{Kind: canonical.KindOpaque, Name: "odd"})
		for i := range turns {
			turns[i].Origin.Format = string(f)
			turns[i].Wire = `{"role":`
			for j := range turns[i].Blocks {
				turns[i].Blocks[j].Wire = broken
			}
		}
		expect(t, encode(t, f, turns, provider.EncodeOptions{IDs: provider.OriginalIDs}).Body, `"Go."`, `"out0"`)
	}
}
