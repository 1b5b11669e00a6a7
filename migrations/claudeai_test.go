package migrations_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

func claudeAIChat(messages ...string) string {
	return `[{"uuid":"c","name":"T","summary":"S","account":{"uuid":"me"},"chat_messages":[` + strings.Join(messages, ",") + `]}]`
}

func claudeAIAnswer(blocks string) string {
	return claudeAIChat(`{"uuid":"1","sender":"human","text":"a"}`, `{"uuid":"2","sender":"assistant","text":"copy","content":[`+blocks+`]}`)
}

func claudeAISays(id, parent, sender, text string) string {
	return fmt.Sprintf(`{"uuid":%q,"parent_message_uuid":%q,"sender":%q,"text":%q}`, id, parent, sender, text)
}

func claudeAISaysAt(second int, sender, text string) string {
	return fmt.Sprintf(`{"uuid":%q,"sender":%q,"text":%[1]q,"created_at":"2024-01-01T00:00:%02[3]dZ"}`, text, sender, second)
}

func TestClaudeAI(t *testing.T) {
	const root = "00000000-0000-4000-8000-000000000000"
	branches := claudeAIChat(claudeAISays("1", root, "human", "a"), claudeAISays("3", "1", "assistant", "A"), claudeAISays("2", "1", "assistant", "B"))
	checkCases(t, []readCase{{
		name: "the last message leads", text: branches, want: []string{"c [u: a | a: B | +1]"},
	}, {
		name: "a named leaf leads", text: strings.Replace(branches, `"name"`, `"current_leaf_message_uuid":"3","name"`, 1),
		want: []string{"c [u: a | a: A | +1]"},
	}, {
		name: "an old export that lacks a time keeps its order, whatever its ids",
		text: claudeAIChat(`{"uuid":"1","sender":"human","text":"a","created_at":"2026-01-02T00:00:00Z"}`, `{"uuid":"1","sender":"assistant","text":"A","created_at":"2026-01-01T00:00:00Z"}`, `{"sender":"human","text":"b","content":[]}`),
		want: []string{"c [u: a | a: A | u: b]"},
	}, {
		name: "an old export is ordered by time, with the human first",
		text: claudeAIChat(claudeAISaysAt(2, "human", "b"), claudeAISaysAt(1, "assistant", "A"), claudeAISaysAt(1, "human", "a"), claudeAISaysAt(2, "assistant", "B")),
		want: []string{"c [u: a | a: A | u: b | a: B]"},
	}, {
		name: "exchanges with one time stay apart",
		text: claudeAIChat(claudeAISaysAt(1, "human", "a"), claudeAISaysAt(1, "assistant", "A"), claudeAISaysAt(1, "human", "b"), claudeAISaysAt(1, "assistant", "B")),
		want: []string{"c [u: a | a: A | u: b | a: B]"},
	}, {
		name: "a document is named once",
		text: claudeAIChat(`{"sender":"human","content":[{"type":"document","title":"a","file_uuid":"f"},{"type":"document","title":"b.pdf","file_uuid":"g"},{"type":"text","text":"a"}],"files":[{"file_uuid":"f","file_name":"a.pdf"}]}`),
		want: []string{"c [u: a [Attachment not in the export: a.pdf] [Attachment not in the export: b.pdf]]"},
	}, {
		name: "a document in an answer", text: claudeAIAnswer(`{"type":"document","title":"a.pdf","file_uuid":"f"}`),
		want: []string{"c [u: a | a: [Attachment not in the export: a.pdf]]"},
	}, {
		name: "a document with text of its own", text: claudeAIAnswer(`{"type":"document","file_uuid":"f","text":"x"}`),
		failures: []string{`f: line 1: conversation "c": message "2": a part of the unknown type "document"`},
	}, {
		name: "both lists of files",
		text: claudeAIChat(`{"sender":"human","files":[],"files_v2":[{"file_name":"p.png"}]}`, `{"sender":"human","files":[{"file_name":"q.png"}],"files_v2":[{"file_name":"q.png","file_uuid":"q"}]}`),
		want: []string{"c [u: [Attachment not in the export: p.png] | u: [Attachment not in the export: q.png]]"},
	}, {
		name: "empty thinking", text: claudeAIAnswer(`{"type":"thinking","thinking":"","summaries":[],"signature":null}`), want: []string{"c [u: a]"},
	}, {
		name: "content in an unknown member", text: claudeAIChat(`{"sender":"assistant","text":"","pieces":[{"text":"A"}]}`),
		failures: []string{`f: line 1: conversation "c": message 1: the unknown member "pieces"`},
	}, {
		name: "a call in an unknown member", text: claudeAIChat(`{"sender":"assistant","text":"A","steps":[{"name":"f","input":{}}]}`),
		failures: []string{`f: line 1: conversation "c": message 1: the unknown member "steps"`},
	}, {
		name: "calls and results part an answer",
		text: claudeAIAnswer(`{"type":"thinking","thinking":"t"},{"type":"tool_use","name":"artifacts","input":{"id":"x"}},{"type":"tool_result","name":"artifacts","content":[{"type":"text","text":"OK"}]},` +
			`{"type":"tool_use","id":"k","name":"f"},{"type":"tool_result","tool_use_id":"k","is_error":true,"content":"no"},{"type":"text","text":"A"}`),
		want: []string{`c [u: a | a: ~t artifacts#({"id":"x"}) | t: #=OK | a: f#k({}) | t: #k!no | a: A]`},
	}, {
		name: "the items of a result",
		text: claudeAIAnswer(`{"type":"tool_result","content":[{"type":"knowledge","title":"T","url":"U","text":"x"},{"type":"image","file_uuid":"i"},{"type":"local_resource","name":"n"}]},{"type":"tool_result","content":[],"structured_content":{"n":1}}`),
		want: []string{"c [u: a | t: #=T\nU\nx\n[Attachment not in the export: i]\n" + `{"type":"local_resource","name":"n"} | t: #={"n":1}]`},
	}, {
		name: "blocks that say nothing", text: claudeAIAnswer(`{"type":"token_budget"},{"type":"flag","flag":"x"},{"type":"text","text":" "},{"type":"voice_note","title":"T","text":"A"}`),
		want: []string{"c [u: a | a: T\nA]"},
	}, {
		name: "hidden thinking", text: claudeAIAnswer(`{"type":"thinking","thinking":"","summaries":[{"summary":"s"},{"summary":"t"}]}`),
		want: []string{"c [u: a | a: ~s\nt]"},
	}, {
		name: "thinking in old text", text: claudeAIAnswer(`{"type":"text","text":"A\n<antThinking>t</antThinking>\nB <antThinking>"}`),
		want: []string{"c [u: a | a: A ~t B <antThinking>]"},
	}, {
		name: "the app's additions to a prompt",
		text: claudeAIChat(`{"sender":"human","content":[{"type":"text","text":"a"},{"type":"injected_prompt_block","prompt":"p"}]}`),
		want: []string{"c [u: a | u: p]"},
	}, {
		name: "an upload is named once",
		text: claudeAIChat(`{"sender":"human","text":"a","attachments":[{"file_name":"n.txt","extracted_content":"x"}],"files":[{"file_name":"n.txt"},{"file_name":"p.png"}]}`),
		want: []string{"c [u: a <text/plain> [Attachment not in the export: p.png]]"},
	}, {
		name: "an empty chat", text: claudeAIAnswer(`{"text":"A"}`) + claudeAIChat(), want: []string{"c [u: a | a: A]"},
	}, {
		name: "an unknown block", text: claudeAIAnswer(`{"type":"new","text":"A"}`),
		failures: []string{`f: line 1: conversation "c": message "2": a part of the unknown type "new"`},
	}, {
		name: "an unknown sender", text: claudeAIChat(`{"role":"user","text":"a"}`),
		failures: []string{`f: line 1: conversation "c": message 1: unknown sender ""`},
	}, {
		name: "messages that are no list", text: `{"uuid":"c","chat_messages":"a"}`,
		failures: []string{`f: line 1: conversation "c": its chat_messages are a string`},
	}})
}

func TestClaudeAIKeepsDetails(t *testing.T) {
	c := only(t, claudeAIAnswer(`{"type":"thinking","thinking":"t","signature":"SIGNED"},{"type":"text","text":"A","citations":[{"details":{"url":"U"}},{"url":"U"}]}`))
	same(t, canonical.Labels{Title: "T", Metadata: map[string]string{"account": "me", "summary": "S"}}, c.Labels)
	same(t, map[string]string{"citations": "U"}, c.Turns[1].Metadata)
	h := newHistory()
	store(t, h, c)
	same(t, true, strings.Contains(export(t, h, "c", provider.Anthropic), "SIGNED"))
	same(t, false, strings.Contains(export(t, h, "c", provider.Gemini), "SIGNED"))
}

func TestClaudeAIKeepsASignatureWithNoText(t *testing.T) {
	c := only(t, claudeAIAnswer(`{"type":"thinking","thinking":"","signature":"SIGNED"},{"type":"text","text":"A"}`))
	same(t, "SIGNED", c.Turns[1].Blocks[0].Signature)
}
