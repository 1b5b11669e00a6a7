package stream

import (
	"unicode/utf16"

	"github.com/histstore/histstore/internal/jsonx"
)

// Delta is a piece of an answer's text or reasoning. It is valid UTF-8, and never empty.
type Delta struct {
	Text      string
	Reasoning bool
}

// Deltas passes text to the caller in whole characters.
type Deltas struct {
	fn   func(Delta)
	held Delta // the first half of a surrogate pair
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
	if low := surrogate(text); d.held.Text != "" && d.held.Reasoning == reasoning && low >= lowSurrogate {
		text = string(utf16.DecodeRune(surrogate(d.held.Text), low)) + text[surrogateSize:]
		d.held = Delta{}
	}
	d.flush()
	if n := len(text) - surrogateSize; n >= 0 {
		if last := surrogate(text[n:]); last != 0 && last < lowSurrogate {
			d.held = Delta{text[n:], reasoning}
			text = text[:n]
		}
	}
	if text != "" {
		d.fn(Delta{jsonx.ToValidText(text), reasoning})
	}
}

// flush gives up waiting for the second half of a pair.
func (d *Deltas) flush() {
	if d.held.Text != "" {
		d.fn(Delta{"\uFFFD", d.held.Reasoning})
		d.held = Delta{}
	}
}

const (
	surrogateSize = 3
	lowSurrogate  = 0xDC00
)

// surrogate returns the surrogate that s begins with, as [jsonx.Unescape] writes it, or 0.
func surrogate(s string) rune {
	if len(s) < surrogateSize || s[0] != 0xED || s[1] < 0xA0 {
		return 0
	}
	return 0xD000 | rune(s[1]&0x3F)<<6 | rune(s[2]&0x3F)
}
