package aisdk_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/aisdk"
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store/memory"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// chatOf stores turns under the keys k1, k2 and so on.
func chatOf(t *testing.T, turns ...canonical.Turn) *history.Conversation {
	t.Helper()
	chat := history.New(memory.New()).Conversation("chat")
	for i, turn := range turns {
		turn.Key = fmt.Sprint("k", i+1)
		_, err := chat.Append(t.Context(), turn)
		check(t, err)
	}
	return chat
}

func load(t *testing.T, chat *history.Conversation, opts aisdk.Options) []aisdk.Message {
	t.Helper()
	skip := opts.AttachmentURL != nil
	messages, err := aisdk.Messages(chat.Turns(t.Context(), history.TurnsOptions{SkipAttachments: skip}), opts)
	check(t, err)
	return messages
}

// outline gives each message a line, with its id, its role and what its parts say.
func outline(t *testing.T, messages []aisdk.Message) []string {
	t.Helper()
	var lines []string
	for _, m := range messages {
		var parts []string
		for _, data := range m.Parts {
			parts = append(parts, describe(t, data))
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s", m.ID, m.Role, strings.Join(parts, " | ")))
	}
	return lines
}

// describe returns the values of a part or a chunk, without its ids.
func describe(t *testing.T, data []byte) string {
	t.Helper()
	var v struct {
		Type, State, Text, Delta, ToolName, ErrorText, URL, FinishReason string
		Input, Output, ProviderExecuted                                  json.RawMessage
	}
	check(t, json.Unmarshal(data, &v))
	values := []string{
		v.Type, v.State, v.Text, v.Delta, v.ToolName, string(v.Input), string(v.Output),
		v.ErrorText, v.URL, v.FinishReason, string(v.ProviderExecuted),
	}
	return strings.Join(strings.Fields(strings.Join(values, " ")), " ")
}
