package history_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// A metered store counts the bytes that are read from it and written to it.
type metered struct {
	store.Store
	read, written int
	table         byte // the only one whose values count as read, if it is set
}

func (m *metered) noteRead(key, value []byte) {
	if _, table, _ := record.SplitKey(key); m.table == 0 {
		m.read += len(key) + len(value)
	} else if table == m.table {
		m.read += len(value)
	}
}

type meteredReader struct {
	store.Reader
	*metered
}

func (m *metered) View(ctx context.Context, fn func(store.Reader) error) error {
	return m.Store.View(ctx, func(r store.Reader) error { return fn(meteredReader{r, m}) })
}

func (m *metered) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	return m.Store.Update(ctx, id, func(r store.Reader) ([]store.Entry, error) {
		entries, err := fn(meteredReader{r, m})
		for _, e := range entries {
			m.written += len(e.Key) + len(e.Value)
		}
		return entries, err
	})
}

func (r meteredReader) Get(key []byte) ([]byte, error) {
	value, err := r.Reader.Get(key)
	r.noteRead(key, value)
	return value, err
}

func (r meteredReader) Scan(span store.Range, fn func(key, value []byte) bool) error {
	return r.Reader.Scan(span, func(key, value []byte) bool {
		if span.KeysOnly {
			value = nil
		}
		r.noteRead(key, value)
		return fn(key, value)
	})
}

func storeOfVersion(t tester, version int) store.Store {
	s := memory.New()
	putEntries(t, s, record.VersionEntry(version))
	return s
}

func putEntries(t tester, s store.Store, entries ...store.Entry) {
	ok(t, s.Update(background, store.All, func(store.Reader) ([]store.Entry, error) { return entries, nil }))
}

// growsLinearly fails if work of four times the size reads or writes more than five times the bytes.
func growsLinearly(t *testing.T, version, size int, work func(h *history.History, size int)) {
	t.Helper()
	var costs [2]metered
	for i, n := range []int{size, 4 * size} {
		m := &metered{Store: storeOfVersion(t, version)}
		work(over(t, m), n)
		costs[i] = *m
	}
	small, large := costs[0], costs[1]
	if large.read > 5*small.read || large.written > 5*small.written {
		t.Errorf("version %d: the bytes read grew from %d to %d, and those written from %d to %d", version, small.read, large.read, small.written, large.written)
	}
}

var bothVersions = []int{record.Version1, record.Version2}

func numberedIDs(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprintf("id%05d", i)
	}
	return ids
}

func TestAnOldCallDoesNotSlowALiveApp(t *testing.T) {
	for name, step := range map[string]func(c *history.Conversation, answer canonical.Turn){
		"replace": func(c *history.Conversation, answer canonical.Turn) {
			must(c.AppendWith(background, history.AppendOptions{Replace: answer.Seq}, canonical.Assistant("again")))
		},
		"parent": func(c *history.Conversation, answer canonical.Turn) {
			must(c.AppendWith(background, history.AppendOptions{Parent: answer.Parent}, canonical.Assistant("again")))
		},
		"rewind": func(c *history.Conversation, answer canonical.Turn) {
			ok(t, c.Rewind(background, answer.Parent))
		},
		"replace a result": func(c *history.Conversation, _ canonical.Turn) {
			result := say(c, calling("a"), canonical.Result("a", "first"))[1]
			must(c.AppendWith(background, history.AppendOptions{Replace: result.Seq}, canonical.Result("a", "second")))
		},
		"unpaired result": func(c *history.Conversation, _ canonical.Turn) { say(c, canonical.Result("unknown", "")) },
		"pending":         func(c *history.Conversation, _ canonical.Turn) { equal(t, len(must(c.Pending(background))), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			for _, version := range bothVersions {
				growsLinearly(t, version, 120, func(h *history.History, size int) {
					c := h.Conversation("c")
					say(c, canonical.User("go"), calling("never answered"))
					for range size {
						step(c, say(c, chatOf("question", "answer")...)[1])
					}
				})
			}
		})
	}
}

func TestManyOldCallsDoNotSlowALiveApp(t *testing.T) {
	for name, step := range map[string]func(c *history.Conversation, call canonical.Turn){
		"replace": func(c *history.Conversation, call canonical.Turn) {
			must(c.AppendWith(background, history.AppendOptions{Replace: call.Seq}, calling("again")))
		},
		"unpaired result": func(c *history.Conversation, _ canonical.Turn) { say(c, canonical.Result("unknown", "")) },
	} {
		t.Run(name, func(t *testing.T) {
			growsLinearly(t, record.Version2, 250, func(h *history.History, size int) {
				c := h.Conversation("c")
				for _, id := range numberedIDs(size) {
					step(c, say(c, canonical.User("go"), calling(id))[1])
				}
			})
		})
	}
}

func TestAWideTurnLeavesTheHeaderOnceItIsOld(t *testing.T) {
	for _, version := range bothVersions {
		growsLinearly(t, version, 300, func(h *history.History, size int) {
			c := h.Conversation("c")
			say(c, canonical.User("go"), calling(numberedIDs(size)...), canonical.User("stop"))
			for range size {
				say(c, calling("a"), canonical.Result("a", "ok"))
			}
		})
	}
}

// resultNames are the ways in which a result can name its call.
var resultNames = map[string]func(history.Call) string{
	"raw":       func(c history.Call) string { return c.RawID },
	"canonical": func(c history.Call) string { return c.ID },
	"anthropic": func(c history.Call) string { return c.Wire[provider.Anthropic] },
	"mistral":   func(c history.Call) string { return c.Wire[provider.Mistral] },
	"kimi":      func(c history.Call) string { return c.Wire[provider.Kimi] },
	"none":      func(history.Call) string { return "" },
}

func TestParallelCallsAnsweredOneByOne(t *testing.T) {
	for name, idOf := range resultNames {
		for _, reverse := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " reverse=", reverse), func(t *testing.T) {
				if reverse && name == "none" {
					t.Skip("results with no id answer their calls in order")
				}
				growsLinearly(t, record.Version2, 300, func(h *history.History, size int) {
					c := h.Conversation("c")
					say(c, canonical.User("go"), calling(numberedIDs(size)...))
					calls := must(c.Calls(background))
					if reverse {
						slices.Reverse(calls)
					}
					for _, call := range calls {
						if got := say(c, canonical.Result(idOf(call), "ok"))[0].Blocks[0].ID; got != call.ID {
							t.Fatalf("the result of call %d answers %q", call.Index, got)
						}
					}
				})
			})
		}
	}
}

func TestParallelCallsThatShareAnIDAnsweredOneByOne(t *testing.T) {
	growsLinearly(t, record.Version2, 600, func(h *history.History, size int) {
		c := h.Conversation("c")
		say(c, canonical.User("go"), calling(slices.Repeat([]string{"same"}, size)...))
		for range size {
			say(c, canonical.Result("same", "ok"))
		}
		equal(t, len(must(c.Pending(background))), 0)
	})
}

// treeOf returns a conversation that begins with an unanswered call. parentOf gives the parents of its other turns.
func treeOf(size int, parentOf func(seq int) int) canonical.Conversation {
	turns := []canonical.Turn{calling("never answered")}
	turns[0].Seq = 1
	for seq := 2; seq <= size; seq++ {
		t := canonical.User(fmt.Sprint("turn ", seq))
		t.Seq = seq
		t.Parent = parentOf(seq)
		turns = append(turns, t)
	}
	return canonical.Conversation{ID: "c", Turns: turns}
}

var treeShapes = map[string]func(seq int) int{
	"regenerated":  func(seq int) int { return seq - 1 - seq%2*min(seq/3, 1) },
	"two branches": func(seq int) int { return max(seq-2, 1) },
	"siblings":     func(int) int { return 1 },
	"binary":       func(seq int) int { return seq / 2 },
}

// An import reads the turns that it has just written from memory, which only its allocations show.
func TestImportAndForkOfATreeAllocateLinearly(t *testing.T) {
	for name, parentOf := range treeShapes {
		t.Run(name, func(t *testing.T) {
			allocations := func(size int) float64 {
				tree := treeOf(size, parentOf)
				return testing.AllocsPerRun(1, func() {
					h := inMemory(t)
					must(h.Import(background, tree, history.ImportOptions{}))
					equal(t, must(h.Import(background, tree, history.ImportOptions{})).Added, 0)
					must(h.Conversation("c").Fork(background, history.ForkOptions{}))
					must(h.Conversation("c").Siblings(background, 2))
				})
			}
			if small, large := allocations(200), allocations(800); large > 5*small {
				t.Errorf("the allocations grew from %v to %v", small, large)
			}
		})
	}
}

func TestManyOldCallsDoNotSlowAnImportOfTwoBranches(t *testing.T) {
	for name, forkOf := range map[string]func(size int) int{
		"early": func(int) int { return 1 },
		"late":  func(size int) int { return size / 2 },
	} {
		allocations := func(size int) float64 {
			fork := forkOf(size)
			tree := treeOf(size, func(seq int) int { return max(seq-2, min(seq-1, fork)) })
			tree.Turns[0].Blocks = calling(numberedIDs(100)...).Blocks
			for i := fork; i+2 < size; i += 8 { // now and then one branch has a call, and its result
				tree.Turns[i].Role, tree.Turns[i].Blocks = canonical.RoleAssistant, calling("a").Blocks
				tree.Turns[i+2].Role, tree.Turns[i+2].Blocks = canonical.RoleTool, canonical.Result("a", "ok").Blocks
			}
			return testing.AllocsPerRun(1, func() {
				h := inMemory(t)
				must(h.Import(background, tree, history.ImportOptions{}))
				equal(t, len(must(h.Verify(background))), 0)
			})
		}
		if small, large := allocations(400), allocations(1600); large > 5*small {
			t.Errorf("%s fork: the allocations grew from %v to %v", name, small, large)
		}
	}
}

func TestSecondImportOfATreeReadsLinearly(t *testing.T) {
	for name, parentOf := range treeShapes {
		t.Run(name, func(t *testing.T) {
			growsLinearly(t, record.Version2, 200, func(h *history.History, size int) {
				for range 2 {
					must(h.Import(background, treeOf(size, parentOf), history.ImportOptions{}))
				}
			})
		})
	}
}
