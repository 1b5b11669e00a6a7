package chat

import (
	"net/url"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

var ollamaAnswers = wire.Answers{
	Protocol: &stream.Protocol{
		Recognizes: func(e stream.Event) bool {
			return e.Data.Get("message").Kind() == jsonx.Object && e.Data.Get("done").Kind() == jsonx.Bool
		},
		IsResponse:  func(v *jsonx.Value) bool { return v.Get("done").True() },
		Assemble:    newOllamaAssembler,
		Write:       writeOllamaStream,
		ContentType: stream.JSONLines,
	},
	Read:       readOllamaAnswer,
	Stops:      wire.Stops{Done: "stop", Calls: "stop", Full: "length"},
	Write:      writeOllamaAnswer,
	WriteError: func(_ int, message string) *jsonx.Value { return wire.Build(`{"error":%s}`, message) },
	Deliver: func(_ *url.URL, settings, response *jsonx.Value) (*jsonx.Value, bool) {
		asked := settings.Get("stream")
		return response, asked.Missing() || asked.True()
	},
}

func readOllamaAnswer(response *jsonx.Value) wire.Answer {
	return wire.Answer{
		Entries: answerEntry(response.Get("message")),
		Origin:  canonical.Origin{Model: response.Get("model").Str()},
		Stop:    response.Get("done_reason").Str(),
		Usage: canonical.Usage{
			Input:     response.Get("prompt_eval_count").Int(),
			Output:    response.Get("eval_count").Int(),
			CacheRead: response.Get("prompt_eval_cached_count").Int(),
		},
	}
}

func writeOllamaAnswer(_ string, a wire.Answer) *jsonx.Value {
	response := wire.Build(`{"model":%s,"created_at":"1970-01-01T00:00:00Z","message":null,"done":true,"done_reason":%s,"prompt_eval_count":%d,"eval_count":%d}`,
		a.Origin.Model, a.Stop, a.Usage.Input, a.Usage.Output)
	response.Set("message", answerMessage(a))
	if a.Usage.CacheRead > 0 {
		response.Set("prompt_eval_cached_count", jsonx.Int(a.Usage.CacheRead))
	}
	return response
}

// An ollamaAssembler takes responses that each hold the next piece of the message.
type ollamaAssembler struct {
	*stream.Draft
	calls    callFinder
	live     *liveMessage
	restated []*jsonx.Value // the calls of the last line that nothing tells from earlier ones
}

func newOllamaAssembler(d *stream.Draft) stream.Assembler {
	return &ollamaAssembler{Draft: d, live: newLiveMessage(d.Events)}
}

func (o *ollamaAssembler) Add(e stream.Event) (bool, error) {
	message := e.Data.Get("message")
	o.Root.Overlay(e.Data, "message", "logprobs")
	o.Root.At("logprobs").Extend(e.Data.Get("logprobs"))
	o.live.think(message.Get("thinking"))
	o.live.say(message.Get("content"))
	done := e.Data.Get("done").True()
	for _, v := range message.Members() {
		switch field := o.Root.At("message", v.Name); {
		case v.Name == "content" || v.Name == "thinking":
			field.Join(v)
		case v.Kind() != jsonx.Array:
			field.Update(v)
		case v.Name == "tool_calls":
			o.calls.list = field.Ensure(stream.EmptyList)
			o.addCalls(v.Items(), done)
		default:
			field.Extend(v)
		}
	}
	o.Think(message.Get("thinking"))
	o.Say(message.Get("content"))
	return done, nil
}

// addCalls takes calls, which come whole.
func (o *ollamaAssembler) addCalls(calls []*jsonx.Value, lastLine bool) {
	for _, v := range calls {
		index := v.Get("function", "index").Str()
		if lastLine && index == "" && v.Get("id").Empty() {
			o.restated = append(o.restated, v)
		} else {
			call := o.calls.begin(v, index)
			o.live.noteCall(call, index)
			o.live.calls[call].End()
		}
	}
}

func (o *ollamaAssembler) Finish() bool {
	o.calls.settle(true)
	o.calls.addRestated(o.restated)
	return hasContent(o.Root.At("message"))
}

// writeOllamaStream sends the message, and then a last line with the counts.
func writeOllamaStream(w *stream.Writer, resp *jsonx.Value) {
	first := stream.Object().With("model", resp.Get("model")).With("created_at", resp.Get("created_at"))
	w.Line(first.With("message", resp.Get("message")).With("done", jsonx.Must("false")))
	w.Line(stream.NodeOf(resp).With("message", jsonx.Must(`{"role":"assistant","content":""}`)))
}
