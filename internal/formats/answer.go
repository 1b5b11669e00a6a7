package formats

import (
	"io"

	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

var answerFormats = func() []stream.Format {
	formats := make([]stream.Format, len(All))
	for i, f := range All {
		formats[i] = stream.Format{Name: f.Name, Protocol: f.Answers.Protocol, IsAnswer: f.Answers.IsAnswer, Blocks: f}
	}
	return formats
}()

// ReadResponse is [stream.ReadWithEvents] for an answer in any of the formats.
func ReadResponse(want string, r io.Reader, onDelta func(stream.Delta), sender *events.Sender) (response *jsonx.Value, format string, err error) {
	return stream.ReadWithEvents(answerFormats, want, r, onDelta, sender)
}
