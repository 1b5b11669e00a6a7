package migrations_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
)

// claude writes a line of session s. rest is its further members.
func claude(kind, id, parent, rest string) string {
	link := "null"
	if parent != "" {
		link = `"` + parent + `"`
	}
	return fmt.Sprintf(`{"type":%q,"uuid":%q,"parentUuid":%s,"sessionId":"s"%s}`, kind, id, link, rest)
}

func claudeUser(id, parent, text, rest string) string {
	return claude("user", id, parent, fmt.Sprintf(`,"message":{"role":"user","content":%q}%s`, text, rest))
}

func claudeText(id, parent, reply, text string) string {
	return claude("assistant", id, parent, fmt.Sprintf(`,"message":{"id":%q,"content":[{"type":"text","text":%q}]}`, reply, text))
}

func claudeCall(id, parent, call string) string {
	return claude("assistant", id, parent, fmt.Sprintf(`,"message":{"id":%q,"content":[{"type":"tool_use","id":%q,"name":"f","input":{}}]}`, "m", call))
}

func claudeResult(id, parent, call, text string) string {
	return claude("user", id, parent, fmt.Sprintf(`,"message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]}`, call, text))
}

func TestClaudeCode(t *testing.T) {
	hi := claudeUser("1", "", "hi", "")
	compacted := func(metadata string) string {
		return lines(hi, claudeText("2", "1", "m1", "old"), claudeUser("3", "2", "kept", ""), claudeText("4", "3", "m2", "also"),
			claude("system", "5", "", `,"subtype":"compact_boundary","logicalParentUuid":"4"`+metadata), claudeUser("6", "5", "so far", `,"isCompactSummary":true`))
	}
	preserved := compacted(`,"compactMetadata":{"preservedSegment":{"headUuid":"3","tailUuid":"4","anchorUuid":"6"}}`)
	checkCases(t, []readCase{{
		name: "the chain goes through the first of two parallel calls",
		text: lines(hi, claudeCall("2", "1", "a"), claudeCall("3", "2", "b"), claudeResult("4", "3", "b", "B"), claudeResult("5", "2", "a", "A"), claudeText("6", "5", "n", "done")),
		want: []string{"s [u: hi | a: f#a({}) f#b({}) | u: #b=B | u: #a=A | a: done]"},
	}, {
		name: "a result between the lines of its reply",
		text: lines(hi, claudeCall("2", "1", "a"), claudeResult("3", "2", "a", "A"), claudeCall("4", "3", "b"), claudeResult("5", "4", "b", "B")),
		want: []string{"s [u: hi | a: f#a({}) f#b({}) | u: #a=A | u: #b=B]"},
	}, {
		name: "a call that was run again",
		text: lines(hi, claudeCall("2", "1", "a"), claudeResult("3", "2", "a", "first"), claudeResult("4", "2", "a", "second")),
		want: []string{"s [u: hi | a: f#a({}) | u: #a=second | +1]"},
	}, {
		name: "a queued command between results",
		text: lines(hi, claudeCall("2", "1", "a"), claude("attachment", "3", "2", `,"attachment":{"type":"queued_command","prompt":"wait"}`),
			claudeResult("4", "3", "a", "A"), claude("attachment", "5", "4", `,"attachment":{"type":"todo"}`), claudeText("6", "5", "n", "ok")),
		want: []string{"s [u: hi | a: f#a({}) | u: #a=A | u: wait | a: ok]"},
	}, {
		name: "a meta line does not lead",
		text: lines(hi, claudeText("2", "1", "m", "ok"), claudeUser("3", "1", "caveat", `,"isMeta":true`)),
		want: []string{"s [u: hi | a: ok | +1]"},
	}, {
		name: "compaction", text: compacted("") + claudeUser("7", "6", "go", ""),
		want: []string{"s [summary: so far | u: go | +4]"},
	}, {
		name: "a preserved segment, and then the summary's child", text: preserved + claudeUser("7", "6", "go", ""),
		want: []string{"s [summary: so far | u: kept | a: also | u: go | +2]"},
	}, {
		name: "a preserved segment, and then the tail's child", text: preserved + claudeUser("7", "4", "go", ""),
		want: []string{"s [summary: so far | u: kept | a: also | u: go | +2]"},
	}, {
		name: "a uuid written twice", text: lines(hi, hi, claudeText("2", "1", "m", "ok"), claudeText("2", "1", "m", "ok")),
		want: []string{"s [u: hi | a: ok]"},
	}, {
		name: "a parent that is written later", text: lines(claudeText("2", "1", "m", "ok"), hi, claudeUser("3", "2", "go", "")),
		want: []string{"s [u: hi | a: ok | u: go]"},
	}, {
		name: "a missing parent", text: lines(hi, claudeUser("3", "2", "go", "")),
		want: []string{"s [u: go | +1]"}, warnings: []string{`f: line 2: its parent "2" is missing`},
	}, {
		name: "a cycle", text: lines(claudeUser("1", "2", "a", ""), claudeUser("2", "1", "b", ""), claudeUser("3", "1", "c", "")),
		want: []string{"s [u: b | u: a | u: c]"}, warnings: []string{"f: line 2: its parents form a cycle"},
	}, {
		name: "an unknown first line, and an unknown link", text: lines(`{"type":"new"}`, hi, claude("newer", "2", "1", ""), claudeUser("3", "2", "go", "")),
		want: []string{"s [u: hi | u: go]"}, warnings: []string{`f: line 1: unknown type "new"`, `f: line 3: unknown type "newer"`},
	}, {
		name: "side chains",
		text: lines(claudeUser("a", "", "one", `,"isSidechain":true`), hi, claudeUser("b", "1", "two", `,"isSidechain":true,"agentId":"x"`), claudeUser("c", "", "three", `,"teamName":"t"`)),
		want: []string{"s [u: hi]", "s/agent-a [u: one]", "s/agent-x [u: two]", "s/agent-c [u: three]"},
	}, {
		name: "a resumed session", text: lines(claudeUser("0", "", "old", `,"sessionId":"earlier"`), claudeUser("1", "0", "new", "")),
		want: []string{"s [u: old | u: new]"},
	}, {
		name: "two sessions in one file", text: lines(claudeUser("0", "", "old", `,"sessionId":"other"`), hi),
		want: []string{"other [u: old]", "s [u: hi]"},
	}, {
		name: "a crash, and a resume", text: lines(hi, `{"type":"assistant","uuid":"2","mess`, claudeUser("3", "1", "go", "")) + `{"type":"us`,
		want: []string{"s [u: hi | u: go]"}, warnings: []string{"f: line 2: invalid JSON", "f: line 4: the last line is cut short"},
	}, {
		name: "titles alone", text: `{"type":"summary","summary":"t","leafUuid":"9"}`, failures: []string{"f: there are no messages"},
	}})
}

func TestClaudeCodeKeepsFacts(t *testing.T) {
	c := only(t, lines(`{"type":"summary","summary":"Ports","leafUuid":"2"}`, claudeUser("1", "", "hi", ""),
		claude("assistant", "2", "1", `,"timestamp":"2026-02-03T09:00:02.000Z","message":{"id":"m","model":"claude-x","stop_reason":"end_turn",`+
			`"content":[{"type":"text","text":"ok"}],"usage":{"input_tokens":3,"cache_read_input_tokens":10,"output_tokens":5}}`)))
	got := c.Turns[1]
	same(t, []string{"Ports", "2", "end_turn", "claude-x"}, []string{c.Title, got.Key, got.Stop, got.Setup.Models["anthropic"]})
	same(t, canonical.Origin{Format: "anthropic", Model: "claude-x"}, got.Origin)
	same(t, canonical.Usage{Input: 13, Output: 5, CacheRead: 10}, got.Usage)
	same(t, time.Date(2026, 2, 3, 9, 0, 2, 0, time.UTC), got.Time)

	agent := only(t, claudeUser("1", "", "task", `,"isSidechain":true,"agentId":"x"`))
	same(t, []string{"s/agent-x", "s"}, []string{agent.ID, agent.Parent})
}
