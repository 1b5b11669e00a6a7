package migrations_test

import (
	"testing"

	"github.com/histstore/histstore/canonical"
)

func TestGeminiCLI(t *testing.T) {
	const (
		header = `{"sessionId":"s","projectHash":"p"}`
		hi     = `{"id":"1","type":"user","content":"hi"}`
		ok     = `{"id":"2","type":"gemini","content":{"text":"ok"}}`
		calls  = `{"id":"2","type":"gemini","toolCalls":[{"id":"a","name":"f","args":{},"result":"A"},{"id":"b","name":"g","args":{},"status":"error","result":["B"]}]}`
	)
	checkCases(t, []readCase{{
		name: "one document", text: `{"sessionId":"s","projectHash":"p","messages":[` + hi + "," + ok + `]}`,
		want: []string{"s [u: hi | a: ok]"},
	}, {
		name: "a checkpoint as a bare list", text: `[{"role":"user","parts":[{"text":"hi"}]}]`, from: "gemini-cli",
		want: []string{"[u: hi]"},
	}, {
		name: "an older llxprt checkpoint", text: `{"history":[{"role":"user","parts":[{"text":"hi"}]}],"context":{}}`, from: "llxprt",
		want: []string{"[u: hi]"},
	}, {
		name: "results that are plain text", text: lines(header, hi, calls),
		want: []string{"s [u: hi | a: f#a({}) g#b({}) | u: #a=A #b!B]"},
	}, {
		name: "a later message holds one of the results",
		text: lines(header, hi, calls, `{"id":"3","type":"user","content":[{"functionResponse":{"id":"b","name":"g","response":{"output":"later"}}}]}`),
		want: []string{"s [u: hi | a: f#a({}) g#b({}) | u: #a=A | u: #b=later]"},
	}, {
		name: "the content wins over its copies",
		text: lines(header, hi, `{"id":"2","type":"gemini","content":[{"text":"t","thought":true},{"functionCall":{"name":"f","args":{"x":1}}}],`+
			`"thoughts":[{"description":"copy"}],"toolCalls":[{"name":"f","args":{}}]}`),
		want: []string{`s [u: hi | a: ~t f#({"x":1})]`},
	}, {
		name: "a rewind to an unknown id", text: lines(header, hi, ok, `{"$rewindTo":"9"}`, `{"id":"1","type":"user","content":"anew"}`),
		want: []string{"s [u: anew | +2]"},
	}, {
		name: "the history is replaced", text: lines(header, hi, ok, `{"$set":{"messages":[`+hi+`,{"id":"2","type":"gemini","content":"short"}]}}`),
		want: []string{"s [u: hi | a: short | +1]"},
	}, {
		name: "commands and injected context",
		text: lines(header, `{"type":"user","content":"<session_context>"}`, `{"type":"user","content":"/help"}`, `{"type":"user","content":[{"text":"?"}]}`,
			`{"type":"user","content":"<hook_context>"}`, `{"type":"error","content":"x"}`, `{"type":"warning","content":"x"}`, hi),
		want: []string{"s [u: hi]"},
	}})

	c := only(t, lines(header, `{"id":"2","type":"gemini","content":"ok","model":"gemini-x","tokens":{"input":9,"output":2,"thoughts":3,"cached":4}}`, `{"$set":{"summary":"T"}}`))
	same(t, []string{"T", "2", "gemini-x"}, []string{c.Title, c.Turns[0].Key, c.Turns[0].Origin.Model})
	same(t, canonical.Usage{Input: 9, Output: 5, CacheRead: 4, Reasoning: 3}, c.Turns[0].Usage)
}
