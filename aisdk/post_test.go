package aisdk_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/aisdk"
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

func post(t *testing.T, chat *history.Conversation, messages string) error {
	p, err := aisdk.ReadPost(strings.NewReader(`{"id":"chat","messages":[` + messages + `]}`))
	if err != nil {
		return err
	}
	equal(t, p.ChatID, "chat")
	return p.Store(t.Context(), chat, aisdk.StoreOptions{BrowserTools: []string{"locate"}})
}

func userMessage(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"role":"user","parts":[{"type":"text","text":%q}]}`, id, text)
}

func withOutput(id, callID string) string {
	return fmt.Sprintf(`{"id":%q,"role":"assistant","parts":[{"type":"tool-locate","toolCallId":%q,"state":"output-available","output":"Bern"}]}`, id, callID)
}

func infoOf(t *testing.T, chat *history.Conversation) history.Info {
	info, err := chat.Info(t.Context())
	check(t, err)
	return info
}

// waitingChat ends with a call for the browser and one for the server.
func waitingChat(t *testing.T) (*history.Conversation, []canonical.Block) {
	chat := chatOf(t, question, canonical.Assistant("", canonical.Call("a", "locate", "{}"), canonical.Call("b", "pay", "{}")))
	calls, err := chat.Due(t.Context())
	check(t, err)
	return chat, calls
}

func TestRepeatedPostAddsNothing(t *testing.T) {
	chat, calls := waitingChat(t)
	for _, messages := range []string{withOutput("k2", calls[0].ID), userMessage("new", "Hi"), userMessage("new", "Edited")} {
		before := infoOf(t, chat)
		check(t, post(t, chat, messages))
		once := infoOf(t, chat)
		equal(t, once.Turns, before.Turns+1)
		check(t, post(t, chat, messages))
		equal(t, infoOf(t, chat), once)
	}
	equal(t, outline(t, load(t, chat, aisdk.Options{})), []string{
		"k1 user: text Q",
		`k2 assistant: step-start | tool-locate output-available {} "Bern" | tool-pay input-available {}`,
		"new user: text Edited",
	})
}

func TestRegeneratingKeepsTheOldAnswer(t *testing.T) {
	chat := chatOf(t, question, canonical.Assistant("A"))
	check(t, post(t, chat, userMessage("k1", "Q")))
	info := infoOf(t, chat)
	equal(t, []int{info.Head.Seq, info.Turns}, []int{1, 2})
}

func TestEditKeepsLinkedAttachments(t *testing.T) {
	chat := chatOf(t, canonical.User("Q", picture))
	messages := load(t, chat, aisdk.Options{AttachmentURL: func(hash string) string { return "/files/" + hash }})
	data, err := json.Marshal(messages[0])
	check(t, err)
	check(t, post(t, chat, string(data)))
	equal(t, infoOf(t, chat).Turns, 1)
	check(t, post(t, chat, strings.Replace(string(data), `"Q"`, `"Edited"`, 1)))
	equal(t, outline(t, load(t, chat, aisdk.Options{})), []string{"k1 user: text Edited | file data:image/png;base64,aGk="})
}

func TestEditKeepsResultsInTheSameTurn(t *testing.T) {
	chat := chatOf(t, decoded(t, provider.Anthropic, `[
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"R"},{"type":"text","text":"Q"}]}]`)...)
	check(t, post(t, chat, userMessage("k2", "Edited")))
	equal(t, outline(t, load(t, chat, aisdk.Options{})), []string{`k1 assistant: step-start | tool-f output-available {} "R"`, "k2 user: text Edited"})
}

func TestBadPostChangesNothing(t *testing.T) {
	chat, calls := waitingChat(t)
	withPart := func(part string) string { return `{"id":"new","role":"user","parts":[` + part + `]}` }
	before := infoOf(t, chat)
	for messages, want := range map[string]string{
		``:                           "no messages",
		`{`:                          "invalid character",
		`null`:                       "no id",
		`{"id":"a","role":"system"}`: `the role "system"`,
		withPart(``):                 "no text and no file",
		userMessage("k2", "Q"):       "not that of a user's message",

		withPart(`{"type":"text","text":1}`):                         "messages.parts.text",
		withPart(`{"type":"tool-pay"}`):                              `part 1: invalid input: a user's message takes text and files, not "tool-pay"`,
		withPart(`{"type":"file","url":"blob:a"}`):                   `"blob:a" is neither`,
		withPart(`{"type":"file","url":"data:image/png;base64,!!"}`): "not base64",

		withOutput("other", calls[0].ID):                            "not the last that is stored",
		withOutput("k2", calls[1].ID):                               `"pay", which is none of the BrowserTools`,
		withOutput("k2", calls[1].ID) + "," + userMessage("n", "Q"): `"pay", which is none of the BrowserTools`,
	} {
		err := post(t, chat, messages)
		if !errors.Is(err, history.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", messages, err, want)
		}
	}
	equal(t, infoOf(t, chat), before)
}

func TestPostToAnotherOwnersChat(t *testing.T) {
	h := history.New(memory.New())
	check(t, post(t, h.ForOwner("first").Conversation("chat"), userMessage("a", "Q")))
	for _, messages := range []string{userMessage("a", "Edited"), userMessage("b", "Q"), withOutput("c", "d")} {
		if err := post(t, h.ForOwner("second").Conversation("chat"), messages); !errors.Is(err, history.ErrNotFound) {
			t.Errorf("%s: got %v", messages, err)
		}
	}
}
