package record

import "github.com/vmihailenco/msgpack/v5/msgpcode"

// A cursor reads msgpack from a string without copying or allocating, which
// msgpack.Decoder cannot do. After an error it returns zero values.
type cursor struct {
	s   string
	bad bool
}

func (c *cursor) take(n int) string {
	if n < 0 || n > len(c.s) {
		c.s, c.bad = "", true
		return ""
	}
	taken := c.s[:n]
	c.s = c.s[n:]
	return taken
}

func (c *cursor) code() byte {
	if c.s == "" {
		c.bad = true
		return 0
	}
	code := c.s[0]
	c.s = c.s[1:]
	return code
}

func (c *cursor) bigEndian(size int) int {
	n := 0
	for _, b := range []byte(c.take(size)) {
		n = n<<8 | int(b)
	}
	return n
}

func (c *cursor) int() int {
	if len(c.s) > 0 && c.s[0] <= msgpcode.PosFixedNumHigh {
		n := int(c.s[0])
		c.s = c.s[1:]
		return n
	}
	return c.wideInt()
}

func (c *cursor) wideInt() int {
	switch code := c.code(); {
	case code >= msgpcode.NegFixedNumLow:
		return int(int8(code))
	case msgpcode.Uint8 <= code && code <= msgpcode.Uint64:
		return c.bigEndian(1 << (code - msgpcode.Uint8))
	case msgpcode.Int8 <= code && code <= msgpcode.Int64:
		size := 1 << (code - msgpcode.Int8)
		return c.bigEndian(size) << (64 - 8*size) >> (64 - 8*size)
	}
	c.bad = true
	return 0
}

// str reads a string or bytes.
func (c *cursor) str() string {
	switch code := c.code(); {
	case msgpcode.IsFixedString(code):
		return c.take(int(code & msgpcode.FixedStrMask))
	case msgpcode.Str8 <= code && code <= msgpcode.Str32:
		return c.take(c.bigEndian(1 << (code - msgpcode.Str8)))
	case msgpcode.Bin8 <= code && code <= msgpcode.Bin32:
		return c.take(c.bigEndian(1 << (code - msgpcode.Bin8)))
	}
	c.bad = true
	return ""
}

func (c *cursor) arrayLen() int { return c.length(msgpcode.FixedArrayLow, msgpcode.Array16) }
func (c *cursor) mapLen() int   { return c.length(msgpcode.FixedMapLow, msgpcode.Map16) }

// length never claims more elements than there are bytes left.
func (c *cursor) length(fixed, wide byte) int {
	n := -1
	switch code := c.code(); {
	case code&0xF0 == fixed:
		n = int(code & 0x0F)
	case code == wide || code == wide+1:
		n = c.bigEndian(2 << (code - wide))
	}
	if n < 0 || n > len(c.s) {
		c.s, c.bad = "", true
		return 0
	}
	return n
}

// tuple begins an array that must have n elements.
func (c *cursor) tuple(n int) {
	if c.arrayLen() != n {
		c.s, c.bad = "", true
	}
}

// pick reads an index into a list.
func pick[T any](c *cursor, list []T) T {
	i := c.int()
	if i < 0 || i >= len(list) {
		c.bad, i = true, 0
	}
	return list[i]
}
