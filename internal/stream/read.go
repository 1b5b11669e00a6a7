package stream

import (
	"errors"
	"fmt"
	"io"

	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// maxTraffic bounds a stream's bytes. It is above the limit of an answer because
// providers wrap each token in some hundred bytes that are not kept.
const maxTraffic = 8 * stored.MaxTurnSize

// Format is a format that an answer may be in.
type Format struct {
	Name     string
	Protocol *Protocol
	// IsAnswer tells its answers from those of the first format with that protocol. It may be nil.
	IsAnswer func(*jsonx.Value) bool
	// Blocks reads the pieces of its answers, if there are events to send.
	Blocks events.Format
}

// Read reads an answer in one of the formats: a JSON response, server-sent events, JSON
// lines, a JSON array of chunks, or binary event frames. It keeps the first choice only.
// If want is empty the format is detected. onDelta, if not nil, is called as a stream's text
// arrives, and never for a JSON response.
//
// A provider's error is an [*Error]. If a stream carries one, or breaks off
// ([ErrCut]), response is what had arrived, or nil if no content had. There,
// unfinished arguments are a string of the bytes so far, and unfinished
// reasoning has no signature.
func Read(formats []Format, want string, r io.Reader, onDelta func(Delta)) (response *jsonx.Value, format string, err error) {
	return ReadWithEvents(formats, want, r, onDelta, nil)
}

// ReadWithEvents is [Read], and tells sender of a stream's blocks as they arrive. The caller finishes it.
func ReadWithEvents(formats []Format, want string, r io.Reader, onDelta func(Delta), sender *events.Sender) (response *jsonx.Value, format string, err error) {
	a := &answer{formats: formats, format: want, measureAt: stored.MaxTurnSize}
	a.draft.Events = sender
	a.draft.fn = onDelta
	for i := range formats {
		if formats[i].Name == want {
			a.want = &formats[i]
		}
	}
	if want != "" && a.want == nil {
		return nil, "", fmt.Errorf("unknown format %q", want)
	}
	response, err = a.read(newSource(r))
	return response, a.format, err
}

// answer is the state of one [Read].
type answer struct {
	formats []Format
	want    *Format // nil to detect it
	first   *Format // the first with the answer's protocol, once that is known
	format  string

	assembler Assembler
	draft     Draft
	stray     string // the first event, while none has fitted a format
	measureAt int    // the traffic at which the draft could be past the limit
}

func (a *answer) read(src *source) (*jsonx.Value, error) {
	for {
		e, err := src.next()
		if err != nil {
			return a.end(a.stopped(err))
		}
		if err := a.recognize(e); err != nil {
			return a.end(err)
		}
		if src.framing == values && a.assembler == nil {
			if a.first == nil {
				return nil, a.notAnAnswer(e.Data.JSON())
			}
			if a.first.Protocol.IsResponse(e.Data) {
				return a.whole(e.Data, src)
			}
		}
		if last, err := a.add(e); last || err != nil {
			return a.end(err)
		}
		if a.tooLarge(src.meter.total) {
			return nil, errTooLarge
		}
	}
}

// whole returns a response that was not streamed.
func (a *answer) whole(response *jsonx.Value, src *source) (*jsonx.Value, error) {
	if src.more() {
		return nil, errors.New("more text follows the response")
	}
	if choose := a.first.Protocol.Choose; choose != nil {
		return response, choose(response)
	}
	return response, nil
}

// recognize learns the format from an event, and returns the error that it holds.
func (a *answer) recognize(e Event) error {
	var protocol *Protocol
	if f := a.formatOf(e); f != nil {
		protocol = f.Protocol
		if a.first == nil {
			a.first = f
		}
	}
	if a.first != nil && a.want == nil {
		a.detect(e.Data)
	}
	if err := errorIn(e, protocol); err != nil {
		return err
	}
	if a.first != nil && a.want != nil && a.first.Protocol != a.want.Protocol {
		return fmt.Errorf("the answer is in the %s format, not %s", a.first.Name, a.want.Name)
	}
	return nil
}

// formatOf returns the first format whose protocol recognizes an event, or nil.
func (a *answer) formatOf(e Event) *Format {
	if a.first != nil && a.first.Protocol.Recognizes(e) {
		return a.first
	}
	for i := range a.formats {
		if a.formats[i].Protocol.Recognizes(e) {
			return &a.formats[i]
		}
	}
	return nil
}

// detect picks among the formats with the answer's protocol. The first event to show a vendor decides.
func (a *answer) detect(v *jsonx.Value) {
	if a.format != "" && a.format != a.first.Name {
		return
	}
	a.format = a.first.Name
	for _, f := range a.formats {
		if f.Protocol == a.first.Protocol && f.IsAnswer != nil && f.IsAnswer(v) {
			a.format = f.Name
		}
	}
}

func (a *answer) add(e Event) (last bool, err error) {
	if a.first == nil {
		if a.stray == "" && e.Data != nil && e.Kind() != "ping" {
			a.stray = e.Data.JSON()
		}
		return false, nil
	}
	if a.assembler == nil {
		a.draft.Events.SetFormat(a.format, a.first.Blocks)
		a.assembler = a.first.Protocol.Assemble(&a.draft)
	}
	return a.assembler.Add(e)
}

// stopped says what it means that the source has no more events.
func (a *answer) stopped(err error) error {
	switch {
	case !errors.Is(err, errEnd):
		return err
	case a.draft.MayEnd:
		return nil
	case a.first == nil && a.stray != "":
		return a.notAnAnswer(a.stray)
	default:
		return ErrCut
	}
}

func (a *answer) notAnAnswer(text string) error {
	if a.want != nil {
		return fmt.Errorf("not an answer in the %s format: it begins %s", a.want.Name, excerpt(text))
	}
	return fmt.Errorf("not an answer in any known format: it begins %s", excerpt(text))
}

// tooLarge measures the draft only as often as it could have outgrown the limit.
func (a *answer) tooLarge(traffic int) bool {
	if traffic < a.measureAt {
		return false
	}
	room := stored.MaxTurnSize - a.draft.Root.size()
	a.measureAt = traffic + max(room, stored.MaxTurnSize/8)
	return room < 0 || traffic > maxTraffic
}

// end returns the response so far, with the cause of its being incomplete, if any.
func (a *answer) end(cause error) (*jsonx.Value, error) {
	a.draft.flush()
	if a.assembler == nil || errors.Is(cause, stored.ErrTooLarge) {
		return nil, cause
	}
	hasContent := a.assembler.Finish()
	if !hasContent && cause != nil {
		return nil, cause
	}
	text := a.draft.Root.append(nil)
	if len(text) > stored.MaxTurnSize {
		return nil, errTooLarge
	}
	response, err := jsonx.ParseString(jsonx.View(text))
	if err != nil {
		return nil, errors.Join(cause, fmt.Errorf("the assembled answer: %w", err))
	}
	return response, cause
}
