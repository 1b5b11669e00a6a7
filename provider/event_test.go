package provider_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/histstore/histstore/provider"
)

// A gatedStream gives one event with each read, and writes a bar to the log before all but the first.
type gatedStream struct {
	events []string
	log    *[]string
	begun  bool
}

func (s *gatedStream) Read(p []byte) (int, error) {
	if s.begun {
		*s.log = append(*s.log, "|")
	}
	s.begun = true
	if len(s.events) == 0 {
		return 0, io.EOF
	}
	n := copy(p, "data: "+s.events[0]+"\n\n")
	s.events = s.events[1:]
	return n, nil
}

// logTo writes a start as 0<call:name:id, a piece as 0+text, an end as 0>, and a discard as 0!.
func logTo(log *[]string) provider.ResponseOptions {
	return provider.ResponseOptions{OnEvent: func(e provider.Event) {
		line := fmt.Sprint(e.Index, "+", e.Text)
		switch e.Kind {
		case provider.EventStart:
			line = strings.TrimRight(fmt.Sprintf("%d<%s:%s:%s", e.Index, e.Block, e.Name, e.RawID), ":")
		case provider.EventEnd:
			line = fmt.Sprint(e.Index, ">")
		case provider.EventDiscard:
			line = fmt.Sprint(e.Index, "!")
		case provider.EventUsage:
			line = fmt.Sprint("usage:", e.Usage.Output)
		}
		*log = append(*log, line)
	}}
}

func TestEventsComeWithTheirChunks(t *testing.T) {
	chat := func(delta string) string { return `{"choices":[{"delta":` + delta + `}]}` }
	call := func(head, name, arguments string) string {
		return chat(fmt.Sprintf(`{"tool_calls":[{%s,"function":{"name":%q,"arguments":%q}}]}`, head, name, arguments))
	}
	item := func(step, item string) string {
		return `{"type":"response.output_item.` + step + `","output_index":0,"item":` + item + `}`
	}
	piece := func(kind, members string) string {
		return `{"type":"response.` + kind + `.delta","output_index":0,` + members + `}`
	}
	completed := func(items string) string {
		return `{"type":"response.completed","response":{"status":"completed","output":[` + items + `]}}`
	}
	const (
		a, b     = `"index":0,"id":"a"`, `"index":1,"id":"b"`
		done     = "[DONE]"
		function = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`
		claude   = `{"type":"content_block_start","content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`
		input    = `{"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":"{\"n\": 1"}}`
	)
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"interleaved calls": {
			[]string{call(a, "f", `{"n"`), call(b, "g", "{"), call(a, "", ":1}"), call(b, "", "}"), done},
			`0<call:f:a 0+{"n" | 1<call:g:b 1+{ | 0+:1} | 1+} | 0> 1>`,
		},
		"cumulative and resent": {
			[]string{call(a, "f", `{"n"`), call(a, "", `{"n":1}`), call(a, "", `{"n":1}`), call(a, "f", `{"n":1}`), done},
			`0<call:f:a 0+{"n" | 0+:1} | | 0> |`,
		},
		"arguments that only seemed cumulative": {
			[]string{call(a, "f", `{"n":`), call(a, "", `{"n":1}`), call(a, "", "}"), done},
			`0<call:f:a 0+{"n": | 0+1} | | 0> 0! 0<call:f:a 0+{"n":{"n":1}} 0>`,
		},
		"a name in pieces": {
			[]string{call(a, "f", ""), call(a, "g", ""), call(a, "", "{"), done},
			`0<call:f:a | 0> 0! 0<call:fg:a | 0+{ | 0>`,
		},
		"text after a call": {
			[]string{call(a, "f", `{"n":1}`), chat(`{"content":"So"}`), call(b, "g", "{"), done},
			`0<call:f:a 0+{"n":1} | 1<text 1+So | 0> 2<call:g:b 2+{ | 1> 2>`,
		},
		"think tags are text": {
			[]string{chat(`{"content":"<thi"}`), chat(`{"content":"nk>Hm</think>So"}`), done},
			`0<text 0+<thi | 0+nk>Hm</think>So | 0>`,
		},
		"encrypted reasoning after the text": {
			[]string{chat(`{"reasoning_details":[{"type":"t","text":"Hm"}]}`), chat(`{"content":"So"}`), chat(`{"reasoning_details":[{"type":"e","data":"d"}]}`), done},
			`0<reasoning 0+Hm | 0> 1<text 1+So | 2<reasoning | 2> 1>`,
		},
		"typed chunks": {
			[]string{chat(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]}]}`), chat(`{"content":"So"}`), done},
			`0<reasoning 0+Hm | 0> 1<text 1+So | 1>`,
		},
		"free text in chat": {
			[]string{chat(`{"tool_calls":[{"id":"a","type":"custom","custom":{"name":"sql","input":"SE"}}]}`), chat(`{"tool_calls":[{"custom":{"input":"T"}}]}`), done},
			`0<call:sql:a 0+SE | 0+T | 0>`,
		},
		"free text": {
			[]string{
				item("added", `{"type":"custom_tool_call","call_id":"a","name":"sql"}`), piece("custom_tool_call_input", `"delta":"SE"`),
				item("done", `{"type":"custom_tool_call","call_id":"a","name":"sql","input":"SET"}`), completed(""),
			},
			`0<call:sql:a | 0+SE | 0+T 0> |`,
		},
		"a built-in call": {
			[]string{
				item("added", `{"type":"shell_call","call_id":"a","action":{"commands":[]}}`),
				item("done", `{"type":"shell_call","call_id":"a","action":{"commands":["ls"]}}`), completed(""),
			},
			`0<opaque:shell:a | 0+{"commands":["ls"]} 0> |`,
		},
		"summaries in parts": {
			[]string{piece("reasoning_summary_text", `"summary_index":0,"delta":"A"`), piece("reasoning_summary_text", `"summary_index":1,"delta":"B"`), completed("")},
			"0<reasoning 0+A | 0+\n 0+B | 0>",
		},
		"a block that only the end reveals": {
			[]string{item("done", function), completed(`{"type":"reasoning","summary":[{"text":"Hm"}]},` + function)},
			`0<call:f:a 0+{} 0> | 1<reasoning 1+Hm 1>`,
		},
		"a block that the end leaves out": {
			[]string{piece("output_text", `"delta":"So"`), completed(function)},
			`0<text 0+So | 1<call:f:a 1+{} 1> 0> 0!`,
		},
		"usage": {
			[]string{claude, `{"type":"content_block_stop"}`, `{"type":"message_delta","usage":{"output_tokens":9}}`, `{"type":"message_stop"}`},
			`0<call:f:a | 0+{} 0> | | usage:9`,
		},
		"a cut text":                      {[]string{chat(`{"content":"So"}`)}, `0<text 0+So | 0>`},
		"cut arguments keep their spaces": {[]string{claude, input}, `0<call:f:a | 0+{"n":1 | 0> 0! 0<call:f:a 0+{"n": 1 0>`},
	} {
		t.Run(name, func(t *testing.T) {
			var log []string
			_, err := provider.DecodeResponseWith("", &gatedStream{events: c.events, log: &log}, logTo(&log))
			if got := strings.Join(log, " "); got != c.want {
				t.Errorf("error %v\n got %s\nwant %s", err, got, c.want)
			}
		})
	}
}

func TestEventsOfAnAnswerThatIsNotStreamed(t *testing.T) {
	const body = `{"usage":{"completion_tokens":9},"choices":[{"message":{"reasoning":"Hm","content":"So",` +
		`"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}}]}`
	var log []string
	_, err := provider.DecodeResponseWith("", strings.NewReader(body), logTo(&log))
	if got := strings.Join(log, " "); err != nil || got != "0<reasoning 0+Hm 0> 1<text 1+So 1> 2<call:f:a 2+{} 2> usage:9" {
		t.Errorf("got %s, error %v", got, err)
	}
}
