package jsonx

// AppendCompact appends valid JSON without its white space. It checks nothing, which
// makes it several times as fast as jsontext, and an export does it to every call.
func AppendCompact(dst []byte, s string) []byte {
	start := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i = closingQuote(s, i)
		case ' ', '\t', '\r', '\n':
			dst = append(dst, s[start:i]...)
			start = i + 1
		}
	}
	return append(dst, s[start:]...)
}

// closingQuote returns the offset of the quote that closes the string that opens at s[i].
func closingQuote(s string, i int) int {
	for i++; i < len(s); i++ {
		i += plainPrefix(s[i:])
		if i == len(s) || s[i] == '"' {
			return i
		}
		if s[i] == '\\' {
			i++
		}
	}
	return len(s)
}
