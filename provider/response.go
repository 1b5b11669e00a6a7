package provider

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// Delta is a piece of an answer as it arrives.
type Delta struct {
	Text      string
	Reasoning bool
}

// Error is an error that the provider sent, as a body or within a stream.
type Error struct {
	Type, Message string
}

func (e *Error) Error() string { return (*stream.Error)(e).Error() }

// ErrCut is the error of a stream that ended before its last event.
var ErrCut = stream.ErrCut

// DecodeResponse reads an answer: a JSON response, or a stream of any kind that
// the format has. If f is empty it is detected. Of several choices the first is
// taken. onDelta may be nil; it also gets the text of an answer that is not streamed.
//
// A stream that breaks off, or carries an [*Error], gives that error together
// with what had arrived, as a turn marked Partial. With any other error the
// turn is zero.
func DecodeResponse(f Format, body io.Reader, onDelta func(Delta)) (canonical.Turn, error) {
	if f != "" {
		if _, err := lookup(f); err != nil {
			return canonical.Turn{}, err
		}
	}
	streamed := false
	response, detected, err := stream.Read(string(f), body, func(d stream.Delta) {
		if streamed = true; onDelta != nil {
			onDelta(Delta(d))
		}
	})
	if refusal, ok := errors.AsType[*stream.Error](err); ok {
		err = (*Error)(refusal)
	}
	if response == nil {
		return canonical.Turn{}, err
	}
	turn, readErr := readAnswer(Format(detected), response)
	if readErr != nil {
		return canonical.Turn{}, errors.Join(err, readErr)
	}
	turn.Partial = turn.Partial || err != nil
	for _, b := range turn.Blocks {
		if reasoning := b.Kind == canonical.KindReasoning; !streamed && onDelta != nil && b.Text != "" && (reasoning || b.Kind == canonical.KindText) {
			onDelta(Delta{b.Text, reasoning})
		}
	}
	return turn, err
}

// answer is what a response holds.
type answer struct {
	message *jsonx.Value
	items   []*jsonx.Value // in place of message
	origin  canonical.Origin
	stop    string
	usage   canonical.Usage
}

func readAnswer(f Format, response *jsonx.Value) (canonical.Turn, error) {
	d, err := lookup(f)
	if err != nil {
		return canonical.Turn{}, err
	}
	a := d.answer(response)
	if a.message.Kind() == jsonx.Object {
		a.message.Set("role", jsonx.Text("assistant"))
		dropBlanks(a.message)
		for _, call := range a.message.Get("tool_calls").Items() {
			dropBlanks(call)
		}
		a.items = []*jsonx.Value{a.message}
	}
	r := reader{dialect: d}
	if r.history("output", jsonx.List(a.items...)); r.err != nil {
		return canonical.Turn{}, fmt.Errorf("%s response: %w", f, r.err)
	}
	a.origin.Format = string(f)
	turn := canonical.Turn{Role: canonical.RoleAssistant, Origin: a.origin, Stop: a.stop, Usage: a.usage}
	for _, t := range r.turns {
		turn.Blocks, turn.Wire = append(turn.Blocks, t.Blocks...), t.Wire
	}
	turn.Partial = stream.StoppedShort(a.stop) && slices.ContainsFunc(turn.Calls(), func(b canonical.Block) bool { return stream.Unfinished(&turn, b) })
	return turn, nil
}

// dropBlanks removes the members that vendors fill with nothing, such as a
// function_call with no name, and refuse when they come back.
func dropBlanks(v *jsonx.Value) {
	for _, member := range slices.Clone(v.Members()) {
		if blankValue(member) && !slices.Contains([]string{"content", "function", "index", "reasoning_content"}, member.Name) {
			v.Delete(member.Name)
		}
	}
}

func blankValue(v *jsonx.Value) bool {
	if members := v.Members(); len(members) > 0 {
		return !slices.ContainsFunc(members, func(m *jsonx.Value) bool { return !blankValue(m) && m.JSON() != "0" })
	}
	return v.Empty()
}
