package migrations_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
)

func chatGPTChat(current int, nodes ...string) string {
	const shape = `[{"id":"c","title":"T","create_time":1770000000.5,"is_archived":true,"is_starred":null,"current_node":"%d","mapping":{"root":{"message":null,"parent":null},%s}}]`
	return fmt.Sprintf(shape, current, strings.Join(nodes, ","))
}

func chatGPTNode(id, parent int, role, rest string) string {
	link := "root"
	if parent > 0 {
		link = fmt.Sprint(parent)
	}
	role, name, _ := strings.Cut(role, " ")
	return fmt.Sprintf(`"%d":{"parent":%q,"message":{"author":{"role":%q,"name":%q},"create_time":%d,%s}}`, id, link, role, name, 1770000000+id, rest)
}

func chatGPTText(text string) string {
	return fmt.Sprintf(`"content":{"content_type":"text","parts":[%q]}`, text)
}

func chatGPTSays(id, parent int, role, text string) string {
	return chatGPTNode(id, parent, role, `"recipient":"all",`+chatGPTText(text))
}

func chatGPTCalls(id, parent int, tool, code string) string {
	return chatGPTNode(id, parent, "assistant", fmt.Sprintf(`"recipient":%q,"content":{"content_type":"code","text":%q}`, tool, code))
}

func chatGPTReturns(id, parent int, tool, text string) string {
	return chatGPTNode(id, parent, "tool "+tool, `"recipient":"assistant",`+chatGPTText(text))
}

func TestChatGPTContent(t *testing.T) {
	const image = `{"content_type":"image_asset_pointer","asset_pointer":"sediment://file_1"}`
	var cases []readCase
	for _, c := range []struct{ name, role, rest, want string }{
		{"code", "assistant", `"content":{"content_type":"code","language":"unknown","text":"x"}`, "a: ```\nx\n```"},
		{"thoughts", "assistant", `"content":{"content_type":"thoughts","thoughts":[{"summary":"s","content":"t"},{"summary":"u"}]}`, "a: ~s\nt ~u"},
		{"the analysis channel", "assistant", `"channel":"analysis",` + chatGPTText("t"), "a: ~t"},
		{"reasoning as a tool's message", "tool a8km123", chatGPTText("t"), "a: ~t"},
		{"custom instructions", "user", `"content":{"content_type":"user_editable_context","user_profile":"p","user_instructions":"i"}`, "u: p\ni"},
		{"older custom instructions", "system", chatGPTText("") + `,"metadata":{"user_context_message_data":{"about_user_message":"p","about_model_message":"i"}}`, "s: p\ni"},
		{"memory is not the model's speech", "assistant", `"content":{"content_type":"model_editable_context","model_set_context":"m"}`, "u: m"},
		{"a paired app", "system", `"content":{"content_type":"app_pairing_content","custom_instructions":"i","context_parts":[{"text":"t"}]}`, "s: i t"},
		{"output", "tool python", `"content":{"content_type":"execution_output","text":"o"},"metadata":{"aggregate_result":{"messages":[{"image_url":"file-service://file-2"},{}]}}`, "t: #=o\n[Attachment not in the export: file-2]"},
		{"citable output", "tool api", `"content":{"content_type":"citable_code_output","output_str":"o"}`, "t: #=o"},
		{"a page", "tool web", `"content":{"content_type":"sonic_webpage","title":"T","url":"U","text":"x"}`, "t: #=T\nU\nx"},
		{"a display", "tool browser", `"content":{"content_type":"tether_browsing_display","result":"r","summary":null}`, "t: #=r"},
		{"search results", "tool web", chatGPTText("") + `,"metadata":{"search_result_groups":[{"entries":[{"title":"T","url":"U","snippet":"s"}]}]}`, "t: #=T\nU\ns"},
		{"an error", "tool web", `"content":{"content_type":"system_error","name":"E","text":"x"}`, "t: #!E\nx"},
		{"a screen", "tool computer.do", `"content":{"content_type":"computer_output","state":{"url":"U"},"screenshot":` + image + `}`, "t: #=U\n[Attachment not in the export: file_1]"},
		{"an upload is named once", "user", `"content":{"content_type":"multimodal_text","parts":[` + image + `,"q"]},"metadata":{"attachments":[{"id":"file_1","name":"a.png"},{"id":"file-2","name":"b.pdf"}]}`,
			"u: [Attachment not in the export: a.png] q [Attachment not in the export: b.pdf]"},
		{"an image in place", "user", `"content":{"content_type":"multimodal_text","parts":[{"content_type":"image_asset_pointer","asset_pointer":"data:image/png;base64,AA=="}]}`, "u: <image/png>"},
		{"speech", "user", `"content":{"content_type":"multimodal_text","parts":[{"content_type":"audio_transcription","text":"q"},{"content_type":"real_time_user_audio_video_asset_pointer","audio_asset_pointer":{"asset_pointer":"sediment://file_1"}}]}`, "u: q"},
		{"speech with no transcript", "user", `"content":{"content_type":"multimodal_text","parts":[{"content_type":"audio_asset_pointer","asset_pointer":"sediment://file_1"}]}`, "u: [Attachment not in the export: file_1]"},
		{"markers", "assistant", chatGPTText("\ue203x\ue204\ue200cite\ue202turn0search1\ue201 \ue200entity\ue202[\"city\",\"Oslo\"]\ue201 \ue200video\ue202Tides\ue202turn0search2\ue201\ue200filecite\ue202turn0file0\ue202L1-L2\ue201\ue200cite\ue202tur"), "a: x Oslo Tides"},
		{"a marker's link", "assistant", chatGPTText("x \ue200cite\ue202turn0search1\ue201") + `,"metadata":{"content_references":[{"matched_text":" ","alt":"no"},{"matched_text":"\ue200cite\ue202turn0search1\ue201","alt":"([T](U))"}]}`, "a: x ([T](U))"},
		{"a user's private characters stay", "user", chatGPTText("\ue200x\ue201"), "u: \ue200x\ue201"},
	} {
		cases = append(cases, readCase{name: c.name, text: chatGPTChat(1, chatGPTNode(1, 0, c.role, c.rest)), want: []string{"c [" + c.want + "]"}})
	}
	checkCases(t, cases)
}

func TestChatGPT(t *testing.T) {
	ask := chatGPTSays(1, 0, "user", "a")
	call := chatGPTCalls(2, 1, "web.run", "x")
	answer := func(rest string) string { return chatGPTChat(2, ask, chatGPTNode(2, 1, "assistant", rest)) }
	checkCases(t, []readCase{{
		name: "several results of one call are one",
		text: chatGPTChat(6, ask, call, chatGPTReturns(3, 2, "web", ""), chatGPTReturns(4, 3, "web", "X"), chatGPTSays(5, 4, "system", ""), chatGPTReturns(6, 5, "web.run", "Y")),
		want: []string{"c [u: a | a: web.run#2(x) | t: #2=X\nY]"},
	}, {
		name: "results are joined along the oldest child alone",
		text: chatGPTChat(4, ask, call, chatGPTReturns(3, 2, "web", "X"), chatGPTReturns(5, 3, "web", "Z"), chatGPTReturns(4, 3, "web", "Y")),
		want: []string{"c [u: a | a: web.run#2(x) | t: #2=X\nY | +1]"},
	}, {
		name: "content in an unknown member", text: answer(chatGPTText("") + `,"pieces":[{"text":"A"}]`),
		failures: []string{`f: line 1: conversation "c": message "2": the unknown member "pieces"`},
	}, {
		name: "content in an unknown member of the content", text: answer(`"content":{"content_type":"text","body":"A"}`),
		failures: []string{`f: line 1: conversation "c": message "2": the unknown member "body"`},
	}, {
		name: "a call in an unknown member", text: answer(chatGPTText("A") + `,"steps":[{"name":"f","arguments":"{}"}]`),
		failures: []string{`f: line 1: conversation "c": message "2": the unknown member "steps"`},
	}, {
		name: "an empty message with text for display", text: answer(chatGPTText("") + `,"metadata":{"citations":[{"text":"x"}]},"mood":"calm"`),
		want: []string{"c [u: a]"},
	}, {
		name: "parallel calls",
		text: chatGPTChat(5, ask, call, chatGPTCalls(3, 2, "web.run", "y"), chatGPTReturns(4, 3, "web", "X"), chatGPTReturns(5, 4, "web", "Y")),
		want: []string{"c [u: a | a: web.run#2(x) | a: web.run#3(y) | t: #2=X | t: #3=Y]"},
	}, {
		name: "a call with no result does not take a later one",
		text: chatGPTChat(5, ask, call, chatGPTSays(3, 2, "assistant", "A"), chatGPTCalls(4, 3, "web.run", "y"), chatGPTReturns(5, 4, "web", "Y")),
		want: []string{"c [u: a | a: web.run#2(x) | a: A | a: web.run#4(y) | t: #4=Y]"},
	}, {
		name: "an empty result with no call", text: chatGPTChat(2, ask, chatGPTReturns(2, 1, "web", "")), want: []string{"c [u: a]"},
	}, {
		name: "a call in text", text: answer(`"recipient":"bio",` + chatGPTText("m")), want: []string{"c [u: a | a: bio#2(m)]"},
	}, {
		name: "a recap", text: answer(`"content":{"content_type":"reasoning_recap","content":"Thought for 2s"}`), want: []string{"c [u: a]"},
	}, {
		name: "an unknown type with no content", text: answer(`"content":{"content_type":"new"}`),
		want: []string{"c [u: a]"}, warnings: []string{`f: line 1: unknown type "new"`},
	}, {
		name: "an unknown type with content", text: answer(`"content":{"content_type":"new","text":"A"}`),
		failures: []string{`f: line 1: conversation "c": message "2": a part of the unknown type "new"`},
	}, {
		name: "an unknown part", text: answer(`"content":{"content_type":"multimodal_text","parts":[{"content_type":"new","text":"A"}]}`),
		failures: []string{`f: line 1: conversation "c": message "2": a part of the unknown type "new"`},
	}, {
		name: "content that is no object", text: answer(`"content":"A"`),
		failures: []string{`f: line 1: conversation "c": message "2": its content is a string`},
	}, {
		name: "an unknown role", text: chatGPTChat(1, chatGPTSays(1, 0, "critic", "a")),
		failures: []string{`f: line 1: conversation "c": message "1": unknown role "critic"`},
	}, {
		name: "a mapping that is no object", text: `{"id":"c","current_node":"1","mapping":[{}]}`,
		failures: []string{`f: line 1: conversation "c": its mapping is`},
	}, {
		name: "another app's mapping", text: `{"id":"c","mapping":{"1":{"parent":null,"message":{"fragments":[{"content":"a"}]}}}}`,
		failures: []string{"f: "},
	}})
}

func TestChatGPTKeepsDetails(t *testing.T) {
	c := only(t, chatGPTChat(2,
		chatGPTNode(1, 0, "user", chatGPTText("a")+`,"metadata":{"is_visually_hidden_from_conversation":true}`),
		chatGPTNode(2, 1, "assistant", chatGPTText("A")+`,"metadata":{"model_slug":"m","finish_details":{"type":"interrupted"}}`)))
	same(t, canonical.Labels{Title: "T", Metadata: map[string]string{"is_archived": "true"}}, c.Labels)
	same(t, time.UnixMilli(1770000000500).UTC(), c.Created)
	same(t, map[string]string{"hidden": "true", "injected": "true"}, c.Turns[0].Metadata)
	same(t, canonical.Origin{Format: "chatgpt", Provider: "openai", Model: "m"}, c.Turns[1].Origin)
	same(t, "interrupted", c.Turns[1].Stop)
	same(t, true, c.Turns[1].Partial)
}

func TestChatGPTForkAmongResultsOnlyAddsTurns(t *testing.T) {
	const untimed = `"0":{"parent":"3","message":{"author":{"role":"system"}}}`
	nodes := []string{
		chatGPTSays(1, 0, "user", "a"), chatGPTCalls(2, 1, "python", "x"), chatGPTReturns(3, 2, "python", "X"),
		chatGPTReturns(4, 3, "python", "Y"), chatGPTCalls(5, 4, "python", "z"), chatGPTReturns(6, 5, "python", "Z"),
	}
	for name, c := range map[string]struct {
		current, added int
		fork           []string
	}{
		"an answer":                    {6, 1, []string{chatGPTSays(7, 3, "assistant", "B")}},
		"a message with no time":       {7, 1, []string{untimed, strings.Replace(chatGPTSays(7, 3, "assistant", "B"), `"3"`, `"0"`, 1)}},
		"a return to the first result": {3, 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory()
			path := t.TempDir() + "/conversations.json"
			migrate(t, h, write(t, path, chatGPTChat(6, nodes...)))
			_, stored := migrate(t, h, write(t, path, chatGPTChat(c.current, append(c.fork, nodes...)...)))
			same(t, c.added, added(stored))
		})
	}
}
