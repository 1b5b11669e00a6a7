package stream

import "github.com/histstore/histstore/internal/jsonx"

// Delta is a piece of an answer's text or reasoning. It is valid UTF-8, and never empty.
type Delta struct {
	Text      string
	Reasoning bool
}

// Deltas passes text to the caller in whole characters.
type Deltas struct {
	fn         func(Delta)
	characters jsonx.Joiner
	reasoning  bool // of the last piece
}

// Say passes on a piece of text.
func (d *Deltas) Say(v *jsonx.Value) { d.Emit(v, false) }

// Think passes on a piece of reasoning.
func (d *Deltas) Think(v *jsonx.Value) { d.Emit(v, true) }

// Emit passes on a piece of either, if v is a string.
func (d *Deltas) Emit(v *jsonx.Value, reasoning bool) {
	if d.fn == nil || v.Kind() != jsonx.String || v.Empty() {
		return
	}
	text := v.Str()
	if reasoning != d.reasoning || !d.characters.Continues(text) {
		d.flush()
	}
	d.reasoning = reasoning
	d.send(d.characters.Join(text))
}

// flush gives up waiting for the second half of a surrogate pair.
func (d *Deltas) flush() { d.send(d.characters.Flush()) }

func (d *Deltas) send(text string) {
	if text != "" {
		d.fn(Delta{text, d.reasoning})
	}
}
