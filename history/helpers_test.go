package history_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

var background = context.Background()

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Cleanup(func())
	Fatalf(string, ...any)
}

// over returns a history that must verify clean when the test ends.
func over(t tester, s store.Store) *history.History {
	h := history.New(s)
	t.Cleanup(func() {
		faults, err := h.Verify(background)
		if err := errors.Join(append(faults, err, h.Close())...); err != nil {
			t.Fatalf("after the test: %v", err)
		}
	})
	return h
}

func inMemory(t tester) *history.History { return over(t, memory.New()) }

func onDisk(t *testing.T) (*history.History, string) {
	path := filepath.Join(t.TempDir(), "test.db")
	h := must(history.Open(path))
	t.Cleanup(func() { _ = h.Close() })
	return h, path
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func fails(t tester, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func failsAs[E error](t tester, err error) E {
	t.Helper()
	typed, is := errors.AsType[E](err)
	if !is {
		t.Fatalf("got the error %v, want a %T", err, typed)
	}
	return typed
}

func equal[T any](t tester, got, want T) {
	t.Helper()
	if d := cmp.Diff(want, got, cmpopts.EquateEmpty()); d != "" {
		t.Fatalf("(-want +got):\n%s", d)
	}
}

func say(c *history.Conversation, turns ...canonical.Turn) []canonical.Turn {
	return must(c.Append(background, turns...)).Turns
}

func keyed(key string, t canonical.Turn) canonical.Turn {
	t.Key = key
	return t
}

func calling(rawIDs ...string) canonical.Turn {
	t := canonical.Turn{Role: canonical.RoleAssistant}
	for _, id := range rawIDs {
		t.Blocks = append(t.Blocks, canonical.Call(id, "f", "{}"))
	}
	return t
}

// chatOf returns turns of the user and the assistant by turns.
func chatOf(texts ...string) []canonical.Turn {
	turns := make([]canonical.Turn, len(texts))
	for i, text := range texts {
		turns[i] = canonical.User(text)
		if i%2 == 1 {
			turns[i] = canonical.Assistant(text)
		}
	}
	return turns
}

func texts(c *history.Conversation, opts history.TurnsOptions) string {
	var all []string
	for t, err := range c.Turns(background, opts) {
		all = append(all, must(t, err).Text())
	}
	return strings.Join(all, " ")
}

func live(c *history.Conversation) string { return texts(c, history.TurnsOptions{}) }

// export fails unless the request passes Lint.
func export(t tester, c *history.Conversation, f provider.Format, opts history.ExportOptions) *history.Request {
	t.Helper()
	req, err := c.Export(background, f, opts)
	ok(t, err)
	for _, finding := range must(provider.Lint(f, req.Body)) {
		if !finding.Warning && finding.Rule != "MI5" { // a last answer is exported as it is, with a note
			t.Fatalf("%s: %v in %s", f, finding, req.Body)
		}
	}
	return req
}

// expect checks that body has each text, or lacks it if it begins with "!".
func expect(t tester, body []byte, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); bytes.Contains(body, []byte(text)) == absent {
			t.Fatalf("want %s to be there: %v, in %.2000s", text, !absent, body)
		}
	}
}

func answer(text string) *strings.Reader {
	return strings.NewReader(fmt.Sprintf(`{"model":"m-2026","choices":[{"message":{"content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":3}}`, text))
}

// A watched store counts what is read from it, and whether a transaction is open.
type watched struct {
	store.Store
	mu                        sync.Mutex // an export reads attachments on several cores
	reads, turnReads, updates int
	inside                    bool
}

type watchedReader struct {
	store.Reader
	*watched
}

func (w *watched) View(ctx context.Context, fn func(store.Reader) error) error {
	w.setInside(true)
	defer w.setInside(false)
	return w.Store.View(ctx, func(r store.Reader) error { return fn(watchedReader{r, w}) })
}

func (w *watched) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	return w.Store.Update(ctx, id, func(r store.Reader) ([]store.Entry, error) {
		reads, turnReads := w.reads, w.turnReads
		_, _ = fn(watchedReader{r, w}) // a store may run fn again
		w.reads, w.turnReads = reads, turnReads
		entries, err := fn(watchedReader{r, w})
		w.updates += len(entries)
		return entries, err
	})
}

func (w *watched) setInside(inside bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inside = inside
}

func (w *watched) note(key []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reads++
	if bytes.Contains(key, []byte("\x00t\x00")) {
		w.turnReads++
	}
}

func (r watchedReader) Get(key []byte) ([]byte, error) {
	r.note(key)
	return r.Reader.Get(key)
}

func (r watchedReader) Scan(span store.Range, fn func(key, value []byte) bool) error {
	return r.Reader.Scan(span, func(key, value []byte) bool {
		r.note(key)
		return fn(key, value)
	})
}

func watch(t tester) (*history.History, *watched) {
	w := &watched{Store: memory.New()}
	return over(t, w), w
}
