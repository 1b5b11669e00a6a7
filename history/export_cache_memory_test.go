package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

func holdsSecret(c *exportCache) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for element := c.byUse.Front(); element != nil; element = element.Next() {
		for _, s := range entryOf(element).Stretches {
			if bytes.Contains(s.JSON, []byte("secret")) {
				return true
			}
		}
	}
	return false
}

// withCachedSecret returns a history whose cache holds a secret of the conversation "c", in two formats.
func withCachedSecret(t *testing.T, s store.Store) *History {
	h := New(s)
	c := h.Conversation("c")
	for i := range 20 {
		if _, err := c.Append(t.Context(), canonical.User(fmt.Sprint("secret ", i)), canonical.Assistant("Noted.")); err != nil {
			t.Fatal(err)
		}
	}
	for _, format := range []provider.Format{provider.Gemini, provider.Gemini, provider.Kimi, provider.Kimi} {
		if _, err := c.Export(t.Context(), format, ExportOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	if !holdsSecret(&h.exports) {
		t.Fatal("nothing was cached")
	}
	return h
}

func TestErasedTextLeavesTheCache(t *testing.T) {
	ctx := t.Context()
	secret := RedactOptions{Text: "secret"}
	erasures := map[string]func(*History){
		"redact":     func(h *History) { _, _ = h.Conversation("c").Redact(ctx, secret) },
		"redact all": func(h *History) { _, _ = h.Redact(ctx, secret) },
		"delete":     func(h *History) { _ = h.Conversation("c").Delete(ctx) },
		"delete a family": func(h *History) {
			_, _ = h.Conversation("c").DeleteWith(ctx, DeleteOptions{SubAgents: true})
		},
		"prune": func(h *History) { _, _ = h.Prune(ctx, PruneOptions{All: true}) },
	}
	for name, erase := range erasures {
		t.Run(name, func(t *testing.T) {
			h := withCachedSecret(t, memory.New())
			erase(h)
			if holdsSecret(&h.exports) {
				t.Error("it is still cached")
			}
		})
		t.Run(name+" by another process", func(t *testing.T) {
			s := memory.New()
			h := withCachedSecret(t, s)
			erase(New(s))
			_, _ = h.Conversation("c").Export(ctx, provider.Mistral, ExportOptions{Last: 1}) // it fails if the conversation is gone
			if holdsSecret(&h.exports) {
				t.Error("it is still cached after the next export")
			}
		})
	}
}

func TestExportToDropsWhatAnotherProcessHasDeleted(t *testing.T) {
	s := memory.New()
	h := withCachedSecret(t, s)
	if err := New(s).Conversation("c").Delete(t.Context()); err != nil {
		t.Fatal(err)
	}
	_, err := h.Conversation("c").ExportTo(t.Context(), io.Discard, provider.Gemini, ExportOptions{})
	if !errors.Is(err, ErrNotFound) || holdsSecret(&h.exports) {
		t.Errorf("the secret is still cached, or the export ended with %v", err)
	}
}

func TestAnExportUnderWayCachesNothingThatIsErasedMeanwhile(t *testing.T) {
	h := withCachedSecret(t, memory.New())
	c := h.Conversation("c")
	err := c.export(t.Context(), provider.Gemini, ExportOptions{}, h.exports.ticket(), func(x *export) error {
		if _, err := x.request(provider.Gemini); err != nil {
			return err
		}
		return c.Delete(t.Context())
	})
	if err != nil || holdsSecret(&h.exports) {
		t.Errorf("the secret is cached, or the export failed with %v", err)
	}
}

func TestAnIdleOrClosedCacheEmpties(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := withCachedSecret(t, memory.New())
		time.Sleep(cacheLife - time.Second)
		if _, err := h.Conversation("c").Export(t.Context(), provider.Gemini, ExportOptions{}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(cacheLife - time.Second)
		if !holdsSecret(&h.exports) {
			t.Error("an entry in use is gone")
		}
		time.Sleep(cacheLife)
		if holdsSecret(&h.exports) {
			t.Error("an idle entry is still there")
		}

		h = withCachedSecret(t, memory.New())
		if err := h.Close(); err != nil || holdsSecret(&h.exports) {
			t.Errorf("the secret is still cached, or closing failed with %v", err)
		}
	})
}
