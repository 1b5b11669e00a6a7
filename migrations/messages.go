package migrations

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// message is an entry of a list, with what its row says about it.
type message struct {
	*jsonx.Value
	line int

	key      string
	time     time.Time
	model    string
	usage    canonical.Usage
	metadata map[string]string
}

func (m *message) describe(t *canonical.Turn) {
	t.Key, t.Origin.Model = cmp.Or(m.key, t.Key), cmp.Or(t.Origin.Model, m.model)
	t.Time, t.Usage = cmp.Or(m.time, t.Time), cmp.Or(t.Usage, m.usage)
	for name, value := range m.metadata {
		note(&t.Metadata, name, value)
	}
}

// sourceOf names the source of a message that is in no wire format.
func sourceOf(msg *jsonx.Value) string {
	switch {
	case msg.Get("speaker") != nil && msg.Get("blocks") != nil:
		return llxprt
	case isLangChain(msg):
		return langChain
	}
	return ""
}

func isMessage(v *jsonx.Value) bool {
	return column(v, "role") != nil || v.Get("parts") != nil || sourceOf(v) != "" || isResponsesItem(v)
}

func isResponsesItem(v *jsonx.Value) bool {
	kind := v.Get("type").Str()
	return kind == "reasoning" || strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_call_output")
}

// turns reads the messages of one conversation, which are all in one format.
func (in *input) turnsIn(messages []message) ([]canonical.Turn, error) {
	source := sourceOf(messages[0].Value)
	if !in.allows(source, messages[0].Value) {
		return nil, at(messages[0].line, fmt.Errorf("this is not %s: its messages are of %s", in.from, cmp.Or(source, "a wire format")))
	}
	if source == "" {
		return wireTurns(wireFormat(in.from), messages)
	}
	read := in.langChainTurn
	if source == llxprt {
		read = func(m message) (canonical.Turn, error) { return in.llxprtTurn(m, canonical.Origin{}) }
	}
	var t tree
	for i, m := range messages {
		turn, err := read(m)
		if err != nil {
			return nil, at(m.line, fmt.Errorf("message %d: %w", i+1, err))
		}
		if turn.Role != "" {
			m.describe(&turn)
			t.push(turn)
		}
	}
	return t.turns, nil
}

// allows reports whether the format that was asked for has messages like first.
func (in *input) allows(source string, first *jsonx.Value) bool {
	switch {
	case in.from == "" || in.from == table || in.from == source:
		return true
	case source != "":
		return false
	}
	return wireFormat(in.from) != "" || in.from == llxprt && first.Get("parts") != nil // its checkpoints are Gemini's
}

func wireTurns(format provider.Format, messages []message) ([]canonical.Turn, error) {
	values := make([]*jsonx.Value, len(messages))
	for i, m := range messages {
		values[i] = m.Value
	}
	turns, err := decode(format, values...)
	if err != nil {
		return nil, blame(format, messages, values, err)
	}
	if len(turns) == len(messages) {
		for i := range turns {
			messages[i].describe(&turns[i])
		}
		return turns, nil
	}
	// A run of the model's own Responses items is one turn.
	i, inRun := -1, false
	for _, m := range messages {
		alone, err := decodeOne(provider.OpenAIResponses, m.Value)
		own := err == nil && alone.Role == canonical.RoleAssistant
		if !own || !inRun {
			i = min(i+1, len(turns)-1)
			m.describe(&turns[i])
		}
		inRun = own
	}
	return turns, nil
}

// blame finds the first message with which the list cannot be read.
func blame(format provider.Format, messages []message, values []*jsonx.Value, err error) error {
	good, bad := 0, len(messages)
	for bad-good > 1 {
		mid := (good + bad) / 2
		if _, shorter := decode(format, values[:mid]...); shorter != nil {
			bad, err = mid, shorter
		} else {
			good = mid
		}
	}
	return at(messages[bad-1].line, unindexed{err})
}

// unindexed drops the index in a list that only we made from an error's text.
type unindexed struct{ error }

func (e unindexed) Error() string {
	if index, cause, ok := strings.Cut(e.error.Error(), "]: "); ok && strings.HasPrefix(index, "[") {
		return cause
	}
	return e.error.Error()
}

func (e unindexed) Unwrap() error { return e.error }

func decode(format provider.Format, messages ...*jsonx.Value) ([]canonical.Turn, error) {
	c, err := provider.Decode(format, jsonx.List(messages...).Append(nil))
	return c.Turns, err
}

func decodeOne(format provider.Format, msg *jsonx.Value) (canonical.Turn, error) {
	turns, err := decode(format, msg)
	if err != nil {
		return canonical.Turn{}, unindexed{err}
	}
	return turns[0], nil
}
