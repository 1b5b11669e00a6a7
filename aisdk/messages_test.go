package aisdk_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/aisdk"
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

var (
	question = canonical.User("Q")
	thought  = canonical.Block{Kind: canonical.KindReasoning, Text: "Hm.", Signature: "SECRET"}
	picture  = canonical.Attachment("image/png", []byte("hi"))
)

func partial(t canonical.Turn) canonical.Turn {
	t.Partial = true
	return t
}

func linked(url string) canonical.Block {
	return canonical.Block{Kind: canonical.KindMedia, Media: &canonical.Media{Type: "image/png", URL: url}}
}

func decoded(t *testing.T, format provider.Format, body string) []canonical.Turn {
	c, err := provider.Decode(format, []byte(body))
	check(t, err)
	return c.Turns
}

func TestMessages(t *testing.T) {
	tests := []struct {
		name         string
		turns        []canonical.Turn
		want, report []string
	}{{
		name: "a tool loop is one message, also across a summary",
		turns: []canonical.Turn{
			canonical.System("SECRET"), question,
			canonical.Assistant("", thought, canonical.Call("a", "f", `{"n": 1}`), canonical.Call("b", "g", "")),
			canonical.ErrorResult("b", "no"), canonical.Result("a", `[1]`), canonical.Summary("SECRET"), canonical.Assistant("A"),
		},
		want: []string{
			"k2 user: text Q",
			`k3 assistant: step-start | reasoning done Hm. | tool-f output-available {"n":1} [1] | tool-g output-error {} no | step-start | text done A`,
		},
		report: []string{"1 setting", "3 reasoning", "6 window"},
	}, {
		name: "only objects and arrays are values",
		turns: []canonical.Turn{
			canonical.Assistant("", canonical.Call("a", "f", `{"n":`), canonical.Call("b", "g", `{"a":[{"\u005f_proto__":1}]}`)),
			canonical.Result("a", "1.10"),
		},
		want: []string{`k1 assistant: step-start | tool-f output-available "{\"n\":" "1.10" | tool-g input-available "{\"a\":[{\"\\u005f_proto__\":1}]}"`},
	}, {
		name: "a late result goes to its call, and an orphan is reported",
		turns: []canonical.Turn{
			canonical.Assistant("", canonical.Call("a", "f", `{}`)), question, canonical.Result("a", "late"), canonical.Result("a", "again"),
		},
		want:   []string{`k1 assistant: step-start | tool-f output-available {} "late"`, "k2 user: text Q"},
		report: []string{"4 orphan-result"},
	}, {
		name: "partial answers",
		turns: []canonical.Turn{
			partial(canonical.Assistant("Once")), question,
			partial(canonical.Assistant("So", canonical.Call("a", "f", `{}`), canonical.Call("b", "g", `{"n`))),
		},
		want: []string{
			"k1 assistant: step-start | text streaming Once", "k2 user: text Q",
			`k3 assistant: step-start | text done So | tool-f input-available {} | tool-g output-error "{\"n" The call was cut off.`,
		},
	}, {
		name: "attachments",
		turns: []canonical.Turn{
			canonical.User("", picture, linked("https://example.com/a.png")),
			canonical.Assistant("", canonical.Call("a", "f", `{}`)), canonical.Result("a", "R", picture),
			canonical.User("", linked("javascript:alert(1)")),
		},
		want: []string{
			"k1 user: file data:image/png;base64,aGk= | file https://example.com/a.png",
			`k2 assistant: step-start | tool-f output-available {} [{"type":"text","text":"R"},{"type":"file","mediaType":"image/png","url":"data:image/png;base64,aGk="}]`,
			"k4 user: text",
		},
		report: []string{"4 media"},
	}, {
		name: "built-in calls",
		turns: append(decoded(t, provider.OpenAIResponses, `{"input":[
			{"type":"web_search_call","id":"ws_1","status":"completed"},
			{"type":"shell_call","call_id":"a","status":"completed","action":{"commands":["ls"]}},
			{"type":"shell_call","call_id":"b","status":"completed","action":{"commands":[]},"environment":{"type":"container_reference"}}]}`),
			canonical.Result("a", "a.go")),
		want:   []string{`k1 assistant: step-start | tool-shell output-available {"commands":["ls"]} "a.go" | tool-shell input-available {"commands":[]} true`},
		report: []string{"1 foreign-data"},
	}}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var report []string
			messages := load(t, chatOf(t, test.turns...), aisdk.Options{Report: func(c provider.Change) {
				report = append(report, fmt.Sprint(c.Seq, " ", c.Kind))
			}})
			equal(t, outline(t, messages), test.want)
			equal(t, report, test.report)
			data, err := json.Marshal(messages)
			check(t, err)
			if bytes.Contains(data, []byte("SECRET")) {
				t.Errorf("a secret is in %s", data)
			}
		})
	}
}

func TestOptions(t *testing.T) {
	chat := chatOf(t, canonical.User("", picture), canonical.Assistant("A", thought))
	messages := load(t, chat, aisdk.Options{HideReasoning: true, AttachmentURL: func(hash string) string { return "/files/" + hash[:8] }})
	equal(t, outline(t, messages), []string{"k1 user: file /files/8f434346", "k2 assistant: step-start | text done A"})
}

func TestMessagesFailsForBadTurns(t *testing.T) {
	_, err := aisdk.Messages(chatOf(t, question, question).Turns(t.Context(), history.TurnsOptions{Reverse: true}), aisdk.Options{})
	if !errors.Is(err, history.ErrInvalid) || !strings.Contains(err.Error(), "oldest first") {
		t.Errorf("in reverse: got %v", err)
	}
	_, err = aisdk.Messages(chatOf(t).Turns(t.Context(), history.TurnsOptions{}), aisdk.Options{})
	if !errors.Is(err, history.ErrNotFound) {
		t.Errorf("with no conversation: got %v", err)
	}
}

func TestMessagesMigrateBack(t *testing.T) {
	messages := load(t, chatOf(t,
		canonical.User("Q", picture),
		canonical.Assistant("So", thought, canonical.Call("a", "f", `{"n":1}`), canonical.Call("b", "g", "free text")),
		canonical.Result("a", `{"ok":true}`), canonical.ErrorResult("b", "no"), partial(canonical.Assistant("Once")),
		question, canonical.Assistant("", canonical.Call("c", "f", `{}`)),
	), aisdk.Options{})
	data, err := json.Marshal(messages)
	check(t, err)
	h := history.New(memory.New())
	for c, err := range migrations.Read(bytes.NewReader(data), "messages.json", migrations.ReadOptions{}) {
		check(t, err)
		c.ID = "back"
		_, err = h.Import(t.Context(), c, history.ImportOptions{})
		check(t, err)
	}
	equal(t, outline(t, load(t, h.Conversation("back"), aisdk.Options{})), outline(t, messages))
}
