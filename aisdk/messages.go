// Package aisdk lets useChat, of Vercel's AI SDK, run on a Go back end.
//
// [Messages] gives a stored conversation as the SDK's UIMessages. [ReadPost] reads what
// useChat posts, and a [Writer] streams the answer as the SDK's UI message stream.
//
// The store is the source of truth. A message is the same, ids included, whether it was
// streamed or loaded later, and the history that a browser posts is never taken in.
// System prompts, tool definitions, signatures and metadata are never sent to a browser.
package aisdk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// A Message is a UIMessage. To add metadata, embed it in a struct of your own.
type Message struct {
	// ID is the key of the message's first turn. An edited message keeps the id of its first version.
	ID    string            `json:"id"`
	Role  canonical.Role    `json:"role"` // user or assistant
	Parts []json.RawMessage `json:"parts"`
}

// Options say what a browser is shown. Give the same to [Messages] and [NewWriter].
type Options struct {
	// HideReasoning leaves out the model's reasoning.
	HideReasoning bool
	// AttachmentURL returns where the app serves the attachment with that hash. It is for turns that are
	// read with [history.TurnsOptions.SkipAttachments]. Attachments that have their bytes become data URLs.
	AttachmentURL func(hash string) string
	// Report, if not nil, gets each thing that is left out.
	Report func(provider.Change)
}

// Messages returns a branch of stored turns, such as [history.Conversation.Turns] yields, as UIMessages.
//
// All that the assistant does between two user messages is one message, with a step for
// each of its turns and each result beside its call. So a page of turns should begin with a user's.
func Messages(turns iter.Seq2[canonical.Turn, error], opts Options) ([]Message, error) {
	list := newMessageList(opts)
	seq := 0
	for t, err := range turns {
		if err != nil {
			return nil, err
		}
		if t.Seq <= seq {
			return nil, fmt.Errorf("%w: want stored turns, oldest first, but seq %d follows %d", history.ErrInvalid, t.Seq, seq)
		}
		seq = t.Seq
		list.add(&t)
	}
	return list.encode()
}

// idKey names, in a turn's metadata, the id of an edited message. useChat keeps the id
// when a message is edited, but the new turn cannot have the old one's key.
const idKey = "ui_message_id"

func messageID(t *canonical.Turn) string { return cmp.Or(t.Metadata[idKey], t.Key) }

// A message is a [Message] whose calls may still get their results.
type message struct {
	id    string
	role  canonical.Role
	parts []*part
}

// A messageList groups turns into messages.
type messageList struct {
	converter
	messages []*message
}

func newMessageList(opts Options) *messageList {
	return &messageList{converter: newConverter(opts)}
}

func (l *messageList) add(t *canonical.Turn) {
	parts, _ := l.convert(t)
	switch {
	case isStep(t):
		answer := l.lastAnswer()
		if answer == nil {
			answer = &message{id: messageID(t), role: canonical.RoleAssistant}
			l.messages = append(l.messages, answer)
		}
		answer.parts = append(answer.parts, &part{Type: "step-start"})
		answer.parts = append(answer.parts, parts...)
	case isUserMessage(t):
		if len(parts) == 0 { // the SDK refuses a user message with no part
			parts = []*part{{Type: textType, Text: new("")}}
		}
		l.messages = append(l.messages, &message{messageID(t), canonical.RoleUser, parts})
	}
}

// lastAnswer returns the last message if it is the assistant's, and otherwise nil.
func (l *messageList) lastAnswer() *message {
	if n := len(l.messages); n > 0 && l.messages[n-1].role == canonical.RoleAssistant {
		return l.messages[n-1]
	}
	return nil
}

func (l *messageList) encode() ([]Message, error) {
	encoded := make([]Message, len(l.messages))
	for i, m := range l.messages {
		encoded[i] = Message{ID: m.id, Role: m.role}
		for _, p := range m.parts {
			data, err := json.Marshal(p)
			if err != nil {
				return nil, fmt.Errorf("message %q: %w", m.id, err)
			}
			encoded[i].Parts = append(encoded[i].Parts, data)
		}
	}
	return encoded, nil
}
