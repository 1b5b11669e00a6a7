package jsonx

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzEscape holds the word-at-a-time escaper against encoding/json.
func FuzzEscape(f *testing.F) {
	for _, s := range []string{"", "plain text, longer than a word", "a\"b\\c\n\t\r\x00\x1f\x7f", "雨 🌧 \xff\xed\xa0\xbd", "       !\"#", "\xa2\xdc\x9f1234\"678"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if got := Unescape(Escape(s)); got != s {
			t.Fatalf("round trip gave %q", got)
		}
		var got string
		if err := json.Unmarshal([]byte(Quote(s)), &got); err != nil || utf8.ValidString(s) && got != s {
			t.Fatalf("encoding/json read %q, %v", got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, s := range []string{`{"a": [1.50, "x\u00e9\ud83d$", null, true], "a": {}}`, `[`, `{"a" 1}`, `1 2`, ``, `"\ud83d\ude00 \\"`, `{1:2}`, `[}`} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		v, err := ParseString(s)
		if errors.Is(err, ErrTooDeep) {
			return
		}
		if (err == nil) != json.Valid([]byte(s)) {
			t.Fatalf("Parse says %v, unlike encoding/json", err)
		}
		if err != nil {
			return
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, []byte(s)); err != nil || string(AppendCompact(nil, s)) != compact.String() {
			t.Fatalf("compacted to %s", AppendCompact(nil, s))
		}
		if back, err := ParseTemplate(v.Template()); err != nil || back.JSON() != v.JSON() {
			t.Fatalf("template %s gave %s, %v", v.Template(), back.JSON(), err)
		}
		if mended := ToValidJSON(s); !Valid(mended) || !utf8.ValidString(Must(mended).Str()) {
			t.Fatalf("mended to %s", mended)
		}
	})
}

func TestSyntaxErrorsSayWhere(t *testing.T) {
	for src, want := range map[string]string{
		"{\n \"é\": x}":           "line 2, column 7: invalid JSON",
		" ":                       "empty",
		`{"a":`:                   "unexpected EOF",
		"{} {}":                   "line 1, column 4: invalid JSON: more text",
		strings.Repeat("[", 1001): "limit of 1000",
	} {
		if _, err := ParseString(src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", src, err, want)
		}
	}
}

func TestTemplate(t *testing.T) {
	v := Must(`{"id":"1","text":"hi","cites":null,"note":"$5"}`)
	v.CutMember("id", "id")
	v.CutMember("cites", "cites")
	v.CutMember("more", "more")
	if got := v.Get("text").Cut("text").Str(); got != "hi" {
		t.Errorf("cut %q", got)
	}
	got := Fill(nil, v.Template(), func(dst []byte, hole string) []byte {
		if hole == "text" {
			return AppendQuote(dst, "new")
		}
		return dst
	})
	if want := `{"text":"new","cites":null,"note":"$5"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !ValidTemplate(v.Template()) || ValidTemplate(`{"a":"$text"}`) || ValidTemplate(`{"a":1},{"b":2}`) {
		t.Error("ValidTemplate is wrong")
	}
}

func TestRewrite(t *testing.T) {
	got := RewriteTemplate(`{"a": "x 42 $$", "42": [142, 7], "t":$text|""}`, func(s Scalar) string {
		return strings.ReplaceAll(s.Text, "42", `"$`)
	})
	if want := `{"a": "x \"$$ $$", "\"$$": ["1\"$$", 7], "t":$text|""}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
