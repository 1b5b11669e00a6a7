package jsonx

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Scalar is a string or a number met by [Rewrite].
type Scalar struct {
	Text     string // a string's text, or a number's spelling
	IsName   bool   // it is a member's name
	IsNumber bool
	Member   string // the name of the member that it is the value of, if any
	Depth    int    // how many objects and arrays hold it
}

// Rewrite passes each name, string and number of valid JSON through fn. One that
// changes is written as a string; all other bytes stay as they are.
func Rewrite(src string, fn func(Scalar) string) string {
	dec := jsontext.NewDecoder(bytes.NewBuffer(Bytes(src)), Lenient)
	var out []byte
	copied := 0
	member := ""
	for {
		kind := dec.PeekKind()
		if kind != '"' && kind != '0' {
			if _, err := dec.ReadToken(); err != nil {
				break
			}
			member = ""
			continue
		}
		raw, err := dec.ReadValue()
		if err != nil {
			break
		}
		end := int(dec.InputOffset())
		start := end - len(raw)

		s := Scalar{Text: src[start:end], IsName: readName(dec), IsNumber: kind == '0', Member: member, Depth: dec.StackDepth()}
		if !s.IsNumber {
			s.Text = Unescape(src[start+1 : end-1])
		}
		member = ""
		if s.IsName {
			member = s.Text
		}
		if text := fn(s); text != s.Text {
			out = append(out, src[copied:start]...)
			out = append(out, QuoteExact(text)...)
			copied = end
		}
	}
	if copied == 0 {
		return src
	}
	return View(append(out, src[copied:]...))
}

// readName reports whether the string that was just read is a member's name.
func readName(dec *jsontext.Decoder) bool {
	container, tokens := dec.StackIndex(dec.StackDepth())
	return container == '{' && tokens%2 == 1
}
