package importer

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("%s (-want +got):\n%s", what, d)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func chat(id string, texts ...string) *canonical.Conversation {
	c := &canonical.Conversation{ID: id}
	for _, text := range texts {
		c.Turns = append(c.Turns, canonical.User(text))
	}
	return c
}

func storedIDs(t *testing.T, h *history.History) string {
	t.Helper()
	var ids []string
	for id, err := range h.IDs(t.Context(), "") {
		check(t, err)
		ids = append(ids, id)
	}
	return strings.Join(ids, " ")
}

var halfBatch = strings.Repeat("x", batchBytes/2)

func TestBatchesAreBounded(t *testing.T) {
	small := chat("", "hi")
	image := chat("", "hi")
	image.Turns[0].Blocks[0] = canonical.Block{Kind: canonical.KindMedia, Media: &canonical.Media{Data: halfBatch}}
	prompt := chat("", "one", "two")
	prompt.Turns[0].Setup = &canonical.Setup{System: halfBatch}
	prompt.Turns[1].Setup = prompt.Turns[0].Setup

	for name, c := range map[string]struct {
		item     Item
		perBatch int
	}{
		"given size":      {Item{Conversation: small, Size: batchBytes / 4}, 4},
		"text":            {Item{Conversation: chat("", halfBatch)}, 2},
		"media":           {Item{Conversation: image}, 2},
		"shared setup":    {Item{Conversation: prompt}, 2},
		"no conversation": {Item{}, batchBytes / overhead},
	} {
		var lengths []int
		batcher := Batcher{Send: func(b Batch) error {
			lengths = append(lengths, len(b))
			return nil
		}}
		for range c.perBatch + 1 {
			check(t, batcher.Add(c.item))
		}
		check(t, errors.Join(batcher.Flush(), batcher.Flush()))
		equal(t, name, lengths, []int{c.perBatch, 1})
	}
}

func TestOutcomesComeInOrder(t *testing.T) {
	h := history.New(memory.New())
	var outcomes []string
	done := func(result history.Imported) error {
		outcomes = append(outcomes, fmt.Sprintf("%s +%d %t", result.ID, result.Added, errors.Is(result.Err, history.ErrDiverged)))
		return nil
	}
	batcher := Batcher{Send: func(b Batch) error { return b.Commit(t.Context(), h, false) }}
	for _, item := range []Item{
		{Conversation: chat("a", "hi", "one")},
		{},
		{Conversation: chat("a", "hi", "two")},
		{Conversation: chat("a", "hi", "three"), Branch: true},
		{Conversation: chat("a", "hi", "four")},
	} {
		item.Done = done
		check(t, batcher.Add(item))
	}
	check(t, batcher.Flush())
	equal(t, "outcomes", outcomes, []string{"a +2 false", " +0 false", "a +0 true", "a +1 false", "a +0 true"})
}

// fileOf returns a file of the conversations, in which nil stands for a line that cannot be read.
func fileOf(size int64, conversations ...*canonical.Conversation) File {
	read := func(yield func(canonical.Conversation, error) bool) {
		for _, c := range conversations {
			if c == nil {
				yield(canonical.Conversation{}, errors.New("unreadable"))
				return
			}
			if !yield(*c, nil) {
				return
			}
		}
	}
	return File{Name: "f", Size: size, Read: func(bool) iter.Seq2[canonical.Conversation, error] { return read }}
}

func ignore(Stored) error { return nil }

func TestBadFileStoresNothing(t *testing.T) {
	good := chat("good", halfBatch, halfBatch)
	longID := strings.Repeat("é", 600)
	for want, conversations := range map[string][]*canonical.Conversation{
		"unreadable":                              {good, good, nil},
		`f: conversation "first": `:               {chat("first"), good},
		`f: conversation "last": `:                {good, good, chat("last")},
		`f: conversation "` + longID[:120] + `…"`: {good, chat(longID, "hi")},
	} {
		for _, size := range []int64{0, maxHeldBytes + 1} {
			h := history.New(memory.New())
			if err := fileOf(size, conversations...).Import(t.Context(), h, ignore); !strings.HasPrefix(fmt.Sprint(err), want) {
				t.Errorf("size %d: got %v, want %s", size, err, want)
			}
			equal(t, "stored", storedIDs(t, h), "")
		}
	}
}

func TestOnlyALargeFileIsReadTwice(t *testing.T) {
	for size, want := range map[int64][]bool{0: {false}, maxHeldBytes: {false}, maxHeldBytes + 1: {false, true}} {
		f := fileOf(size, chat("a", halfBatch), chat("b", halfBatch), chat("c", "hi"))
		read := f.Read
		var readings []bool
		f.Read = func(again bool) iter.Seq2[canonical.Conversation, error] {
			readings = append(readings, again)
			return read(again)
		}
		var reported []string
		h := history.New(memory.New())
		check(t, f.Import(t.Context(), h, func(s Stored) error {
			reported = append(reported, s.Input.ID+s.ID)
			return nil
		}))
		equal(t, "readings", readings, want)
		equal(t, "reported", reported, []string{"aa", "bb", "cc"})
		equal(t, "stored", storedIDs(t, h), "a b c")
	}
}

func TestConflictSparesTheOthers(t *testing.T) {
	h := history.New(memory.New())
	check(t, fileOf(0, chat("b", "hi")).Import(t.Context(), h, ignore))
	err := fileOf(0, chat("a", "hi"), chat("b", "bye"), chat("c", "hi")).Import(t.Context(), h, ignore)
	if !errors.Is(err, history.ErrDiverged) || !strings.HasPrefix(err.Error(), "f: ") {
		t.Errorf("got %v", err)
	}
	equal(t, "stored", storedIDs(t, h), "a b c")
}

func TestIDTakesOneConversation(t *testing.T) {
	h := history.New(memory.New())
	several := fileOf(0, chat("a", "hi"), chat("b", "hi"))
	several.ID = "x"
	if err := several.Import(t.Context(), h, ignore); !errors.Is(err, ErrSeveral) {
		t.Errorf("got %v", err)
	}
	one := fileOf(maxHeldBytes+1, chat("a", "hi"))
	one.ID = "y"
	check(t, one.Import(t.Context(), h, ignore))
	equal(t, "stored", storedIDs(t, h), "y")
}

func TestExportOptionsGiveTheFilesRequest(t *testing.T) {
	h := history.New(memory.New())
	check(t, fileOf(0, chat("a", "first", "second")).Import(t.Context(), h, ignore))
	shorter := chat("a", "first")
	shorter.Turns[0].Setup = &canonical.Setup{System: "Be brief."}
	var stored Stored
	check(t, fileOf(0, shorter).Import(t.Context(), h, func(s Stored) error {
		stored = s
		return nil
	}))

	req, err := h.Conversation("a").Export(t.Context(), provider.OpenAIChat, stored.ExportOptions(history.ExportOptions{Model: "m"}))
	check(t, err)
	if body := string(req.Body); !strings.Contains(body, "Be brief.") || strings.Contains(body, "second") {
		t.Errorf("got %s", body)
	}
	equal(t, "the caller's turn", stored.ExportOptions(history.ExportOptions{At: 2}).At, 2)
}
