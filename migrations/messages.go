package migrations

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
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

// describe adds to a turn what the message's row says about it.
func (m *message) describe(t *canonical.Turn) {
	t.Key = cmp.Or(m.key, t.Key)
	t.Origin.Model = cmp.Or(t.Origin.Model, m.model)
	t.Time = cmp.Or(m.time, t.Time)
	t.Usage = cmp.Or(t.Usage, m.usage)
	for name, value := range m.metadata {
		setMetadata(&t.Metadata, name, value)
	}
}

// describeMore is describe for a later row of a turn, which keeps the key and the time of its first.
func (m message) describeMore(t *canonical.Turn) {
	t.Usage = t.Usage.Add(m.usage)
	m.key = ""
	m.time = t.Time
	m.describe(t)
}

func isMessage(v *jsonx.Value) bool {
	isWire := column(v, "role") != nil || v.Get("parts") != nil || formats.IsItem(v)
	return isWire || sourceOfMessages(v) != nil
}

// readerOf returns the source that reads a list of messages, or nil if they are in a wire format.
// Plain messages have no marks, and are then of the source that was asked for.
func (in *input) readerOf(messages []*jsonx.Value) *source {
	if s := sourceOfMessages(messages...); s != nil {
		return s
	}
	if s := sourceNamed(in.from); s != nil && s.plainMessages && len(messages) > 0 {
		return s
	}
	return nil
}

// turnsIn reads the messages of one conversation, which are all in one format, and names that.
func (in *input) turnsIn(messages []message) (turns []canonical.Turn, format string, err error) {
	values := valuesOf(messages)
	s := in.readerOf(values)
	if s != nil {
		if in.from != "" && in.from != table && in.from != s.name {
			return nil, "", at(messages[0].line, fmt.Errorf("this is not %s: its messages are of %s", in.from, s.name))
		}
		turns, err = s.readMessages(in, messages)
		return turns, s.name, err
	}
	if !in.allowsWire(values[0]) {
		return nil, "", at(messages[0].line, fmt.Errorf("this is not %s: its messages are of a wire format", in.from))
	}
	turns, err = wireTurns(wireFormat(in.from), messages)
	if err != nil {
		return nil, "", err
	}
	return turns, turns[0].Origin.Format, nil
}

// allowsWire reports whether the format that was asked for has wire messages like first.
func (in *input) allowsWire(first *jsonx.Value) bool {
	isLLxprtCheckpoint := in.from == llxprt && first.Get("parts") != nil // they are in Gemini's format
	return in.from == "" || in.from == table || isLLxprtCheckpoint || formats.Find(string(wireFormat(in.from))) != nil
}

func valuesOf(messages []message) []*jsonx.Value {
	values := make([]*jsonx.Value, len(messages))
	for i, m := range messages {
		values[i] = m.Value
	}
	return values
}

// eachMessage reads a list in which a message gives any number of turns, whatever its neighbours are.
func eachMessage(messages []message, read func(message) ([]canonical.Turn, error)) ([]canonical.Turn, error) {
	var t tree
	for i, m := range messages {
		turns, err := read(m)
		if err != nil {
			return nil, at(m.line, fmt.Errorf("message %d: %w", i+1, err))
		}
		for _, turn := range turns {
			m.describe(&turn)
			m.usage = canonical.Usage{} // it is counted once
			t.push(turn)
		}
	}
	return t.turns, nil
}

// oneOrNone returns a turn as a list, which is empty if the turn has no role.
func oneOrNone(t canonical.Turn, err error) ([]canonical.Turn, error) {
	if t.Role == "" || err != nil {
		return nil, err
	}
	return []canonical.Turn{t}, nil
}

func wireTurns(format provider.Format, messages []message) ([]canonical.Turn, error) {
	values := valuesOf(messages)
	turns, err := decode(format, values...)
	if err != nil {
		return nil, locateError(format, messages, values, err)
	}
	if len(turns) == len(messages) {
		for i := range turns {
			messages[i].describe(&turns[i])
		}
		return turns, nil
	}
	// Where the history is a list of items, a run of the model's own is one turn.
	i := -1
	inRun := false
	for _, m := range messages {
		alone, err := decodeOne(provider.Format(turns[0].Origin.Format), m.Value)
		own := err == nil && alone.Role == canonical.RoleAssistant
		if !own || !inRun {
			i = min(i+1, len(turns)-1)
			m.describe(&turns[i])
		} else {
			m.describeMore(&turns[i])
		}
		inRun = own
	}
	return turns, nil
}

// locateError places err at the first message with which the list cannot be read.
// It finds that by a binary search among the list's prefixes.
func locateError(format provider.Format, messages []message, values []*jsonx.Value, err error) error {
	good, bad := 0, len(messages)
	for bad-good > 1 {
		mid := (good + bad) / 2
		if _, prefixErr := decode(format, values[:mid]...); prefixErr != nil {
			bad = mid
			err = prefixErr
		} else {
			good = mid
		}
	}
	return at(messages[bad-1].line, unindexedError{err})
}

// An unindexedError leaves out the "[3]: " with which a decoder's error begins. That is
// an index in a list which this package made, and would mean nothing to the user.
type unindexedError struct{ error }

func (e unindexedError) Error() string {
	if index, cause, ok := strings.Cut(e.error.Error(), "]: "); ok && strings.HasPrefix(index, "[") {
		return cause
	}
	return e.error.Error()
}

func (e unindexedError) Unwrap() error { return e.error }

// decode reads a saved list of messages, in a format that is detected if it is empty.
func decode(format provider.Format, messages ...*jsonx.Value) ([]canonical.Turn, error) {
	c, err := formats.Input{Body: jsonx.List(messages...).Clone(), Format: formats.Find(string(format)), Saved: true}.Read()
	takeTimes(c.Turns)
	return c.Turns, err
}

// decodeOne reads a message that a source holds as its provider had it.
func decodeOne(format provider.Format, msg *jsonx.Value) (canonical.Turn, error) {
	c, err := provider.Decode(format, jsonx.List(msg).Append(nil))
	if err != nil {
		return canonical.Turn{}, unindexedError{err}
	}
	return c.Turns[0], nil
}
