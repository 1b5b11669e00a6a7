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

// deltas passes text to the caller in whole characters.
type deltas struct {
	fn   func(Delta)
	held Delta // the first half of a surrogate pair
}

func (d *deltas) say(v *jsonx.Value)   { d.emit(v, false) }
func (d *deltas) think(v *jsonx.Value) { d.emit(v, true) }

func (d *deltas) emit(v *jsonx.Value, reasoning bool) {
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
			text, d.held = text[:n], Delta{text[n:], reasoning}
		}
	}
	if text != "" {
		d.fn(Delta{jsonx.ToValidText(text), reasoning})
	}
}

// flush gives up waiting for the second half of a pair.
func (d *deltas) flush() {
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
