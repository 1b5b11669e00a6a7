package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

func zipped(s string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(s))
	_ = z.Close()
	return b.String()
}

func zstandard(s string) string {
	z, _ := zstd.NewWriter(nil)
	return string(z.EncodeAll([]byte(s), nil))
}

func TestCutZstdIsNamed(t *testing.T) {
	data := zstandard(`{"a":"b"}`)
	if _, err := ReadAll(strings.NewReader(data[:len(data)-6])); err == nil || !strings.Contains(err.Error(), "zstd data is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestStream(t *testing.T) {
	streams := func(first Value) bool { return first.Text == "{}" }
	for text, want := range map[string][]string{
		"[\n{} ,\n{\"a\":[1]}\n]\n[{}]{}": {"2 {}", `3 {"a":[1]}`, "5 {}", "5 {}"},
		"[ {\"a\":1},\n{}]\n{}":           {"1 [ {\"a\":1},\n{}]", "3 {}"},
		"[{},{\"a\":nope},{}]":            {"1 {}", `1 {"a":nope}`, "1 {}"},
		"[{},\n{\"a\":\"b":                {"1 {}", "2 bad"},
		"[{},\n":                          {"1 {}", "2 bad"},
		"[{}":                             {"1 {}", "1 bad"},
		"[{}\n{}]":                        {"1 {}", "2 bad"},
		"[{},null,\n{}]":                  {"1 {}", "1 bad"},
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if d := cmp.Diff(want, describe(Stream(r, streams))); d != "" {
				t.Errorf("%q (-want +got):\n%s", text, d)
			}
		}
	}
}

func TestStreamNeverHoldsTheList(t *testing.T) {
	failing := io.MultiReader(strings.NewReader("["+strings.Repeat("{},", readSize)), iotest.ErrReader(io.ErrClosedPipe))
	got := describe(Stream(failing, func(Value) bool { return true }))
	if len(got) != readSize+1 || got[readSize] != "failed" {
		t.Errorf("got %d values, and last %q", len(got), got[len(got)-1])
	}
}

func TestEncodings(t *testing.T) {
	const text = "{\"a\":\"é😀\"}\r\n"
	in := func(e encoding.Encoding) string {
		s, _ := e.NewEncoder().String(text)
		return s
	}
	for name, data := range map[string]string{
		"plain":           text,
		"mark":            byteOrderMark + text,
		"UTF-16LE":        in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":        in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"gzip":            zipped(text),
		"zstd":            zstandard(text[:4]) + zstandard(text[4:]),
		"gzip in members": zipped(text[:4]) + zipped(text[4:]),
		"gzip of UTF-16":  zipped(in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))),
	} {
		if got, err := ReadAll(iotest.OneByteReader(strings.NewReader(data))); err != nil || string(got) != text {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestReadAllPassesOtherBytes(t *testing.T) {
	for _, data := range []string{"", "\x00\x00\x00\x9b\x00\x00\x00\x52", "data: {\"a\n\n", "[a] prompt \"\n", "caf\xe9"} {
		if got, err := ReadAll(strings.NewReader(data)); err != nil || string(got) != data {
			t.Errorf("%q: got %q, %v", data, got, err)
		}
	}
}

func TestInvalidUTF8PassesWithOrWithoutAMark(t *testing.T) {
	const text = "{\"a\":\"caf\xe9\"}"
	for _, data := range []string{text, byteOrderMark + text} {
		if got, err := ReadAll(strings.NewReader(data)); err != nil || string(got) != text {
			t.Errorf("%q: got %q, %v", data, got, err)
		}
	}
}

func TestValueOverALimitKeepsItsStart(t *testing.T) {
	const start = `{"conversation_id":"x","content":`
	rest := start[1:] + strings.Repeat("[", 2*jsonx.MaxDepth)
	var got Value
	var err error
	for got, err = range Values(io.MultiReader(strings.NewReader("   {"), strings.NewReader(rest))) {
		break
	}
	if !IsLimit(err) || !strings.HasPrefix(got.Text, start) {
		t.Errorf("got %.40q, %v", got.Text, err)
	}
}

func describe(values func(func(Value, error) bool)) []string {
	var got []string
	for v, err := range values {
		fault, isFault := errors.AsType[*Error](err)
		switch {
		case err == nil:
			got = append(got, fmt.Sprintf("%d %s", v.Line, v.Text))
		case errors.Is(err, ErrTorn):
			got = append(got, fmt.Sprintf("%d torn", fault.Line))
		case isFault:
			got = append(got, fmt.Sprintf("%d bad", fault.Line))
		default:
			got = append(got, "failed")
		}
	}
	return got
}

var valueCases = map[string]struct {
	text string
	want []string
}{
	"blank":               {" \r\n", nil},
	"lines":               {"{}\r\n\r\n [1]\r\n", []string{"1 {}", "3 [1]"}},
	"run together":        {"{}{\n \"a\": []\n}[]", []string{"1 {}", "1 {\n \"a\": []\n}", "3 []"}},
	"brackets in strings": {`{"a":"}\"{\\"}{}`, []string{`1 {"a":"}\"{\\"}`, "1 {}"}},
	"joined files":        {"{}\n\uFEFF{}\n\x1a", []string{"1 {}", "2 {}"}},
	"cut in a string":     {"{}\n{\"a\":\"b\n[]", []string{"1 {}", "2 bad", "3 []"}},
	"cut in a list":       {"{}\n{\"a\":[1,\n {}\n {}\n", []string{"1 {}", "2 bad", "3 {}", "4 {}"}},
	"cut before the last": {"{}\n{\"a\":\n{}\n", []string{"1 {}", "2 bad", "3 {}"}},
	"first line cut":      {"{\"a\":\n{}\n{}", []string{"1 bad", "2 {}", "3 {}"}},
	"other text":          {"{}\nhello\nthere\n{}", []string{"1 {}", "2 bad", "3 bad", "4 {}"}},
	"torn":                {"{}\n{\"a\":\"b", []string{"1 {}", "2 torn"}},
	"torn, line feed":     {"{}\n{\"a\":\"b\r\n\n", []string{"1 {}", "2 torn"}},
	"torn in a rune":      {"{}\n{\"a\":\"\xc3", []string{"1 {}", "2 torn"}},
	"zeros":               {"{}\n\x00\x00\x00", []string{"1 {}", "2 torn"}},
	"only line cut":       {`{"a":`, []string{"1 bad"}},
	"document cut":        {"{\n \"a\": [\n  {},\n  {}", []string{"4 bad"}},
	"comma missing":       {"[\n {}\n {},\n {}\n]\n{}", []string{"3 bad", "6 {}"}},
	"gzip cut":            {zipped("{}\n{\"a\":1")[:len(zipped("{}\n{\"a\":1"))-4], []string{"1 {}", "failed"}},
}

func TestValues(t *testing.T) {
	for name, c := range valueCases {
		for _, r := range []io.Reader{strings.NewReader(c.text), iotest.OneByteReader(strings.NewReader(c.text))} {
			if d := cmp.Diff(c.want, describe(Values(r))); d != "" {
				t.Errorf("%s, %T (-want +got):\n%s", name, r, d)
			}
		}
	}
}

func TestElements(t *testing.T) {
	got := describe(Value{"[\n {\"a\":[1]},\n [2]\n]", 5}.Elements())
	if want := []string{`6 {"a":[1]}`, "7 [2]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseNamesTheLineOfTheFile(t *testing.T) {
	_, err := Value{"{\n \"a\": tru\n}", 10}.Parse()
	if err == nil || !strings.HasPrefix(err.Error(), "line 11: invalid JSON") {
		t.Errorf("got %v", err)
	}
}

// endless repeats a text, and counts what was read of it.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestLimitsAreMetEarly(t *testing.T) {
	for name, c := range map[string]struct {
		start, unit string
		want        error
	}{
		"string":     {`{"content":"`, "x", stored.ErrTooLarge},
		"many parts": {`{"messages":[{"content":[`, `"` + strings.Repeat("x", 1000) + `",`, stored.ErrTooLarge},
		"nesting":    {`{"messages":`, "[", jsonx.ErrTooDeep},
	} {
		for _, read := range []func(io.Reader) error{
			func(r io.Reader) error { _, err := ReadAll(r); return err },
			func(r io.Reader) error {
				for _, err := range Values(r) {
					return err
				}
				return nil
			},
		} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			rest := &endless{text: strings.Repeat(c.unit, 1<<16/len(c.unit))}
			err := read(io.MultiReader(strings.NewReader(c.start), rest))
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, c.want) || rest.read > stored.MaxTurnSize+1<<20 || used > 3*stored.MaxTurnSize {
				t.Errorf("%s: %v after reading %d bytes and allocating %d", name, err, rest.read, used)
			}
		}
	}
}

func TestConversationMayBeLargerThanATurn(t *testing.T) {
	message := `{"content":"` + strings.Repeat("x", stored.MaxTurnSize/2) + `"}`
	text := `{"messages":[` + message + "," + message + "," + message + `]}`
	size := 0
	for v, err := range Values(strings.NewReader(text)) {
		if err != nil {
			t.Fatal(err)
		}
		size += len(v.Text)
	}
	if size != len(text) {
		t.Errorf("got %d bytes of %d", size, len(text))
	}
}

func FuzzValues(f *testing.F) {
	for _, c := range valueCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole := describe(Values(strings.NewReader(text)))
		if d := cmp.Diff(whole, describe(Values(iotest.OneByteReader(strings.NewReader(text))))); d != "" {
			t.Errorf("the size of reads matters:\n%s", d)
		}
		if v, err := jsonx.ParseString(text); err == nil && v.Kind() >= jsonx.Array {
			if len(whole) != 1 || !strings.HasSuffix(whole[0], strings.Trim(text, space)) {
				t.Errorf("valid JSON gave %q", whole)
			}
		}
	})
}
