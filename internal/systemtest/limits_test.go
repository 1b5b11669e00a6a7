package systemtest

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

const mostMemory = 256e6

func wantTooLarge(t *testing.T, err error, limit string, memory uint64) {
	t.Helper()
	if !errors.Is(err, history.ErrTooLarge) || !strings.Contains(err.Error(), limit) {
		t.Errorf("got %.200v, want ErrTooLarge, naming %s", err, limit)
	}
	t.Logf("%d MB", memory/1e6)
	if memory >= mostMemory {
		t.Error("the refusal took too much memory")
	}
}

func memStats() (stats runtime.MemStats) {
	runtime.ReadMemStats(&stats)
	return stats
}

func TestPastTheLimits(t *testing.T) {
	ctx := t.Context()
	h := open(t, newPath(t))
	chat := h.Conversation("chat")
	_, err := chat.Append(ctx, canonical.User("Hello"))
	must(t, err)
	before := dumpAll(t, h)

	huge := strings.Repeat("x", 65<<20)
	long := strings.Repeat("x", 513)
	add := func(c *history.Conversation, turn canonical.Turn) func() error {
		return func() error { _, err := c.Append(ctx, turn); return err }
	}
	for _, c := range []struct {
		name, limit string
		call        func() error
	}{
		{"text", "64 MiB", add(chat, canonical.User(huge))},
		{"arguments", "64 MiB", add(chat, canonical.Assistant("", canonical.Call("", "f", huge)))},
		{"two halves", "64 MiB", add(chat, canonical.User(huge[:33<<20], canonical.Text(huge[:33<<20])))},
		{"import", "64 MiB", func() error {
			_, err := h.Import(ctx, canonical.Conversation{Turns: []canonical.Turn{canonical.User(huge)}}, history.ImportOptions{})
			return err
		}},
		{"id", "512", add(h.Conversation(long), canonical.User("Hello"))},
		{"owner", "512", add(h.ForOwner(long).Conversation("new"), canonical.User("Hello"))},
		{"key", "512", add(chat, canonical.Turn{Role: canonical.RoleUser, Key: long})},
	} {
		t.Run(c.name, func(t *testing.T) {
			from := memStats()
			err := c.call()
			wantTooLarge(t, err, c.limit, memStats().TotalAlloc-from.TotalAlloc)
		})
	}
	wantSame(t, before, dumpAll(t, h))
}

// endless reads as its text, over and over, and watches the heap meanwhile.
type endless struct {
	text, rest string
	peak       uint64
}

func (e *endless) Read(p []byte) (int, error) {
	if e.rest == "" {
		e.rest = e.text
		e.peak = max(e.peak, memStats().HeapAlloc)
	}
	n := copy(p, e.rest)
	e.rest = e.rest[n:]
	return n, nil
}

// An answer shows its size only as it is read, so here the peak counts, not the sum.
func TestEndlessAnswer(t *testing.T) {
	if underRace() {
		t.Skip("too slow with the race detector")
	}
	chat := open(t, newPath(t)).Conversation("chat")
	_, err := chat.Append(t.Context(), canonical.User("Hello"))
	must(t, err)
	req, err := chat.Export(t.Context(), provider.OpenAIChat, history.ExportOptions{})
	must(t, err)
	text := strings.Repeat("x", 100_000)
	for _, c := range []struct{ name, start, rest string }{
		{"JSON", `{"choices":[{"message":{"content":"`, text},
		{"stream", "", `data: {"choices":[{"index":0,"delta":{"content":"` + text + "\"}}]}\n\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			runtime.GC()
			body := &endless{text: c.rest}
			_, err := chat.AppendResponse(t.Context(), req, io.MultiReader(strings.NewReader(c.start), body))
			wantTooLarge(t, err, "64 MiB", max(body.peak, memStats().HeapAlloc))
		})
	}
}
