package history

import (
	"encoding/binary"

	"github.com/histstore/histstore/internal/jsonx"
)

// A pattern is a run of bytes of which only some bits count, so that one
// comparison serves for all the cases of a letter.
type pattern []maskedByte

// A maskedByte matches b if b&mask == value.
type maskedByte struct{ mask, value byte }

// followedBy adds a character that has these spellings, all of one length.
// The bits in which they differ do not count.
func (p pattern) followedBy(spellings ...string) pattern {
	for i, first := range []byte(spellings[0]) {
		mask := byte(0xFF)
		for _, other := range spellings {
			mask &^= first ^ other[i]
		}
		p = append(p, maskedByte{mask, first & mask})
	}
	return p
}

// isIn reports whether p matches anywhere in text.
func (p pattern) isIn(text string) bool {
	if len(p) == 0 {
		return true
	}
	places := len(text) - len(p) + 1
	for at := 0; at < places; {
		at += p.skip(jsonx.Bytes(text[at:]))
		for end := min(at+8, places); at < end; at++ {
			if p.begins(text[at:]) {
				return true
			}
		}
	}
	return false
}

func (p pattern) begins(text string) bool {
	for i, b := range p {
		if text[i]&b.mask != b.value {
			return false
		}
	}
	return true
}

// skip returns a number of leading places in text at which p does not begin. It tests
// two of p's bytes, at eight places at once.
func (p pattern) skip(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	early := p.earlyProbe()
	last := len(p) - 1
	earlyMask, earlyValue := ones*uint64(p[early].mask), ones*uint64(p[early].value)
	lastMask, lastValue := ones*uint64(p[last].mask), ones*uint64(p[last].value)
	lasts := text[last:]
	earlies := text[early:][:len(lasts)]
	at := 0
	for ; at < len(lasts)-7; at += 8 {
		differences := binary.LittleEndian.Uint64(earlies[at:at+8])&earlyMask ^ earlyValue
		differences |= binary.LittleEndian.Uint64(lasts[at:at+8])&lastMask ^ lastValue
		hasZeroByte := (differences-ones)&^differences&highs != 0
		if hasZeroByte {
			break
		}
	}
	return at
}

// earlyProbe passes over a byte that begins a character of several, as most letters of a script share it.
func (p pattern) earlyProbe() int {
	if p[0].value >= 0xC0 {
		return 1
	}
	return 0
}
