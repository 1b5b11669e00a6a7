package migrations_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// The files under testdata/faults are made after real logs that are easily misread.

func migrateFault(t *testing.T, name string) *history.History {
	t.Helper()
	h := newHistory()
	migrate(t, h, filepath.Join("../testdata/faults", name))
	return h
}

func TestFaultsExport(t *testing.T) {
	for _, c := range []struct{ file, id, want string }{
		{"codex-zstd", "cx-old", "TXT_ask TXT_answer"},
		{"codex-zstd", "cx-new", "TXT_thanks"},
		{"codex-base-instructions.jsonl", "cx-base", "TXT_sys TXT_ask"},
		{"codex-tool-search.jsonl", "cx-search", "TXT_ask ARG_search RES_search TXT_answer TXT_thanks"},
		{"claude-tool-reference.jsonl", "ref", "TXT_ask ARG_north RES_north"},
		{"claude-compact-parent-absent.jsonl", "cmp", "TXT_summary TXT_answer"},
		{"claude-file-attachment.jsonl", "att", "TXT_ask TXT_file TXT_answer"},
		{"claude-string-answer.jsonl", "str", "TXT_ask TXT_answer TXT_thanks"},
		{"claude-first-line-cut.jsonl", "cut", "TXT_ask TXT_answer"},
	} {
		t.Run(c.id, func(t *testing.T) {
			h := migrateFault(t, c.file)
			for _, target := range []provider.Format{provider.OpenAIResponses, provider.Anthropic} {
				body := export(t, h, c.id, target)
				findings, err := provider.Lint(target, []byte(body))
				if err != nil || slices.ContainsFunc(findings, func(f provider.Finding) bool { return !f.Warning }) {
					t.Errorf("%s: %v, %v", target, findings, err)
				}
			}
			same(t, c.want, strings.Join(markers(export(t, h, c.id, provider.OpenAIResponses), ""), " "))
		})
	}
}

func TestTornLineKeepsEarlierTurns(t *testing.T) {
	c := load(t, migrateFault(t, "claude-torn-line.jsonl"), "S")
	same(t, "S [u: alpha | a: bravo | u: charlie | a: delta | u: echo]", sketch(c))
}

func TestCompactionWithNoParentHidesNothing(t *testing.T) {
	same(t, 5, len(load(t, migrateFault(t, "claude-compact-parent-absent.jsonl"), "cmp").Live()))
}

func TestCodexUsageBeforeItsItems(t *testing.T) {
	c := load(t, migrateFault(t, "codex-usage-before-items.jsonl"), "cx-usage")
	same(t, []canonical.Usage{{Input: 100, Output: 10}, {Input: 200, Output: 50}}, []canonical.Usage{c.Turns[1].Usage, c.Turns[3].Usage})
}

func TestClaudeTitles(t *testing.T) {
	h := migrateFault(t, "claude-titles")
	same(t, []string{"Tide lookup", "Boots or not"}, []string{load(t, h, "t1").Title, load(t, h, "t2").Title})
}

func TestLogsNameTheirToolAndDirectory(t *testing.T) {
	for tool, text := range map[string]string{
		"claude-code": claudeUser("1", "", "a", `,"cwd":"/srv"`),
		"codex":       lines(rollout("session_meta", `{"id":"s"}`), rollout("turn_context", `{"cwd":"/srv"}`), codexSays("user", "a")),
		"pi":          lines(`{"type":"session","id":"s","cwd":"/srv"}`, piSays(1, 0, "user", `"content":"a"`)),
		"gemini-cli":  lines(`{"sessionId":"s","projectHash":"h","directories":["/srv"]}`, `{"id":"1","type":"user","content":"a"}`),
		"llxprt": lines(`{"v":1,"seq":1,"type":"session_start","payload":{"sessionId":"s","workspaceDirs":["/srv"]}}`,
			`{"v":1,"seq":2,"type":"content","payload":{"content":{"speaker":"human","blocks":[{"type":"text","text":"a"}]}}}`),
	} {
		same(t, map[string]string{"tool": tool, "cwd": "/srv"}, only(t, text).Metadata)
	}
}

// A tool that crashed writes its next line straight after the torn one, wherever that was cut.
func TestLineGluedToATornOne(t *testing.T) {
	const code = `if (a) { b["c"] } } ] \ "`
	for name, c := range map[string]struct{ before, torn, glued, after string }{
		"claude-code": {claudeUser("1", "", "a", ""), claudeText("9", "1", "m", code), claudeUser("2", "1", code, ""), claudeUser("3", "2", "c", "")},
		"codex":       {lines(rollout("session_meta", `{"id":"s"}`)) + codexSays("user", "a"), codexSays("assistant", code), codexSays("user", code), codexSays("user", "c")},
	} {
		for cut := 1; cut < len(c.torn); cut++ {
			for _, zeros := range []string{"", "\x00\x00"} {
				o := read(lines(c.before, c.torn[:cut]+zeros+c.glued, c.after), "")
				if len(o.conversations) != 1 || sketch(o.conversations[0]) != "s [u: a | u: "+code+" | u: c]" || len(o.warnings) != 1 {
					t.Fatalf("%s, cut after %q: got %+v", name, c.torn[:cut], o)
				}
			}
		}
	}
}

func TestLostLineIsBridged(t *testing.T) {
	checkCases(t, []readCase{{
		name: "claude-code", text: lines(claudeUser("1", "", "a", ""), `{"type":"assistant","uuid":"2","mess`, claudeUser("3", "2", "c", "")),
		want: []string{"s [u: a | u: c]"}, warnings: []string{"f: line 2: invalid JSON", `f: line 3: its parent "2" is missing, so it follows line 1`},
	}, {
		name: "not to a sub-agent's line",
		text: lines(claudeUser("1", "", "a", ""), claudeUser("x", "", "task", `,"isSidechain":true`), `{"type":"assi`, claudeUser("3", "2", "c", "")),
		want: []string{"s [u: a | u: c]", "s/agent-x [u: task]"}, warnings: []string{"f: line 3: invalid JSON", `f: line 4: its parent "2" is missing, so it follows line 1`},
	}, {
		name: "pi", text: lines(`{"type":"session","id":"s"}`, piSays(1, 0, "user", `"content":"a"`), `{"type":"mess`, piSays(3, 2, "user", `"content":"c"`)),
		want: []string{"s [u: a | u: c]"}, warnings: []string{"f: line 3: invalid JSON", "f: line 4: its parent"},
	}})
}

func TestClaudeAttachments(t *testing.T) {
	attach := func(attachment string) string {
		return lines(claudeUser("1", "", "see", ""), claude("attachment", "2", "1", `,"attachment":`+attachment), claudeText("3", "2", "m", "ok"))
	}
	want := func(turn string) []string { return []string{"s [u: see | u: " + turn + " | a: ok]"} }
	checkCases(t, []readCase{
		{name: "text", text: attach(`{"type":"file","filename":"a.go","content":{"type":"text","file":{"content":"x"}}}`), want: want("[Attached file: a.go]\n```\nx\n```")},
		{name: "image", text: attach(`{"type":"file","filename":"a.png","content":{"type":"image","file":{"base64":"AA==","type":"image/png"}}}`), want: want("[Attached file: a.png] <image/png>")},
		{name: "PDF", text: attach(`{"type":"file","filename":"a.pdf","content":{"type":"pdf","file":{"base64":"AA=="}}}`), want: want("[Attached file: a.pdf] <application/pdf>")},
		{name: "notebook", text: attach(`{"type":"file","filename":"a.ipynb","content":{"type":"notebook","file":{"cells":[1]}}}`), want: want("[Attached file: a.ipynb]\n```\n[1]\n```")},
		{name: "directory", text: attach(`{"type":"directory","path":"src","content":"a.go"}`), want: want("[Attached directory: src]\n```\na.go\n```")},
		{name: "selection", text: attach(`{"type":"selected_lines_in_ide","filename":"a.go","content":"x"}`), want: want("[Selected lines: a.go]\n```\nx\n```")},
		{name: "memory", text: attach(`{"type":"nested_memory","path":"NOTES.md","content":{"content":"x"}}`), want: want("[Attached file: NOTES.md]\n```\nx\n```")},
		{name: "instructions", text: attach(`{"type":"instructions","files":[{"path":"NOTES.md","content":"x"}]}`), want: want("[Attached file: NOTES.md]\n```\nx\n```")},
		{name: "a reminder", text: attach(`{"type":"todo_reminder","content":[]}`), want: []string{"s [u: see | a: ok]"}},
		{
			name: "in the last line", text: lines(claudeUser("1", "", "see", ""), claude("attachment", "2", "1", `,"attachment":{"type":"directory","path":"d","content":"a"}`)),
			want: []string{"s [u: see | u: [Attached directory: d]\n```\na\n```]"},
		},
	})
}

func TestCodexInstructionsKeepDeveloperMessages(t *testing.T) {
	h := newHistory()
	text := lines(rollout("session_meta", `{"id":"s","base_instructions":{"text":"TXT_base"}}`), codexSays("developer", "TXT_rules"), codexSays("user", "TXT_ask"))
	store(t, h, only(t, text))
	same(t, []string{"TXT_base", "TXT_rules", "TXT_ask"}, markers(export(t, h, "s", provider.Anthropic), ""))

	h = newHistory()
	store(t, h, only(t, text+rollout("compacted", `{"message":"TXT_recap"}`)))
	same(t, []string{"TXT_base", "TXT_ask", "TXT_recap"}, markers(export(t, h, "s", provider.Anthropic), ""))
}

func TestCodexUsageAddsUp(t *testing.T) {
	count := func(last, total string) string {
		return rollout("event_msg", `{"type":"token_count","info":{"last_token_usage":{"input_tokens":`+last+`},"total_token_usage":{"input_tokens":`+total+`}}}`)
	}
	call := rollout("response_item", `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}`)
	output := rollout("response_item", `{"type":"function_call_output","call_id":"c","output":"ok"}`)
	ask, answer := codexSays("user", "a"), codexSays("assistant", "A")
	for name, c := range map[string]struct {
		lines []string
		want  []int
	}{
		"after the items, and repeated": {[]string{ask, call, count("1", "1"), output, count("1", "1"), answer, count("2", "3")}, []int{1, 2}},
		"two responses in one turn":     {[]string{ask, answer, count("1", "1"), call, output, count("2", "3"), answer, count("4", "7")}, []int{3, 4}},
		"alike, but two":                {[]string{ask, count("1", "1"), call, output, count("1", "2"), answer}, []int{1, 1}},
		"a response that left no item":  {[]string{ask, count("1", "1"), answer, count("2", "3"), ask, count("4", "7"), answer}, []int{3, 4}},
	} {
		var got []int
		for _, turn := range only(t, lines(rollout("session_meta", `{"id":"s"}`))+lines(c.lines...)).Turns {
			if turn.Role == canonical.RoleAssistant {
				got = append(got, turn.Usage.Input)
			}
		}
		t.Run(name, func(t *testing.T) { same(t, c.want, got) })
	}
}

func TestCompactionThatNamesALaterLine(t *testing.T) {
	boundary := claude("system", "1", "", `,"subtype":"compact_boundary","logicalParentUuid":"3"`)
	c := only(t, lines(boundary, claudeUser("2", "1", "so far", `,"isCompactSummary":true`), claudeText("3", "2", "m", "ok")))
	same(t, "s [summary: so far | a: ok]", sketch(c))
}

func TestCodexAnswersOfTwoTasksStayApart(t *testing.T) {
	c := only(t, lines(rollout("session_meta", `{"id":"s"}`), codexSays("assistant", "A"), rollout("event_msg", `{"type":"task_started"}`), codexSays("assistant", "recap")))
	same(t, "s [a: A | a: recap]", sketch(c))
}

func TestCodexUsageRecordIsCountedOnce(t *testing.T) {
	record := lines(rollout("session_meta", `{"id":"s"}`), codexSays("assistant", "A"), rollout("token_usage_record", `{"usage":{"input_tokens":9}}`))
	for _, text := range []string{record, record + rollout("event_msg", `{"type":"token_count","info":{"last_token_usage":{"input_tokens":9}}}`)} {
		same(t, canonical.Usage{Input: 9}, only(t, text).Turns[0].Usage)
	}
}

// A resumed session begins with lines that have the id of an older one.
func TestEditionOfAResumedSession(t *testing.T) {
	const older = `,"sessionId":"older"`
	attached := `,"attachment":{"type":"directory","path":"d","content":"a"}`
	log := func(attachment string) string {
		return lines(claudeUser("1", "", "a", older), claude("attachment", "2", "1", attachment+older), claudeUser("3", "2", "b", ""))
	}
	h, first := newHistory(), only(t, log(""))
	first.Turns[0].Metadata = nil // as the first edition stored it
	store(t, h, first)
	_, stored := migrate(t, h, write(t, filepath.Join(t.TempDir(), "log.jsonl"), log(attached)))
	same(t, 0, added(stored))
}

func TestATitleThatWasClearedStaysSo(t *testing.T) {
	h := migrateFault(t, "claude-titles")
	same(t, nil, h.Conversation("t1").Label(t.Context(), history.LabelChange{Title: new("")}))
	migrate(t, h, "../testdata/faults/claude-titles")
	same(t, "", load(t, h, "t1").Title)
}
