package server

import (
	"maps"
	"strings"

	"github.com/histstore/histstore/canonical"
)

// What the server must know of a turn is JSON in its metadata, under these keys. It is stored, so members are only ever added.
// A mark must hold no text of a user's, as redaction passes over keys with this prefix.
const (
	markPrefix  = "histstore."
	responseKey = markPrefix + "response"
	inputKey    = markPrefix + "input"
	copyKey     = markPrefix + "copy"
)

// deletedNote is the note on an answer whose response was deleted.
const deletedNote = markPrefix + "deleted"

// A responseMark is on each answer that the server made. It has what the turn's setup and its other metadata lack of the request.
type responseMark struct {
	Created        int64  `json:"created"`
	InConversation bool   `json:"in_conversation,omitzero"`
	Previous       string `json:"previous,omitzero"`
	NotStored      bool   `json:"not_stored,omitzero"` // the request said store: false
	Encrypted      bool   `json:"encrypted,omitzero"`  // its reasoning items have encrypted_content
	Truncation     string `json:"truncation"`
	// SystemLines is how many lines at the end of the setup's system prompt are not the instructions, but system messages.
	SystemLines int `json:"system_lines,omitzero"`
	// Input and Body are digests of the request, by which a retry is known.
	Input string `json:"input"`
	Body  string `json:"body"`
}

// An inputMark is on the last turn of a request's input in a conversation.
type inputMark struct {
	Digest string `json:"digest,omitzero"`
	Turns  int    `json:"turns"`
}

// A copyMark is on a turn that takes the place of another, and keeps the ids of its items.
type copyMark struct {
	Key string `json:"key"` // of the first original
	// Items is set once one has been deleted, as the rest would be cut and numbered otherwise.
	Items []itemPlace `json:"items,omitempty"`
}

// markOf returns one of a turn's marks. One that cannot be read counts as missing.
func markOf[T any](t *canonical.Turn, key string) (mark T, ok bool) {
	text, ok := t.Metadata[key]
	return mark, ok && unmarshal([]byte(text), &mark) == nil
}

// setMark leaves the metadata that t shared with other turns as it was.
func setMark(t *canonical.Turn, key string, mark any) {
	text, _ := marshal(mark) // a mark holds only strings and numbers
	metadata := map[string]string{}
	maps.Copy(metadata, t.Metadata)
	metadata[key] = string(text)
	t.Metadata = metadata
}

func isMark(key string) bool { return strings.HasPrefix(key, markPrefix) }

// isAnswer reports whether a model made a turn through an export. Any other came from a client or an app.
func isAnswer(t *canonical.Turn) bool { return t.Request != nil }

// identityOf says which turn the ids of t's items name.
func identityOf(t *canonical.Turn) copyMark {
	if mark, ok := markOf[copyMark](t, copyKey); ok {
		return mark
	}
	return copyMark{Key: t.Key}
}
