package history_test

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/arbitrary"
	"github.com/histstore/histstore/internal/media/mediatest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// Version 1 keeps attachments in their turns, so it is the plain way.
func TestPropertyExportsAreTheSameWhereverAttachmentsAre(t *testing.T) {
	moved := 0
	rapid.Check(t, func(t *rapid.T) {
		c := arbitrary.CaseFrom(t, rapid.SampledFrom(provider.Formats()).Draw(t, "format"))
		s := ofVersion(2)
		inside, apart := over(t, ofVersion(1)), over(t, s)
		for _, h := range []*history.History{inside, apart} {
			must(h.Import(background, canonical.Conversation{ID: "c", Turns: c.Turns}, history.ImportOptions{}))
		}
		if countAttachments(s) == 0 {
			return
		}
		moved++
		for _, to := range c.Targets(t) {
			opts := history.ExportOptions{Model: to.Model, IDs: c.Options.IDs, Models: c.Options.Models}
			want := must(inside.Conversation("c").Export(background, to.Format, opts))
			got := must(apart.Conversation("c").Export(background, to.Format, opts))
			equal(t, string(got.Body), string(want.Body))
			equal(t, got.Report, want.Report)
		}
	})
	if moved == 0 {
		t.Fatal("no case had an attachment")
	}
}

// All that an export allocates is more than it ever holds.
func TestAnExportAllocatesAtMostTwiceItsBody(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector a sync.Pool drops its items at random")
	}
	same := mediatest.Bytes(mediatest.Noise(300, 300))
	for name, c := range map[string]struct {
		file   func(i int) []byte
		models provider.Models
	}{
		"one image":     {file: func(int) []byte { return same }},
		"many images":   {file: func(i int) []byte { return mediatest.Bytes(mediatest.Noise(300, 300+i)) }},
		"most left out": {file: func(int) []byte { return same }, models: provider.Models{"m": {MaxImages: 6}}},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := onDisk(t)
			chat := h.Conversation("c")
			for i := range 30 {
				say(chat, showing(c.file(i)), canonical.Assistant("Yes."))
			}
			opts := history.ExportOptions{Model: "m", Models: c.models}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			req := must(chat.Export(background, provider.OpenAIChat, opts))
			runtime.ReadMemStats(&after)
			if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > 2*len(req.Body) || len(req.Body) < len(same) {
				t.Fatalf("%d bytes were allocated for a body of %d", allocated, len(req.Body))
			}
		})
	}
}

func TestTheCallersCounterSeesAttachments(t *testing.T) {
	chat := inMemory(t).Conversation("c")
	turn := showing(photo(2))
	say(chat, turn)
	var seen canonical.Media
	req := export(t, chat, provider.Anthropic, history.ExportOptions{Budget: 100, CountTokens: func(t canonical.Turn) int {
		seen = mediaOf(t)
		return 1
	}})
	equal(t, seen, mediaOf(turn))
	expect(t, req.Body, seen.Data)
}

// A hooked store calls before ahead of each view.
type hooked struct {
	store.Store
	before func()
}

func (s *hooked) View(ctx context.Context, fn func(store.Reader) error) error {
	s.before()
	return s.Store.View(ctx, fn)
}

// exportDuring makes a change just before the nth transaction of an export.
func exportDuring(n int, turn canonical.Turn, change func(store.Store)) (*history.Request, error) {
	s := memory.New()
	say(history.New(s).Conversation("c"), turn)
	chat := history.New(&hooked{s, func() {
		if n--; n == 0 {
			change(s)
		}
	}}).Conversation("c")
	return chat.Export(background, provider.Anthropic, history.ExportOptions{})
}

func TestAnExportBeginsAgainIfAnAttachmentIsRedactedMeanwhile(t *testing.T) {
	notes := canonical.User("Notes.", canonical.Attachment("text/plain", []byte("the pin is 4242")))
	for _, n := range []int{2, 3} {
		req := must(exportDuring(n, notes, func(s store.Store) {
			must(history.New(s).Redact(background, history.RedactOptions{Text: "4242"}))
		}))
		expect(t, req.Body, "the pin is [redacted]")
	}
}

func TestAnExportFailsIfAnAttachmentIsLostAfterItWasMeasured(t *testing.T) {
	_, err := exportDuring(3, showing(photo(1)), func(s store.Store) { write(s, attachmentKey("c", photo(1)), nil) })
	_ = failsAs[*store.CorruptError](t, err)
}
