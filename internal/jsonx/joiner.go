package jsonx

import "unicode/utf16"

// A Joiner makes valid text of the pieces of a string, which may part a surrogate pair.
type Joiner struct {
	high rune // the first half of a pair, which the last piece ended with
}

const (
	surrogateSize = 3
	lowSurrogate  = 0xDC00
)

// Join returns the whole characters of the next piece, which is as [Unescape] returns it.
func (j *Joiner) Join(piece string) string {
	if piece == "" {
		return ""
	}
	if j.Continues(piece) {
		piece = string(utf16.DecodeRune(j.high, surrogate(piece))) + piece[surrogateSize:]
		j.high = 0
	}
	lone := j.Flush()
	if n := len(piece) - surrogateSize; n >= 0 {
		if last := surrogate(piece[n:]); last != 0 && last < lowSurrogate {
			j.high = last
			piece = piece[:n]
		}
	}
	return lone + ToValidText(piece)
}

// Continues reports whether a piece begins with the second half of a pair that j waits for.
func (j *Joiner) Continues(piece string) bool { return j.high != 0 && surrogate(piece) >= lowSurrogate }

// Flush gives up waiting for the second half of a pair. It returns U+FFFD if it was waiting.
func (j *Joiner) Flush() string {
	if j.high == 0 {
		return ""
	}
	j.high = 0
	return "\uFFFD"
}

// surrogate returns the surrogate that s begins with, as [Unescape] writes it, or 0.
func surrogate(s string) rune {
	if len(s) < surrogateSize || s[0] != 0xED || s[1] < 0xA0 {
		return 0
	}
	return 0xD000 | rune(s[1]&0x3F)<<6 | rune(s[2]&0x3F)
}
