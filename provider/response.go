package provider

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/stream"
)

// Delta is a piece of an answer as it arrives.
type Delta struct {
	Text      string
	Reasoning bool
}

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
	return DecodeResponseWith(f, body, ResponseOptions{OnDelta: onDelta})
}

// ResponseOptions are the choices of [DecodeResponseWith].
type ResponseOptions struct {
	// OnDelta gets text and reasoning as they arrive.
	OnDelta func(Delta)
	// OnEvent gets every block as it arrives, calls too.
	OnEvent func(Event)
}

// DecodeResponseWith is [DecodeResponse] with options.
func DecodeResponseWith(f Format, body io.Reader, opts ResponseOptions) (canonical.Turn, error) {
	restored, _ := body.(events.Restored)
	sender := newSender(opts.OnEvent, restored.Restorer)
	turn, err := decodeResponse(f, body, opts.OnDelta, sender)
	if restored.Restorer != nil {
		err = cmp.Or(restored.RestoreTurn(&turn), err)
	}
	sender.Finish(turn, formats.Find(turn.Origin.Format))
	return turn, err
}

func decodeResponse(f Format, body io.Reader, onDelta func(Delta), sender *events.Sender) (canonical.Turn, error) {
	if f != "" {
		if _, err := formats.Lookup(string(f)); err != nil {
			return canonical.Turn{}, err
		}
	}
	if onDelta == nil {
		onDelta = func(Delta) {}
	}
	streamed := false
	response, detected, err := formats.ReadResponse(string(f), body, func(d stream.Delta) {
		streamed = true
		onDelta(Delta(d))
	}, sender)
	err = withPublicError(err)
	if response == nil {
		return canonical.Turn{}, err
	}
	turn, readErr := formats.Find(detected).ReadAnswer(response)
	if readErr != nil {
		return canonical.Turn{}, errors.Join(err, readErr)
	}
	turn.Partial = turn.Partial || err != nil
	if !streamed {
		sendAsDeltas(turn.Blocks, onDelta)
	}
	return turn, err
}

// withPublicError returns err with an [*Error] in place of the stream's own.
func withPublicError(err error) error {
	refusal, ok := errors.AsType[*stream.Error](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, stream.ErrNotJSON):
		return fmt.Errorf("%w: %w", stream.ErrNotJSON, (*Error)(refusal))
	default:
		return (*Error)(refusal)
	}
}

func sendAsDeltas(blocks []canonical.Block, onDelta func(Delta)) {
	for _, b := range blocks {
		reasoning := b.Kind == canonical.KindReasoning
		if b.Text != "" && (reasoning || b.Kind == canonical.KindText) {
			onDelta(Delta{b.Text, reasoning})
		}
	}
}
