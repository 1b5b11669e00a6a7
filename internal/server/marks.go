package server

import (
	"maps"

	"github.com/histstore/histstore/canonical"
)

// What the server must know of a turn is JSON in its metadata, under these keys. It is stored, so members are only ever added.
const (
	responseKey = "histstore.response"
	inputKey    = "histstore.input"
	copyKey     = "histstore.copy"
)

// deletedNote is the note on an answer whose response was deleted.
const deletedNote = "histstore.deleted"

// A responseMark is on each answer that the server made. It has what the turn's setup lacks of the request.
type responseMark struct {
	Created        int64             `json:"created"`
	InConversation bool              `json:"in_conversation,omitzero"`
	Previous       string            `json:"previous,omitzero"`
	NotStored      bool              `json:"not_stored,omitzero"` // the request said store: false
	Encrypted      bool              `json:"encrypted,omitzero"`  // its reasoning items have encrypted_content
	Truncation     string            `json:"truncation"`
	Metadata       map[string]string `json:"metadata,omitempty"`
	// Instructions is their length. They are the start of the setup's system prompt.
	Instructions int `json:"instructions,omitzero"`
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

// markOf returns one of a turn's marks. One that a redaction has made unreadable counts as missing.
func markOf[T any](t *canonical.Turn, key string) (mark T, ok bool) {
	text, ok := t.Metadata[key]
	return mark, ok && unmarshal([]byte(text), &mark) == nil
}

// asMetadata returns the metadata of a turn with that mark.
func asMetadata(key string, mark any) map[string]string {
	text, _ := marshal(mark) // a mark holds only strings and numbers
	return map[string]string{key: string(text)}
}

// setMark leaves the metadata that t shared with other turns as it was.
func setMark(t *canonical.Turn, key string, mark any) {
	metadata := map[string]string{}
	maps.Copy(metadata, t.Metadata)
	maps.Copy(metadata, asMetadata(key, mark))
	t.Metadata = metadata
}

// identityOf says which turn the ids of t's items name.
func identityOf(t *canonical.Turn) copyMark {
	if mark, ok := markOf[copyMark](t, copyKey); ok {
		return mark
	}
	return copyMark{Key: t.Key}
}
