package record

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// FuzzCursor holds the hand-written reader against the msgpack library.
func FuzzCursor(f *testing.F) {
	for i, n := range []int64{0, 127, 128, -1, -33, -129, 1 << 16, -1 << 31, 1 << 40, -1 << 63} {
		f.Add(n, strings.Repeat("x", i*i*i*100), uint16(i*i))
	}
	f.Fuzz(func(t *testing.T, n int64, s string, count uint16) {
		var buf bytes.Buffer
		enc := msgpack.NewEncoder(&buf)
		enc.UseCompactInts(true)
		if err := enc.EncodeMulti(n, s, append([]byte{}, s...), make([]int, count)); err != nil {
			t.Fatal(err)
		}
		c := cursor{s: buf.String()}
		if c.int() != int(n) || c.str() != s || c.str() != s || c.arrayLen() != int(count) || c.bad {
			t.Fatalf("misread % x", buf.Bytes())
		}
	})
}

func sample(t testing.TB, text string) []byte {
	turn := canonical.Assistant(text, canonical.Call("a", "f", "{}"), canonical.Attachment("image/png", []byte("x")))
	turn.Seq = 9
	turn.Key = canonical.TurnKey("c", 9)
	turn.Metadata = map[string]string{"k": "v"}
	turn.Request = &canonical.Request{Format: "kimi"}
	body, err := EncodeBody(&turn, nil)
	if err != nil {
		t.Fatal(err)
	}
	return EncodeTurn(&turn, &Link{Setup: 1 << 63}, body)
}

func TestTurnIsPlainMsgpack(t *testing.T) {
	dec := msgpack.NewDecoder(bytes.NewReader(sample(t, "a\n")[1:]))
	var head map[int]msgpack.RawMessage
	var body struct {
		_msgpack struct{} `msgpack:",as_array"`
		Wire     string
		Blocks   []map[int]msgpack.RawMessage
	}
	if err := dec.DecodeMulti(&head, &body); err != nil || head[fieldKeyUUID] == nil || string(body.Blocks[0][blockText]) != "\xa3a\\n" {
		t.Errorf("got %v and %v, %v", head, body.Blocks, err)
	}
}

func FuzzDecodeTurn(f *testing.F) {
	f.Add(sample(f, "short"))
	f.Add(sample(f, strings.Repeat("compressed ", 100)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var arena Arena
		var lean stored.Turn
		whole, err := DecodeTurn(9, data)
		if leanErr := arena.DecodeForExport(&lean, new(Link), 9, data); err == nil && (leanErr != nil || lean.Detach().Text() != whole.Text()) {
			t.Fatalf("the two readers disagree: %v", leanErr)
		}
	})
}

func TestDamagedLengthsAllocateLittle(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, data := range []string{"", "\x01\x80\xff\xff\xff\xff\x0f", "\x01\x80\xff\xff\xff\x0f", "\x00\x80\x92\xa0\xdd\x7f\xff\xff\xff", "\x00\xdf\x7f\xff\xff\xff", "\x02\x80"} {
		if _, err := DecodeTurn(1, []byte(data)); err == nil {
			t.Errorf("%q was read", data)
		}
	}
	whole := sample(t, "short")
	for n := range whole {
		if _, err := DecodeTurn(9, whole[:n]); err == nil {
			t.Errorf("the first %d bytes were read", n)
		}
	}
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestArenaKnowsWhetherArgumentsAreObjects(t *testing.T) {
	for _, tt := range []struct {
		arguments []string
		unchecked bool
	}{
		{nil, false},
		{[]string{`{}`, ` {"a": [1]}`}, false},
		{[]string{`{}`, `{"a":`}, true},
		{[]string{`[]`, `{}`}, true},
		{[]string{``}, true},
	} {
		turn := canonical.Assistant("text")
		for _, arguments := range tt.arguments {
			turn.Blocks = append(turn.Blocks, canonical.Call("a", "f", arguments))
		}
		turn.Seq, turn.Parent = 9, 8
		body, err := EncodeBody(&turn, nil)
		if err != nil {
			t.Fatal(err)
		}
		var arena Arena
		for _, data := range [][]byte{EncodeTurn(&turn, new(Link), body), sample(t, "a sound turn after it")} {
			if err := arena.DecodeForExport(new(stored.Turn), new(Link), 9, data); err != nil || arena.Unchecked != tt.unchecked {
				t.Errorf("%q: Unchecked = %t, %v", tt.arguments, arena.Unchecked, err)
			}
		}
	}
}
