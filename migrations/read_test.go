package migrations_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/provider"
)

func chat(text string) string { return `{"messages":[{"role":"user","content":"` + text + `"}]}` }

func TestDocuments(t *testing.T) {
	checkCases(t, []readCase{
		{name: "a request", text: chat("a"), want: []string{"[u: a]"}},
		{name: "lists, one on a line", text: lines(`[{"role":"user","content":"a"}]`, `[{"role":"user","content":"b"}]`), want: []string{"[u: a]", "[u: b]"}},
		{name: "a list of conversations", text: "[\n" + chat("a") + ",\n" + chat("b") + "]", want: []string{"[u: a]", "[u: b]"}},
		{name: "formats differ by line", text: lines(chat("a"), `{"contents":[{"parts":[{"text":"b"}]}]}`, `[{"type":"human","data":{"content":"c"}}]`), want: []string{"[u: a]", "[u: b]", "[u: c]"}},
		{name: "steps by line", text: lines(`{"type":"user_input","content":[{"type":"text","text":"a"}]}`, `{"type":"google_search_call","id":"s"}`, `{"type":"google_search_result","call_id":"s"}`, `{"type":"model_output","content":[{"type":"text","text":"b"}]}`), want: []string{"[u: a | a: <google_search_call> <google_search_result> b]"}},
		{name: "canonical", text: `{"histstore":1,"id":"x","turns":[{"role":"user","blocks":[{"kind":"text","text":"a"}]}]}`, want: []string{"x [u: a]"}},
		{name: "its own id", text: `{"id":7,"messages":[{"role":"user","content":"a"}]}`, want: []string{"7 [u: a]"}},
		{
			name: "bad lines among good ones", text: lines(`{"name":"x"}`, chat("a"), chat("b")[:20], `{"messages":[{"role":"x"}]}`, `{"role":"user"}`, chat("c")),
			want:     []string{"[u: a]", "[u: c]"},
			failures: []string{"f: line 1: cannot tell the format", "f: line 3: invalid JSON", `f: line 4: messages[0]: role "x"`, "f: line 5: this is one message"},
		},
		{name: "a torn last line", text: chat("a") + "\n" + chat("b")[:20], want: []string{"[u: a]"}, warnings: []string{"f: line 2: the last line is cut short"}},
		{name: "a bad line in one conversation", text: lines(`{"role":"user","content":"a"}`, `{"role":user}`, `{"role":"user","content":"c"}`), failures: []string{"f: line 2: invalid JSON"}},
		{name: "Latin-1", text: lines(chat("a"), chat("\xe9"), chat("\xe8")), want: []string{"[u: a]", "[u: \xe9]", "[u: \xe8]"}, warnings: []string{"f: line 2: some bytes are not UTF-8"}},
		{name: "empty", text: "\r\n", failures: []string{"f: the file is empty"}},
		{name: "cut", text: "{\n \"messages\": [\n  {\"role\":\"user\"},\n  {", failures: []string{"f: line 4: invalid JSON"}},
		{name: "a cut list with an element on each line", text: "[\n" + `{"role":"user","content":"a"}` + "\n" + `{"role":"user","content":"b"}`, failures: []string{"f: line "}},
		{name: "not JSON", text: "role,content\n" + chat("a"), failures: []string{`f: line 1: invalid JSON: want an object or a list, not "role,content"`}},
		{name: "deep", text: `{"messages":` + strings.Repeat("[", 1e6), failures: []string{"f: line 1: JSON is nested deeper"}},
		{name: "an unknown format", text: chat("a"), from: "x", failures: []string{`f: unknown format "x": use openai-chat`}},
	})
}

func TestSystemPromptBesideASourcesMessages(t *testing.T) {
	h := newHistory()
	store(t, h, only(t, `{"id":"x","system":"TXT_a","messages":[{"role":"system","content":"TXT_b"},{"role":"user","parts":[{"type":"text","text":"TXT_c"}]}]}`))
	same(t, []string{"TXT_a", "TXT_b", "TXT_c"}, markers(export(t, h, "x", provider.Anthropic), ""))
}

func TestMarksOfAnotherFormat(t *testing.T) {
	const gateway = `{"model":"m","messages":[{"role":"user","content":"a","providerOptions":{}},{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"}}]}]}`
	checkCases(t, []readCase{
		{name: "a gateway's request with the AI SDK's options", text: gateway, want: []string{"[u: a | a: f#c({})]"}},
		{name: "Cursor", text: lines(`{"role":"user","message":{"content":[{"type":"text","text":"a"}]}}`), failures: []string{"f: line 1: this looks like a transcript of Cursor"}},
		{name: "as Cursor, in a table", text: `{"chat_id":1,"role":"user","message":{"content":[{"type":"text","text":"a"}]}}`, failures: []string{`f: line 1: conversation "1": "content" is an object`}},
		{name: "Qwen Code", text: claude("user", "1", "", `,"message":{"role":"user","parts":[{"text":"a"}]}`), failures: []string{"f: line 1: this looks like a log of Qwen Code"}},
		{name: "another with Claude Code's links", text: claude("user", "1", "", `,"message":{"role":"user","blocks":[{"text":"a"}]}`), failures: []string{`f: line 1: the message has no "content"`}},
	})
}

func TestPeopleAreNeverMerged(t *testing.T) {
	pair := func(ann, bob string) string {
		return `[{"role":"user","content":"a",` + ann + `},{"role":"assistant","content":"A"},{"role":"user","content":"b",` + bob + `},{"role":"assistant","content":"B"}]`
	}
	refused := func(name string) []string {
		return []string{`f: line 1: the column "` + name + `" seems to tell conversations apart`}
	}
	checkCases(t, []readCase{
		{name: "a table in a wrapper", text: `{"count":2,"messages":[` + row("x", "a", "") + "," + row("y", "b", "") + `]}`, want: []string{"x [u: a]", "y [u: b]"}},
		{name: "another id in a wrapper", text: `{"messages":` + pair(`"dialog":1`, `"dialog":2`) + `}`, failures: refused("dialog")},
		{name: "an id on the users' rows", text: pair(`"customer_id":1`, `"customer_id":2`), failures: refused("customer_id")},
		{name: "an address", text: pair(`"email":"a@x"`, `"email":"b@x"`), failures: refused("email")},
		{name: "a nested id", text: pair(`"chat":{"id":1}`, `"chat":{"id":2}`), failures: refused("chat.id")},
		{name: "one person", text: pair(`"email":"a@x"`, `"email":"a@x"`), want: []string{"[u: a | a: A | u: b | a: B]"}},
		{name: "a group's chat", text: `{"id":"g","messages":` + pair(`"email":"a@x"`, `"email":"b@x"`) + `}`, want: []string{"g [u: a | a: A | u: b | a: B]"}},
	})
	var ids []string
	opts := migrations.ReadOptions{Columns: migrations.Columns{ConversationID: "chat.id"}}
	for c, err := range migrations.Read(strings.NewReader(`[{"role":"user","content":"a","chat":{"id":1}},{"role":"user","content":"b","chat":{"id":2}}]`), "f", opts) {
		same(t, nil, err)
		ids = append(ids, c.ID)
	}
	same(t, []string{"1", "2"}, ids)
}

func TestTextBesideTheMessages(t *testing.T) {
	const ask = `{"role":"user","content":"a"}`
	checkCases(t, []readCase{
		{name: "an answer beside a history", text: `{"history":[` + ask + `],"response":"b"}`, failures: []string{`f: line 1: "response" holds a part of the conversation`}},
		{name: "an answer in a row", text: row("x", "a", `,"response":"b"`), failures: []string{`f: line 1: conversation "x": "response" holds a part`}},
		{name: "parts beside a row's empty content", text: `{"chat_id":"x","role":"user","content":"","contentParts":[{"text":"a"}]}`, failures: []string{`f: line 1: conversation "x": the message is empty, and "contentParts"`}},
		{name: "reasoning in a row", text: `{"chat_id":"x","role":"assistant","message_type":"thinking","content":"Hm."}`, failures: []string{`f: line 1: conversation "x": "message_type" says`}},
		{
			name: "parts in a string", text: `{"chat_id":"x","role":"user","content":"{\"format\":2,\"parts\":[{\"type\":\"text\",\"text\":\"a\"}]}"}`,
			failures: []string{`f: line 1: conversation "x": "content" is an object`},
		},
		{
			name: "text that stays metadata", text: `[{"role":"user","content":"a","contextItems":[{"content":"b"}]}]`,
			want: []string{"[u: a]"}, warnings: []string{`f: line 1: the field "contextItems" holds text`},
		},
		{name: "an archive of another kind", text: strings.Repeat("\x00", 257) + "ustar", failures: []string{"f: this is a tar archive"}},
		{name: "a workbook", text: zipOf(t, "xl/workbook.xml", "<a/>"), failures: []string{"f: this is a spreadsheet"}},
	})
	same(t, "s", only(t, `{"instructions":"s","messages":[`+ask+`]}`).Turns[0].Setup.System)
}

func TestAnAppsTimeIsTheTurns(t *testing.T) {
	for _, text := range []string{`[{"role":"user","content":"a","ts":1770109200000}]`, `{"model":"m","messages":[{"role":"user","content":"a","createdAt":"2026-02-03T09:00:00Z"}]}`} {
		same(t, time.Date(2026, 2, 3, 9, 0, 0, 0, time.UTC), only(t, text).Turns[0].Time)
	}
}

func TestLabelsAreNeverSent(t *testing.T) {
	c := only(t, `{"conversation_id":"x","owner":"ann","title":"T","temperature":1,"messages":[{"role":"user","content":"a"}]}`)
	same(t, []string{"x", "ann", "T", `{"temperature":1,"messages":[]}`}, []string{c.ID, c.Owner, c.Title, string(c.Turns[0].Setup.Settings)})

	c = only(t, `{"model":"m","session_id":"x","messages":[{"role":"user","content":"a"}]}`)
	same(t, []string{"", `{"model":"m","session_id":"x","messages":[]}`}, []string{c.ID, string(c.Turns[0].Setup.Settings)})
}

func TestUndetected(t *testing.T) {
	for _, text := range []string{`{"name":"x"}`, `[1]`, `[{"a":1}]`, `[]`} {
		var got error
		for _, err := range migrations.Read(strings.NewReader(text), "f", migrations.ReadOptions{}) {
			got = err
		}
		if !errors.Is(got, provider.ErrUndetected) {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestReadStops(t *testing.T) {
	for _, text := range []string{lines(chat("a"), chat("b")), lines(row("x", "a", ""), row("y", "b", "")), sample(t, "claude-code-tree.jsonl")} {
		n := 0
		for _, err := range migrations.Read(strings.NewReader(text), "f", migrations.ReadOptions{}) {
			same(t, nil, err)
			n++
			break
		}
		same(t, 1, n)
	}
}

func TestLongLine(t *testing.T) {
	long := strings.Repeat("x", 15<<20)
	same(t, len(long), len(only(t, lines(piHeader, piSays(1, 0, "user", `"content":"`+long+`"`))).Turns[0].Text()))
}

func zipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return b.String()
}

func indented(text string) string {
	var out bytes.Buffer
	for line := range strings.Lines(text) {
		if json.Indent(&out, []byte(line), "", "\t") != nil {
			return text
		}
	}
	return out.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	role := regexp.MustCompile(`("(?:role|speaker)":\s*")\w`)
	for _, s := range index(t) {
		text := sample(t, s.File)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		clean := read(text, "")
		for name, o := range map[string]outcome{
			"named":     read(text, s.Format),
			"mark":      read("\uFEFF"+text, ""),
			"UTF-16":    read(wide, ""),
			"gzip":      read(zipped(text), ""),
			"CRLF":      read(strings.ReplaceAll("\n"+text, "\n", "\r\n\r\n"), ""),
			"one line":  read(strings.ReplaceAll(text, "\n", ""), ""),
			"indented":  read(indented(text), ""),
			"capitals":  read(role.ReplaceAllStringFunc(text, func(m string) string { return m[:len(m)-1] + strings.ToUpper(m[len(m)-1:]) }), ""),
			"as a list": read(asList(s.File, text), ""),
		} {
			t.Run(s.File+"/"+name, func(t *testing.T) {
				same(t, clean.conversations, o.conversations)
				same(t, nil, append(o.failures, o.warnings...))
			})
		}
	}
}

func asList(name, text string) string {
	if !strings.HasSuffix(name, ".jsonl") {
		return text
	}
	return "[" + strings.ReplaceAll(strings.TrimSpace(text), "\n", ",\n") + "]"
}

// FuzzRead checks that any input gives an error or well-formed trees, and that what is stored is stored once.
func FuzzRead(f *testing.F) {
	files, _ := os.ReadDir(samples)
	for _, file := range files {
		f.Add(sample(f, file.Name()))
	}
	for _, s := range appSamples {
		f.Add(readFile(f, "../testdata/sources/"+s.file))
	}
	f.Add(lines(row("x", "a", `,"key":"k"`), row("y", "b", `,"time":1770109200`)))
	f.Fuzz(func(t *testing.T, text string) {
		o := read(text, "")
		if len(o.conversations)+len(o.failures) == 0 {
			t.Fatal("neither a conversation nor an error")
		}
		for _, c := range o.conversations {
			h, batch := newHistory(), []canonical.Conversation{c, c}
			got, err := h.ImportAll(t.Context(), batch, history.ImportOptions{Branch: true})
			if err != nil || got[0].Err == nil && (got[1].Err != nil || got[1].Added > 0) {
				t.Fatalf("got %+v, %v", got, err)
			}
		}
	})
}
