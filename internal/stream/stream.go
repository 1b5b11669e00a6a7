// Package stream turns whatever a provider answered into that provider's
// ordinary, non-streamed response, and a response back into a stream.
//
// Reading has two layers. A source cuts bytes into events, and knows no
// provider. An assembler adds one provider's events to a draft of the response,
// and knows no framing.
package stream

import (
	"errors"
	"fmt"
	"io"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// maxTraffic bounds a stream's bytes. It is above the limit of an answer because
// providers wrap each token in some hundred bytes that are not kept.
const maxTraffic = 8 * stored.MaxTurnSize

// Read reads an answer: a JSON response, server-sent events, JSON lines, a JSON
// array of chunks, or binary event frames. It keeps the first choice only. An
// empty format is detected. onDelta, if not nil, is called as a stream's text
// arrives, and never for a JSON response.
//
// A provider's error is an [*Error]. If a stream carries one, or breaks off
// ([ErrCut]), resp is what had arrived, or nil if no content had. There,
// unfinished arguments are a string of the bytes so far, and unfinished
// reasoning has no signature.
func Read(format string, r io.Reader, onDelta func(Delta)) (resp *jsonx.Value, detected string, err error) {
	if format != "" && families[format] == nil {
		return nil, "", fmt.Errorf("unknown format %q", format)
	}
	a := &answer{given: format, detected: format, deltas: deltas{fn: onDelta}, measureAt: stored.MaxTurnSize}
	resp, err = a.read(newSource(r))
	return resp, a.detected, err
}

// An assembler builds one family's response from its events.
type assembler interface {
	// add takes an event, and reports whether no more can follow.
	add(e event) (last bool, err error)
	// finish makes the draft a response, and reports whether it has any content.
	finish() bool
}

// draft is what assemblers work on.
type draft struct {
	root node
	*deltas
	mayEnd bool // for a family with no last event: the stream can end here
}

// answer is the state of one [Read].
type answer struct {
	given, detected string
	family          *family
	assembler       assembler
	draft           draft
	deltas          deltas
	stray           string // the first event, while none has fitted a format
	measureAt       int    // the traffic at which the draft could be past the limit
}

func (a *answer) read(src *source) (*jsonx.Value, error) {
	for {
		e, err := src.next()
		if err != nil {
			return a.end(a.stopped(err))
		}
		if src.framing == values && a.assembler == nil {
			if resp, whole, err := a.whole(e, src); whole {
				return resp, err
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

// whole reads a first JSON value as a complete response, unless it begins a stream.
func (a *answer) whole(e event, src *source) (resp *jsonx.Value, whole bool, err error) {
	if err := a.recognize(e); err != nil {
		return nil, true, err
	}
	switch {
	case a.family == nil:
		return nil, true, a.misfit(e.data.JSON())
	case !a.family.whole(e.data):
		return nil, false, nil
	case src.more():
		return nil, true, errors.New("more text follows the response")
	}
	return e.data, true, keepFirstChoice(e.data)
}

// recognize learns the format from an event, and returns the error that it holds.
func (a *answer) recognize(e event) error {
	if a.family == nil {
		if a.family = familyOf(e); a.family != nil && a.given == "" {
			a.detected = a.family.name
		}
	}
	if a.family == chatFamily && a.given == "" && a.detected == chatFamily.name {
		a.detected = chatVendor(e.data)
	}
	if err := errorIn(e); err != nil {
		return err
	}
	if a.family != nil && a.family != families[a.detected] {
		return fmt.Errorf("the answer is in the %s format, not %s", a.family.name, a.given)
	}
	return nil
}

func (a *answer) add(e event) (last bool, err error) {
	if err := a.recognize(e); err != nil {
		return false, err
	}
	if a.family == nil {
		if a.stray == "" && e.data != nil && e.kind() != "ping" {
			a.stray = e.data.JSON()
		}
		return false, nil
	}
	if a.assembler == nil {
		a.draft.deltas = &a.deltas
		a.assembler = a.family.assemble(&a.draft)
	}
	return a.assembler.add(e)
}

// stopped says what it means that the source has no more events.
func (a *answer) stopped(err error) error {
	switch {
	case !errors.Is(err, errEnd):
		return err
	case a.draft.mayEnd:
		return nil
	case a.family == nil && a.stray != "":
		return a.misfit(a.stray)
	default:
		return ErrCut
	}
}

func (a *answer) misfit(text string) error {
	if a.given != "" {
		return fmt.Errorf("not an answer in the %s format: it begins %s", a.given, excerpt(text))
	}
	return fmt.Errorf("not an answer in any known format: it begins %s", excerpt(text))
}

// tooLarge measures the draft only as often as it could have outgrown the limit.
func (a *answer) tooLarge(traffic int) bool {
	if traffic < a.measureAt {
		return false
	}
	room := stored.MaxTurnSize - a.draft.root.size()
	a.measureAt = traffic + max(room, stored.MaxTurnSize/8)
	return room < 0 || traffic > maxTraffic
}

// end returns the response so far, with the cause of its being incomplete, if any.
func (a *answer) end(cause error) (*jsonx.Value, error) {
	a.deltas.flush()
	if a.assembler == nil || errors.Is(cause, stored.ErrTooLarge) {
		return nil, cause
	}
	if content := a.assembler.finish(); !content && cause != nil {
		return nil, cause
	}
	text := a.draft.root.append(nil)
	if len(text) > stored.MaxTurnSize {
		return nil, errTooLarge
	}
	resp, err := jsonx.ParseString(jsonx.View(text))
	if err != nil {
		return nil, errors.Join(cause, fmt.Errorf("the assembled answer: %w", err))
	}
	return resp, cause
}
