package jsonx

import "strings"

// Scalar is a string or a number met by [Rewrite].
type Scalar struct {
	Text     string // a string's text, or a number's spelling
	IsName   bool   // it is a member's name
	IsNumber bool
	Member   string // the name of the member that it is the value of, if any
}

// Rewrite passes each name, string and number of valid JSON through fn. One that
// changes is written as a string; all other bytes stay as they are.
func Rewrite(src string, fn func(Scalar) string) string { return rewrite(src, "$", fn) }

// RewriteTemplate is [Rewrite] for a template.
func RewriteTemplate(src string, fn func(Scalar) string) string { return rewrite(src, "$$", fn) }

func rewrite(src, dollar string, fn func(Scalar) string) string {
	var out []byte
	copied, member := 0, ""
	for i := 0; i < len(src); {
		var end int
		s := Scalar{Member: member}
		switch c := src[i]; {
		case c == '"':
			end = stringEnd(src, i)
			s.Text = strings.ReplaceAll(Unescape(src[i+1:max(end-1, i+1)]), dollar, "$")
			s.IsName = strings.HasPrefix(strings.TrimLeft(src[end:], " \t\r\n"), ":")
		case c == '-' || '0' <= c && c <= '9':
			end = len(src) - len(strings.TrimLeft(src[i:], "+-.0123456789eE"))
			s.Text, s.IsNumber = src[i:end], true
		default:
			if c == ',' || c == '{' || c == '[' {
				member = ""
			}
			i++
			continue
		}
		if s.IsName {
			member = s.Text
		}
		if text := fn(s); text != s.Text {
			out = append(append(out, src[copied:i]...), QuoteExact(strings.ReplaceAll(text, "$", dollar))...)
			copied = end
		}
		i = end
	}
	if copied == 0 {
		return src
	}
	return View(append(out, src[copied:]...))
}
