package migrations_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
)

// shareGPTDoc takes further fields, each with a comma after it, and then speakers and their texts in turn.
func shareGPTDoc(fields string, said ...string) string {
	var entries []string
	for i := 0; i < len(said); i += 2 {
		entries = append(entries, `{"from":"`+said[i]+`","value":`+strconv.Quote(said[i+1])+`}`)
	}
	return `{` + fields + `"conversations":[` + strings.Join(entries, ",") + `]}`
}

func hermesCalls(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString("<tool_call>\n{\"name\": \"" + name + "\", \"arguments\": {}}\n</tool_call>\n")
	}
	return text.String()
}

func TestShareGPT(t *testing.T) {
	const twoCalls = `[{"name":"f","arguments":{}},{"name":"g","arguments":"{\"a\":1}"}]`
	checkCases(t, []readCase{{
		name: "speakers", text: shareGPTDoc(`"id":"x","system":"s",`, "User", "a", "bing", "A", "function-call", `{"name":"f"}`, "function-response", "r"),
		want: []string{"x [s: s | u: a | a: A | a: f#({}) | t: #=r]"},
	}, {
		name: "row numbers name no conversation", text: "[" + shareGPTDoc(`"id":1,`, "human", "a") + "," + shareGPTDoc(`"id":"1",`, "human", "b") + "," + shareGPTDoc("") + "]",
		want: []string{"[u: a]", "[u: b]"},
	}, {
		name: "other names for the list", text: lines(`{"items":[{"from":"human","value":"a"}]}`, `[{"from":"human","value":"b"}]`), want: []string{"[u: a]", "[u: b]"},
	}, {
		name: "a system prompt in both places", text: shareGPTDoc(`"system":"s",`, "system", "s", "human", "a"), want: []string{"[s: s | u: a]"},
	}, {
		name: "an unknown speaker", text: shareGPTDoc(`"id":"x",`, "human", "a", "Alice", "b"), failures: []string{`f: line 1: conversation "x": entry 2: the speaker "Alice"`},
	}, {
		name: "text under another name", text: `{"conversations":[{"from":"human","value":"a"},{"from":"gpt","text":"A"}]}`, failures: []string{`f: line 1: entry 2: it has no "value"`},
	}, {
		name: "a first entry with no speaker", text: `{"conversations":[{"value":"a"},{"from":"gpt","value":"A"}]}`, failures: []string{`f: line 1: entry 1: it is an object with no "from"`},
	}, {
		name: "a list of calls and one of results", text: shareGPTDoc("", "function_call", twoCalls, "observation", `["r",{"n":1}]`),
		want: []string{`[a: f#({}) g#({"a":1}) | t: #=r | t: #={"n":1}]`},
	}, {
		name: "a result that is a list", text: shareGPTDoc("", "function_call", twoCalls, "observation", `[1,2]`, "observation", "r"),
		want: []string{`[a: f#({}) g#({"a":1}) | t: #=[1,2] | t: #=r]`},
	}, {
		name: "results joined by tags", text: shareGPTDoc("", "function_call", twoCalls, "observation", "r\n</tool_response>\n<tool_response>\ns"),
		want: []string{`[a: f#({}) g#({"a":1}) | t: #=r | t: #=s]`},
	}, {
		name: "one result for two calls", text: shareGPTDoc("", "function_call", twoCalls, "observation", "r"),
		want: []string{`[a: f#({}) g#({"a":1}) | t: #=r]`}, warnings: []string{"f: line 1: entry 2: there are fewer results"},
	}, {
		name: "reasoning before a call", text: shareGPTDoc("", "function_call", "<think>x</think>\n"+`{"name":"f","arguments":'{"a":1}'}`),
		want: []string{`[a: ~x f#({"a":1})]`},
	}, {
		name: "calls in a field", text: `{"conversations":[{"from":"gpt","value":null,"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"}}]},{"from":"tool","value":"r"}]}`,
		want: []string{"[a: f#c({}) | t: #c=r]"},
	}, {
		name: "a preference pair", text: shareGPTDoc(`"chosen":{"from":"gpt","value":"good"},"rejected":"bad",`, "human", "a"), want: []string{"[u: a | a: good | +1]"},
	}, {
		name: "images", text: shareGPTDoc(`"images":["https://example.com/1","x/2.png"],"video":"https://example.com/3",`, "human", "<image>\na", "human", "b<image><image>"),
		want: []string{"[u: <video/*> <image/*> a | u: b [Attachment not in the export: x/2.png] <image>]"},
	}})
}

func TestHermes(t *testing.T) {
	answer := func(text string) string { return shareGPTDoc("", "gpt", text) }
	checkCases(t, []readCase{{
		name: "ids that only the results have",
		text: shareGPTDoc("", "gpt", "<think>\n</think>\nA\n"+hermesCalls("f", "g"), "tool",
			`<tool_response>{"tool_call_id":"d","name":"g","content":{"n":1}}</tool_response><tool_response>{"tool_call_id":"c","name":"f","content":"</tool_response>"}</tool_response>`),
		want: []string{`[a: A f#c({}) g#d({}) | t: #d={"n":1} | t: #c=</tool_response>]`},
	}, {
		name: "data that looks like a wrapping", text: shareGPTDoc("", "gpt", hermesCalls("f"), "tool", `<tool_response>{"name":"a.txt","content":"x"}</tool_response>`),
		want: []string{`[a: f#({}) | t: #={"name":"a.txt","content":"x"}]`},
	}, {
		name: "results in the user's entry", text: shareGPTDoc("", "gpt", hermesCalls("f"), "human", "<tool_response>\nr\n</tool_response>\nb", "human", "<tool_response>c"),
		want: []string{"[a: f#({}) | t: #=r | u: b | u: <tool_response>c]"},
	}, {
		name: "a Python literal", text: answer(`<tool_call>\n{'arguments': {'a': "it's", 'b': (True, None), 'c': '"True"\'\xe9\d'}, 'name': 'f'}\n</tool_call>`),
		want: []string{`[a: f#({"a":"it's","b":[true,null],"c":"\"True\"'é\\d"})]`},
	}, {
		name: "tags in arguments, and no end tag", text: answer(`<tool_call>{"name":"f","arguments":{"a":"</tool_call><think>"}}</tool_call> <tool_call>{"name":"g"}`),
		want: []string{`[a: f#({"a":"</tool_call><think>"}) g#({})]`},
	}, {
		name: "a broken call with a name", text: answer(`<tool_call>{"name": "f", "arguments": {"a": 1+1}}</tool_call>`),
		want: []string{`[a: f#({"name": "f", "arguments": {"a": 1+1}})]`}, warnings: []string{"f: line 1: entry 1: a call is not understood"},
	}, {
		name: "a call with no name", text: answer(`<tool_call>{"arguments": {"name": "f"}}</tool_call>`),
		want: []string{`[a: <tool_call>{"arguments": {"name": "f"}}</tool_call>]`}, warnings: []string{"f: line 1: entry 1: a call names no tool"},
	}, {
		name: "mentions of tags", text: answer("Use <think> and <tool_call> </tool_call>, as `<tool_call>{}` or\n```\n" + hermesCalls("f") + "```\n"),
		want: []string{"[a: Use <think> and <tool_call> </tool_call>, as `<tool_call>{}` or\n```\n" + hermesCalls("f") + "```\n]"},
	}, {
		name: "a call that is only thought of", text: answer("<think>" + hermesCalls("f") + "</think><scratch_pad>y</scratch_pad>A"),
		want: []string{"[a: ~" + strings.TrimSpace(hermesCalls("f")) + " ~y A]"},
	}, {
		name: "reasoning with one tag", text: lines(answer("x\n</think>\nA"), answer("<think>x")), want: []string{"[a: ~x A]", "[a: ~x]"},
	}})
}

func TestShareGPTTools(t *testing.T) {
	const f = `{"name":"f","description":"d","parameters":{"type":"object"}}`
	const mention = "Tools are in <tools> </tools>. Call <tool_call>{...}</tool_call>."
	for name, text := range map[string]string{
		"a string":          shareGPTDoc(`"tools":`+strconv.Quote("["+f+"]")+`,`, "system", mention),
		"a list":            shareGPTDoc(`"tools":[{"type":"function","function":`+f+`}],`, "system", mention),
		"tags":              shareGPTDoc("", "system", mention+"\n<tools>\n"+f+"\n"+f+"\n</tools>"),
		"Python, and twice": shareGPTDoc(`"tools":[`+f+`],`, "system", "<tools>["+strings.ReplaceAll(f, `"`, "'")+"]</tools>"+mention),
	} {
		t.Run(name, func(t *testing.T) {
			c := only(t, text)
			same(t, []canonical.Tool{{Name: "f", Description: "d", Parameters: []byte(`{"type":"object"}`)}}, c.Turns[0].Setup.Tools)
			same(t, mention, c.Turns[0].Text())
			same(t, nil, c.Metadata)
		})
	}

	bare := only(t, shareGPTDoc(`"tools":[{"name":"f","parameters":{"type":{"type":"string"}}}],`, "human", "a"))
	same(t, `{"type":"object","properties":{"type":{"type":"string"}}}`, string(bare.Turns[0].Setup.Tools[0].Parameters))

	prose := read(shareGPTDoc(`"tools":"A search.",`, "human", "a"), "")
	same(t, "A search.", prose.conversations[0].Metadata["tools"])
	same(t, 1, len(prose.warnings))
}

func TestShareGPTFacts(t *testing.T) {
	c := only(t, `{"id":"x","conversations":[{"from":"gpt","value":"A","weight":0}],"timestamp":"2026-02-03T09:00:00.5","model":"m","completed":true}`)
	same(t, "x", c.ID)
	same(t, map[string]string{"completed": "true"}, c.Metadata)
	same(t, map[string]string{"weight": "0"}, c.Turns[0].Metadata)
	same(t, canonical.Origin{Format: "sharegpt", Model: "m"}, c.Turns[0].Origin)
	same(t, time.Date(2026, 2, 3, 9, 0, 0, 5e8, time.UTC), c.Turns[0].Time)
}

func TestShareGPTMessagesBesideFiles(t *testing.T) {
	const messages = `"messages":[{"role":"user","content":"<image>a"},{"role":"assistant","content":"A"}]`
	checkCases(t, []readCase{{
		name: "records that differ in their image", text: `[{` + messages + `,"images":["1.jpg"]},{` + messages + `,"images":["2.jpg"]}]`,
		want: []string{"[u: [Attachment not in the export: 1.jpg] a | a: A]", "[u: [Attachment not in the export: 2.jpg] a | a: A]"},
	}})
	for _, fields := range []string{`"images":["1.jpg"],"model":"m"`, `"videos":["1.mp4"]`, `"images":[]`} {
		same(t, "openai-chat", only(t, `{`+messages+`,`+fields+`}`).Source)
	}
}

func TestShareGPTCallsInTagsAndInAField(t *testing.T) {
	answer := func(listed string) string {
		return `{"conversations":[{"from":"gpt","value":"<tool_call>{'name':'f','arguments':{'a':1,'b':2}}</tool_call>","tool_calls":[` + listed + `]}]}`
	}
	checkCases(t, []readCase{{
		name: "a copy, and another call", text: answer(`{"id":"c","function":{"name":"f","arguments":"{\"b\": 2, \"a\": 1}"}},{"id":"d","function":{"name":"g"}}`),
		want: []string{`[a: f#c({"a":1,"b":2}) g#d({})]`},
	}, {
		name: "other arguments", text: answer(`{"id":"c","function":{"name":"f","arguments":"{}"}}`),
		want: []string{`[a: f#({"a":1,"b":2}) f#c({})]`},
	}})
}

func TestShareGPTNameAmongArguments(t *testing.T) {
	const call = `<tool_call>{"arguments":{"q":1,"name":"f"}}</tool_call>`
	doc := func(tool, parameter string) string {
		return shareGPTDoc(`"tools":[{"name":"`+tool+`","parameters":{"type":"object","properties":{"`+parameter+`":{}}}}],`, "gpt", call)
	}
	asText := []string{"[a: " + call + "]"}
	warnings := []string{"f: line 1: entry 1: a call names no tool"}
	checkCases(t, []readCase{
		{name: "it is a tool's", text: doc("f", "q"), want: []string{`[a: f#({"q":1})]`}},
		{name: "it is no tool's", text: doc("g", "q"), want: asText, warnings: warnings},
		{name: "it may be an argument", text: doc("f", "name"), want: asText, warnings: warnings},
	})
}

func TestShareGPTKeepsALargeField(t *testing.T) {
	large := strings.Repeat("z", 70<<10)
	c := only(t, shareGPTDoc(`"context":"`+large+`",`, "human", "a"))
	same(t, len(large), len(c.Turns[0].Metadata["context"]))
}
