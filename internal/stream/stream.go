// Package stream turns a provider's answer into its ordinary response, and back.
package stream

import (
	"errors"
	"fmt"
	"io"

	"github.com/histstore/histstore/internal/jsonx"
)

// Delta is a piece of an answer.
type Delta struct {
	Text      string
	Reasoning bool
}

// Error is a provider's own error.
type Error struct{ Type, Message string }

func (e *Error) Error() string { return fmt.Sprintf("%q", e.Message) }

// ErrCut says that a stream ended before its last event.
var ErrCut = errors.New("the stream ended before its last event")

// Read reads an answer.
func Read(format string, r io.Reader, onDelta func(Delta)) (resp *jsonx.Value, detected string, err error) {
	return nil, format, errors.ErrUnsupported
}

// Write writes a response as a stream.
func Write(w io.Writer, format string, resp *jsonx.Value) error { return errors.ErrUnsupported }
