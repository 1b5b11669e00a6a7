package replay_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

func collect(texts *[]string, t canonical.Turn) error {
	*texts = append(*texts, t.Text())
	return nil
}

func collector(opts replay.ProcessorOptions) *replay.Processor[[]string] {
	opts.Name = "texts"
	return must(replay.NewProcessor(collect, opts))
}

func say(t *testing.T, chat *history.Conversation, texts ...string) *history.Conversation {
	for _, text := range texts {
		must(chat.Append(t.Context(), canonical.User(text)))
	}
	return chat
}

func wantRun(t *testing.T, p *replay.Processor[[]string], chat *history.Conversation, folded int, want ...string) replay.Run {
	t.Helper()
	state, run, err := p.Run(t.Context(), chat)
	ok(t, err)
	equal(t, "state", state, want)
	equal(t, "turns folded", run.Turns, folded)
	equal(t, "resumed", run.Resumed, folded < len(want))
	return run
}

func TestRunReadsOnlyNewTurns(t *testing.T) {
	path := tempDB(t)
	p := collector(replay.ProcessorOptions{})
	h := openDB(t, path, false)
	chat := say(t, h.Conversation("a"), "1", "2")
	wantRun(t, p, chat, 2, "1", "2")
	wantRun(t, p, chat, 0, "1", "2")
	wantRun(t, p, say(t, h.Conversation("b"), "x"), 1, "x")
	wantRun(t, p, say(t, chat, "3"), 1, "1", "2", "3")
	say(t, chat, "4")
	ok(t, h.Close())

	chat = openDB(t, path, true).Conversation("a")
	for range 2 { // after a restart, and with no way to store
		wantRun(t, collector(replay.ProcessorOptions{}), chat, 1, "1", "2", "3", "4")
	}
}

// failing refuses every write while err is set.
type failing struct {
	store.Store
	err error
}

func (s *failing) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	if s.err != nil {
		return s.err
	}
	return s.Store.Update(ctx, id, fn)
}

func TestAFailedRunCountsNothingTwice(t *testing.T) {
	s := &failing{Store: memory.New()}
	crash := errors.New("crash")
	chat := say(t, history.New(s).Conversation("a"), "1")
	p := collector(replay.ProcessorOptions{})
	wantRun(t, p, chat, 1, "1")
	say(t, chat, "2", "3")

	_, _, err := must(replay.NewProcessor(func(texts *[]string, turn canonical.Turn) error {
		return errors.Join(collect(texts, turn), map[int]error{3: crash}[turn.Seq])
	}, replay.ProcessorOptions{Name: "texts"})).Run(t.Context(), chat)
	contains(t, fmt.Sprint(err), `processor "texts"`, "turn 3: crash")

	s.err = crash
	if _, _, err := p.Run(t.Context(), chat); !errors.Is(err, crash) {
		t.Errorf("error of a failed write = %v", err)
	}
	s.err = nil
	wantRun(t, p, chat, 2, "1", "2", "3")
}

func TestConcurrentRunsCountNothingTwice(t *testing.T) {
	chat := newHistory().Conversation("a")
	p := collector(replay.ProcessorOptions{})
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if _, _, err := p.Run(t.Context(), say(t, chat, "x")); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	state, _, err := p.Run(t.Context(), chat)
	ok(t, err)
	equal(t, "turns in the state", len(state), 16)
}

func TestIdentityIsVersionAndConfiguration(t *testing.T) {
	type config struct {
		A int    `json:"a"`
		B string `json:"b"`
	}
	chat := say(t, newHistory().Conversation("a"), "1")
	for i, c := range []struct {
		opts   replay.ProcessorOptions
		folded int
	}{
		{replay.ProcessorOptions{Version: "1", Config: config{10, "x"}}, 1},
		{replay.ProcessorOptions{Version: "1", Config: json.RawMessage(`{ "b": "\u0078", "a": 1e1 }`)}, 0},
		{replay.ProcessorOptions{Version: "1", Config: config{11, "x"}}, 1},
		{replay.ProcessorOptions{Version: "2", Config: config{11, "x"}}, 1},
		{replay.ProcessorOptions{Version: "2", Config: config{11, "x"}, Abandoned: true}, 1},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { wantRun(t, collector(c.opts), chat, c.folded, "1") })
	}
}

func TestChangesToThePastDiscardState(t *testing.T) {
	ctx := t.Context()
	p := collector(replay.ProcessorOptions{})
	chat := say(t, newHistory().Conversation("a"), "1", "secret", "3")
	wantRun(t, p, chat, 3, "1", "secret", "3")
	ok(t, chat.Rewind(ctx, 2))
	wantRun(t, p, chat, 2, "1", "secret")
	must(chat.Redact(ctx, history.RedactOptions{Text: "secret"}))
	wantRun(t, p, chat, 2, "1", "[redacted]")
	must(chat.AppendWith(ctx, history.AppendOptions{Parent: 1}, canonical.User("edit")))
	wantRun(t, p, chat, 2, "1", "edit")
	ok(t, chat.Delete(ctx))
	wantRun(t, p, say(t, chat, "new"), 1, "new")
}

func TestRedactionDuringARun(t *testing.T) {
	chat := say(t, newHistory().Conversation("a"), "secret")
	wantRun(t, must(replay.NewProcessor(func(texts *[]string, turn canonical.Turn) error {
		if turn.Text() == "secret" {
			must(chat.Redact(t.Context(), history.RedactOptions{Text: "secret"}))
		}
		return collect(texts, turn)
	}, replay.ProcessorOptions{Name: "texts"})), chat, 1, "[redacted]")
}

func source(body string) fs.FS {
	return fstest.MapFS{"p.go": {Data: []byte("package p\nfunc f() int { " + body + " }")}}
}

func TestDrift(t *testing.T) {
	h := newHistory()
	chat := say(t, h.Conversation("a"), "1")
	want := func(opts replay.ProcessorOptions, folded int, drift replay.Drift) {
		t.Helper()
		equal(t, "drift", wantRun(t, collector(opts), chat, folded, "1").Drift, drift)
	}
	old, changed := source("return 1"), source("return 2")
	want(replay.ProcessorOptions{Source: old}, 1, replay.DriftNone)
	want(replay.ProcessorOptions{Source: source("\n// Why.\nreturn 1\n")}, 0, replay.DriftNone)
	for range 2 {
		want(replay.ProcessorOptions{Source: changed}, 0, replay.Drifted)
	}
	equal(t, "listed", must(replay.Processors(t.Context(), h))[0].Drift, replay.Drifted)
	want(replay.ProcessorOptions{}, 0, replay.DriftUnknown)
	want(replay.ProcessorOptions{Source: changed, Config: 1}, 1, replay.Drifted)

	ok(t, collector(replay.ProcessorOptions{Source: changed, Config: 1}).AcceptDrift(t.Context(), chat))
	want(replay.ProcessorOptions{Source: changed, Config: 1}, 0, replay.DriftNone)
	want(replay.ProcessorOptions{Source: old, Config: 1}, 0, replay.Drifted)
	want(replay.ProcessorOptions{Source: old, Version: "2"}, 1, replay.DriftNone)
}

func TestNoSourceMakesNoClaim(t *testing.T) {
	chat := say(t, newHistory().Conversation("a"), "1")
	equal(t, "run", wantRun(t, collector(replay.ProcessorOptions{}), chat, 1, "1"), replay.Run{Turns: 1, Drift: replay.DriftUnknown})
	for range 2 { // the state was still made by unknown code
		equal(t, "drift", wantRun(t, collector(replay.ProcessorOptions{Source: source("")}), chat, 0, "1").Drift, replay.DriftUnknown)
	}
	equal(t, "drift", wantRun(t, collector(replay.ProcessorOptions{Source: source("return 2")}), chat, 0, "1").Drift, replay.Drifted)
}

func TestBadProcessors(t *testing.T) {
	for want, opts := range map[string]replay.ProcessorOptions{
		"needs a name":  {},
		"configuration": {Name: "p", Config: func() {}},
		"p.go:2:":       {Name: "p", Source: source("(")},
	} {
		_, err := replay.NewProcessor(collect, opts)
		contains(t, fmt.Sprint(err), want)
	}
	chat := say(t, newHistory().Conversation("a"), "1")
	wantRun(t, collector(replay.ProcessorOptions{}), chat, 1, "1")
	_, _, err := must(replay.NewProcessor(func(*int, canonical.Turn) error { return nil }, replay.ProcessorOptions{Name: "texts"})).Run(t.Context(), chat)
	contains(t, fmt.Sprint(err), "change the version")
}
