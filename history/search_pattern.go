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
	probe := p.probe()
	places := len(text) - len(p) + 1
	for at := 0; at < places; {
		at += probe.skip(jsonx.Bytes(text[at:]))
		for end := min(at+wordBytes, places); at < end; at++ {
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

// A probe tests two bytes of a pattern, at as many places at once as a word has bytes.
type probe struct {
	early, last           int    // their indexes in the pattern
	earlyValue, lastValue uint64 // repeated in each byte, as is the mask
	mask                  uint64 // of both, and without the high bit
}

const (
	wordBytes = 8
	ones      = 0x0101010101010101
	highBits  = 0x80 * ones
)

func (p pattern) probe() probe {
	early, last := 0, len(p)-1
	if p[0].value >= 0xC0 {
		early = 1 // most letters of a script share their first byte
	}
	mask := p[early].mask & p[last].mask &^ 0x80
	return probe{early, last, ones * uint64(p[early].value), ones * uint64(p[last].value), ones * uint64(mask)}
}

// misses has the high bit set in the byte of each place at which the pattern does not begin.
// Adding 0x7F carries into that bit from any difference.
func (p *probe) misses(atEarly, atLast []byte) uint64 {
	differences := (binary.LittleEndian.Uint64(atEarly) ^ p.earlyValue) | (binary.LittleEndian.Uint64(atLast) ^ p.lastValue)
	return differences&p.mask + 0x7F*ones
}

// skip returns a number of leading places in text at which the pattern does not begin.
func (p *probe) skip(text []byte) int {
	const stride = 4 * wordBytes
	atLast := text[p.last:]
	atEarly := text[p.early:][:len(atLast)]
	at := 0
	for ; at+stride <= len(atLast); at += stride {
		e, l := atEarly[at:at+stride:at+stride], atLast[at:at+stride:at+stride]
		misses := p.misses(e, l) & p.misses(e[8:], l[8:]) & p.misses(e[16:], l[16:]) & p.misses(e[24:], l[24:])
		if misses&highBits != highBits {
			break
		}
	}
	for at+wordBytes <= len(atLast) && p.misses(atEarly[at:], atLast[at:])&highBits == highBits {
		at += wordBytes
	}
	return at
}
