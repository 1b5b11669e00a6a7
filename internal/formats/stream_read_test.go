package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/stream"
)

func sameJSON(t *testing.T, want string, got *jsonx.Value) {
	t.Helper()
	decode := func(text []byte) (v any) {
		dec := json.NewDecoder(bytes.NewReader(text))
		dec.UseNumber()
		if err := dec.Decode(&v); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
		return v
	}
	if d := cmp.Diff(decode([]byte(want)), decode(got.Append(nil))); d != "" {
		t.Errorf("response (-want +got):\n%s", d)
	}
}

var exhaustive = true

// offsets returns the offsets below n, or some of them.
func offsets(n int) (out []int) {
	for i := range n {
		if exhaustive && !testing.Short() || i%61 == 0 {
			out = append(out, i)
		}
	}
	return out
}

func eachSample(t *testing.T, test func(*testing.T, sample)) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

func TestRead(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		for _, format := range []string{s.format, ""} {
			said := map[bool]string{}
			resp, detected, err := readResponse(format, strings.NewReader(s.stream), func(d stream.Delta) { said[d.Reasoning] += d.Text })
			if err != nil || detected != s.format {
				t.Fatalf("as %q: detected %q, error %v", format, detected, err)
			}
			sameJSON(t, s.want, resp)
			if said[false] != s.text || said[true] != s.reasoning {
				t.Errorf("deltas gave text %q and reasoning %q", said[false], said[true])
			}
		}
	})
}

func TestReadResponse(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		resp, detected, err := readResponse("", strings.NewReader("\n"+s.want+"\n"), func(stream.Delta) { t.Error("a delta fired") })
		if err != nil || protocolOf(detected) != protocolOf(s.format) {
			t.Fatalf("detected %q, error %v", detected, err)
		}
		sameJSON(t, s.want, resp)
	})
	resp, _, _ := readResponse("", strings.NewReader(`{"choices":[{"index":1,"message":{}},{"index":0,"message":{}}]}`), nil)
	sameJSON(t, `{"choices":[{"index":0,"message":{}}]}`, resp)
}

func TestSplitAtAnyByte(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		want, _, _ := readResponse("", strings.NewReader(s.stream), nil)
		readers := []io.Reader{iotest.OneByteReader(strings.NewReader(s.stream)), iotest.DataErrReader(strings.NewReader(s.stream))}
		for _, i := range offsets(len(s.stream)) {
			readers = append(readers, io.MultiReader(strings.NewReader(s.stream[:i]), strings.NewReader(s.stream[i:])))
		}
		for i, r := range readers {
			if got, _, err := readResponse("", r, nil); err != nil || got.JSON() != want.JSON() {
				t.Fatalf("reader %d: %s, error %v", i, got.JSON(), err)
			}
		}
	})
}

func TestTruncatedAtAnyByte(t *testing.T) {
	eachSample(t, func(t *testing.T, s sample) {
		for _, i := range offsets(len(strings.TrimRight(s.stream, "\n"))) {
			response, format, err := readResponse(s.format, strings.NewReader(s.stream[:i]), nil)
			if err == nil && isWholeAnswer(t, s, format, response) {
				continue
			}
			if tooShortToTell := i < len("event:"); err == nil || !errors.Is(err, stream.ErrCut) && !tooShortToTell {
				t.Fatalf("cut at %d: error %v", i, err)
			}
		}
	})
}

// isWholeAnswer reports whether a response has all that a sample says, and why it ends.
func isWholeAnswer(t *testing.T, s sample, format string, response *jsonx.Value) bool {
	t.Helper()
	whole, _, _ := readResponse(s.format, strings.NewReader(s.stream), nil)
	want, _ := Find(format).ReadAnswer(whole)
	got, err := Find(format).ReadAnswer(response)
	return err == nil && got.Stop != "" && got.Stop == want.Stop && reflect.DeepEqual(got.Blocks, want.Blocks)
}

// tripwire is a reader that notes that it was reached.
type tripwire struct{ reached bool }

func (w *tripwire) Read([]byte) (int, error) {
	w.reached = true
	return 0, io.EOF
}

func TestDeltasDoNotWait(t *testing.T) {
	for _, start := range []string{
		chatChunks(`{"content":"a"}`),
		strings.ReplaceAll(chatChunks(`{"content":"a"}`), "\n", "\r"),
		sseOf(anthropicEvents[:3]...),
		sseOf(responsesEvents[:3]...),
		framesOf(bedrockEvents[:2]...),
		"[" + geminiEvents[0],
		`{"message":{"content":"a"},"done":false}`,
	} {
		rest, early := &tripwire{}, false
		_, _, err := readResponse("", io.MultiReader(strings.NewReader(start), rest), func(stream.Delta) { early = !rest.reached })
		if !early || !errors.Is(err, stream.ErrCut) {
			t.Errorf("%q: delta before the next read: %v, error %v", start, early, err)
		}
	}
}

func TestLoneSurrogate(t *testing.T) {
	var got []stream.Delta
	resp, _, _ := readResponse("", strings.NewReader(chatOf(`{"content":"a\ud83c"}`)), func(d stream.Delta) { got = append(got, d) })
	if !slices.Equal(got, []stream.Delta{{Text: "a"}, {Text: "\uFFFD"}}) || !strings.Contains(resp.JSON(), `"a\ud83c"`) {
		t.Errorf("deltas %v, response %s", got, resp.JSON())
	}
}

func TestPartial(t *testing.T) {
	limited := sseOf(anthropicEvents[14], `{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`, `{"type":"message_stop"}`)
	for _, c := range []struct {
		stream, holds, lacks string
		err                  error
	}{
		{sseOf(anthropicEvents[:4]...), `"thinking":"Hm."`, "signature", stream.ErrCut},
		{sseOf(anthropicEvents[:12]...), `"input":""`, "", stream.ErrCut},
		{sseOf(anthropicEvents[:13]...), `"input":"{\"n\": 1"`, "", stream.ErrCut},
		{sseOf(anthropicEvents[:12]...) + limited, `"input":""`, "", nil},
		{sseOf(anthropicEvents[:13]...) + limited, `"input":"{\"n\": 1"`, "", nil},
		{framesOf(bedrockEvents[:3]...), `"text":"Hm."`, "signature", stream.ErrCut},
		{framesOf(bedrockEvents[:5]...), `"input":""`, "", stream.ErrCut},
		{framesOf(bedrockEvents[:6]...), `"input":"{\"n\""`, "", stream.ErrCut},
		{sseOf(responsesEvents[:3]...), `"text":"Hm."`, "encrypted_content", stream.ErrCut},
		{sseOf(responsesEvents[:6]...), `"arguments":""`, "in_progress", stream.ErrCut},
		{sseOf(responsesEvents[:7]...), `"arguments":"{"`, "", stream.ErrCut},
		{sseOf(interactionEvents[:6]...), `"text":"Hm."`, "signature", stream.ErrCut},
		{sseOf(interactionEvents[:8]...), `"arguments":""`, "in_progress", stream.ErrCut},
		{sseOf(interactionEvents[:9]...), `"arguments":"{\"n\""`, "", stream.ErrCut},
		{chatChunks(calls(`{"index":0,"id":"a","function":{"name":"f"}}`)), `"arguments":""`, "", stream.ErrCut},
	} {
		resp, _, err := readResponse("", strings.NewReader(c.stream), nil)
		if got := resp.JSON(); !errors.Is(err, c.err) || !strings.Contains(got, c.holds) || c.lacks != "" && strings.Contains(got, c.lacks) {
			t.Errorf("want %s and no %q, got %s, error %v", c.holds, c.lacks, got, err)
		}
	}
}

func TestReadError(t *testing.T) {
	reset := errors.New("connection reset")
	for start, content := range map[string]bool{"": false, chatChunks(`{"role":"assistant","content":""}`): false, chatChunks(`{"content":"a"}`) + "da": true} {
		resp, _, err := readResponse("", io.MultiReader(strings.NewReader(start), iotest.ErrReader(reset)), nil)
		if !errors.Is(err, reset) || !errors.Is(err, stream.ErrCut) || (resp != nil) != content {
			t.Errorf("after %q: response %s, error %v", start, resp.JSON(), err)
		}
	}
}

func TestProviderError(t *testing.T) {
	begun := chatChunks(`{"content":"a"}`)
	for _, c := range []struct {
		answer, kind string
		partial      bool
	}{
		{`{"error":{"message":"no","type":"bad","code":null}}`, "bad", false},
		{`{"type":"error","error":{"type":"bad","message":"no"}}`, "bad", false},
		{`[{"error":{"code":400,"message":"no","status":"BAD"}}]`, "BAD", false},
		{`{"object":"error","message":"no","type":"bad"}`, "bad", false},
		{`{"error":"no"}`, "", false},
		{`{"Message":"no"}`, "", false},
		{`{"detail":"no"}`, "", false},
		{`{"status":"failed","output":[],"error":{"code":"bad","message":"no"}}`, "bad", false},
		{`{"object":"interaction","status":"failed","errors":[{"code":"safety","message":"no"}]}`, "safety", false},
		{sseOf(interactionEvents[:7]...) + sseOf(`{"event_type":"error","error":{"code":"bad","message":"no"}}`), "bad", true},
		{sseOf(interactionEvents[:7]...) + sseOf(`{"event_type":"interaction.completed","interaction":{"status":"failed","errors":[{"message":"no"}]}}`), "failed", true},
		{`{"promptFeedback":{"blockReason":"SAFETY","blockReasonMessage":"no"}}`, "SAFETY", false},
		{begun + sseOf(`{"error":{"message":"no","code":502}}`), "502", true},
		{begun + sseOf(`{"choices":[{"delta":{},"error":{"message":"no"}}]}`), "", true},
		{begun + namedOf("error no"), "", true},
		{sseOf(geminiEvents[0]) + "{\n\"error\": {\"message\": \"no\"}\n}", "", true},
		{sseOf(responsesEvents...) + sseOf(`{"type":"error","code":"bad","message":"no"}`), "bad", true},
		{sseOf(responsesEvents...) + sseOf(`{"type":"response.failed","response":{"error":{"message":"no"}}}`), "failed", true},
		{framesOf(bedrockEvents[:2]...) + frameOf(`{"message":"no"}`, ":message-type", "exception", ":exception-type", "slow"), "slow", true},
		{frameOf("", ":message-type", "error", ":error-code", "bad", ":error-message", "no"), "bad", false},
		{namedOf(bedrockEvents[1], `throttlingException {"message":"no"}`), "throttlingException", true},
		{`{"message":{"content":"a"},"done":false}` + "\n" + `{"error":"no"}`, "", true},
	} {
		resp, _, err := readResponse("", strings.NewReader(c.answer), nil)
		if got, ok := errors.AsType[*stream.Error](err); !ok || *got != (stream.Error{Type: c.kind, Message: "no"}) || (resp != nil) != c.partial {
			t.Errorf("%q: response %s, error %v", c.answer, resp.JSON(), err)
		}
	}
	if got, want := (&stream.Error{Type: "a\x1b", Message: "b\n"}).Error(), `the provider reports an error (a\x1b): "b\n"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadInput(t *testing.T) {
	frame := framesOf(bedrockEvents[0])
	for _, c := range []struct{ format, answer, want string }{
		{"nonesuch", "{}", `unknown format "nonesuch"`},
		{"", " \n", "the answer is empty"},
		{"", "Dear Ann,\x1b", `it begins "Dear Ann,\x1b"`},
		{"", "[error] upstream", `it begins "[error] upstream"`},
		{"", `{"name":"x"}`, "not an answer in any known format"},
		{"gemini", sseOf(`{"name":"x"}`), "not an answer in the gemini format"},
		{"gemini", anthropicResponse, "in the anthropic format, not gemini"},
		{"anthropic", chatOf("{}"), "in the openai-chat format, not anthropic"},
		{"", anthropicResponse + "{}", "more text follows"},
		{"", chatChunks("{}") + sseOf("{oops}"), "event 2: line 1, column 2"},
		{"", `{"a":` + strings.Repeat("[", 5000), "limit of 1000 levels"},
		{"", frame[:3] + "\xff" + frame[4:], "the checksum of its lengths is wrong"},
		{"", frame + strings.Replace(frame, "abc", "abd", 1), "frame 2 is damaged: its checksum is wrong"},
		{"", string(preludeOf(20, 100)), "shorter than its headers"},
		{"", frame + string(preludeOf(1<<30, 0)), "the limit is 64 MiB"},
		{"", rawFrame([]byte("\x01a\x07\xff\xff"), "{}"), "headers are malformed"},
	} {
		if _, _, err := readResponse(c.format, strings.NewReader(c.answer), nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.answer, err, c.want)
		}
	}
}

// endless repeats a text forever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestTooLarge(t *testing.T) {
	if !exhaustive || testing.Short() {
		t.Skip("reads 128 MiB")
	}
	filler := strings.Repeat("a", 1<<20)
	for start, repeated := range map[string]string{`data: {"text":"`: filler, "": chatChunks(`{"content":"` + filler + `"}`)} {
		resp, _, err := readResponse("", io.MultiReader(strings.NewReader(start), &endless{text: repeated}), nil)
		if resp != nil || !errors.Is(err, stored.ErrTooLarge) {
			t.Errorf("after %q: error %v", start, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range samples {
		f.Add(s.stream)
		f.Add(s.want)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		resp, format, err := readResponse("", strings.NewReader(answer), func(d stream.Delta) {
			if d.Text == "" || !utf8.ValidString(d.Text) {
				t.Errorf("delta %q", d.Text)
			}
		})
		checkEvents(t, answer)
		again, _, errAgain := readResponse("", iotest.OneByteReader(strings.NewReader(answer)), nil)
		if resp.JSON() != again.JSON() || fmt.Sprint(err) != fmt.Sprint(errAgain) {
			t.Fatalf("whole: %s, %v\nby byte: %s, %v", resp.JSON(), err, again.JSON(), errAgain)
		}
		if resp == nil && err == nil {
			t.Fatal("neither a response nor an error")
		}
		if resp != nil {
			if err := stream.Write(io.Discard, protocolOf(format), resp); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// FuzzFrame gets past the checksums, which stop nearly all that FuzzRead tries.
func FuzzFrame(f *testing.F) {
	f.Add([]byte("\x0b:event-type\x07\x00\x11contentBlockDelta"), `{"delta":{"text":"a"}}`)
	f.Fuzz(func(t *testing.T, headers []byte, payload string) {
		if _, _, err := readResponse("bedrock", strings.NewReader(rawFrame(headers, payload)), nil); err == nil {
			t.Error("one frame was taken for a whole stream")
		}
	})
}

// The time for each chunk should not grow with their number.
func BenchmarkRead(b *testing.B) {
	chunk := chatChunks(`{"content":"word ","tool_calls":[{"index":0,"function":{"arguments":"word "}}]}`)
	for _, n := range []int{1000, 100000} {
		answer := strings.Repeat(chunk, n) + sseOf(stream.DoneMark)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := readResponse("", strings.NewReader(answer), func(stream.Delta) {}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/chunk")
		})
	}
}

// readResponse reads with nobody listening for events.
func readResponse(want string, r io.Reader, onDelta func(stream.Delta)) (*jsonx.Value, string, error) {
	return ReadResponse(want, r, onDelta, nil)
}
