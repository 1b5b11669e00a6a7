package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

// tenfoldAtMost is how much more ten times the size may cost.
const tenfoldAtMost = 12

// shapes measures the conversations in which work could grow with the square of the size.
func (r *run) shapes() {
	r.trees()
	r.liveApps()
	r.oneByOne()
	r.wideTurns()
}

// A scratch is a database with one conversation. It counts the bytes of the keys and values that it is given.
type scratch struct {
	store.Store
	history *history.History
	chat    *history.Conversation
	written int
}

const scratchID = "shape"

func (r *run) newScratch() *scratch {
	s := &scratch{Store: must(bolt.Open(r.path(), bolt.Options{}))}
	s.history = uncached(history.New(s))
	s.chat = s.history.Conversation(scratchID)
	return s
}

func (s *scratch) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	return s.Store.Update(ctx, id, func(r store.Reader) ([]store.Entry, error) {
		entries, err := fn(r)
		for _, e := range entries {
			s.written += len(e.Key) + len(e.Value)
		}
		return entries, err
	})
}

func (s *scratch) close() { check(s.history.Close()) }

func (s *scratch) importTree(turns []canonical.Turn) {
	must(s.history.Import(ctx, canonical.Conversation{ID: scratchID, Turns: turns}, history.ImportOptions{}))
}

// sizes returns a size and ten times as much, with their names.
func (r *run) sizes(small int, unit string) (sizes [2]int, names [2]string) {
	small = max(r.scaled(small), 4)
	sizes = [2]int{small, 10 * small}
	for i, size := range sizes {
		names[i] = fmt.Sprintf("at %d %s", size, unit)
	}
	return sizes, names
}

// afresh compares work that needs a new database for each round.
func (r *run) afresh(work string, rounds, small int, unit string, do func(s *scratch, size int) time.Duration) {
	sizes, names := r.sizes(small, unit)
	atSizes(r, work, rounds, tenfoldAtMost, names, sizes, func(size int) time.Duration {
		s := r.newScratch()
		defer s.close()
		return do(s, size)
	})
}

// A task is work that can be repeated on one database.
type task struct {
	name string
	do   func(*scratch)
}

// onceFilled compares tasks on two databases that are filled once.
func (r *run) onceFilled(shape string, small int, unit string, fill func(s *scratch, size int), tasks ...task) {
	sizes, names := r.sizes(small, unit)
	var filled [2]*scratch
	for i, size := range sizes {
		filled[i] = r.newScratch()
		defer filled[i].close()
		fill(filled[i], size)
	}
	for _, t := range tasks {
		atSizes(r, shape+": "+t.name, 5, tenfoldAtMost, names, filled, func(s *scratch) time.Duration {
			return warm(func() { t.do(s) })()
		})
	}
}

func callTurn(rawIDs ...string) canonical.Turn {
	t := canonical.Turn{Role: canonical.RoleAssistant}
	for _, id := range rawIDs {
		t.Blocks = append(t.Blocks, canonical.Call(id, "lookup", "{}"))
	}
	return t
}

func rawID(n int) string { return fmt.Sprintf("call_%024d", n) }

// A treeShape gives the content and the parent of each turn after the first, which is a call that is never answered.
type treeShape struct {
	name   string
	turn   func(seq int) canonical.Turn
	parent func(seq int) int
}

func textTurn(seq int) canonical.Turn { return canonical.Assistant(fmt.Sprint("answer ", seq)) }

// regenerated makes every third turn take the place of the one before it.
func regenerated(seq int) int {
	if seq%3 == 0 {
		return seq - 2
	}
	return seq - 1
}

var treeShapes = []treeShape{
	{"no branches", textTurn, func(seq int) int { return seq - 1 }}, // shows what size alone costs
	{"regenerated answers", textTurn, regenerated},
	{"regenerated calls, none answered", func(seq int) canonical.Turn { return callTurn(rawID(seq)) }, regenerated},
	{"siblings of one turn", textTurn, func(int) int { return 1 }},
}

func (shape treeShape) turns(size int) []canonical.Turn {
	turns := make([]canonical.Turn, size)
	turns[0] = callTurn(rawID(1))
	turns[0].Seq = 1
	for seq := 2; seq <= size; seq++ {
		t := shape.turn(seq)
		t.Seq = seq
		t.Parent = shape.parent(seq)
		turns[seq-1] = t
	}
	return turns
}

func (r *run) trees() {
	const small = 10_000
	for _, shape := range treeShapes {
		r.afresh(shape.name+": import", 5, small, "turns", func(s *scratch, size int) time.Duration {
			turns := shape.turns(size)
			return timed(func() { s.importTree(turns) })
		})
		r.afresh(shape.name+": fork", 5, small, "turns", func(s *scratch, size int) time.Duration {
			s.importTree(shape.turns(size))
			return timed(func() { must(s.chat.Fork(ctx, history.ForkOptions{})) })
		})
		imported := map[*scratch][]canonical.Turn{}
		fill := func(s *scratch, size int) {
			imported[s] = shape.turns(size)
			s.importTree(imported[s])
		}
		r.onceFilled(shape.name, small, "turns", fill,
			task{"import again", func(s *scratch) { s.importTree(imported[s]) }},
			task{"siblings", func(s *scratch) { must(s.chat.Siblings(ctx, 2)) }},
			task{"verify", func(s *scratch) { check(errors.Join(must(s.history.Verify(ctx))...)) }},
			task{"replay", func(s *scratch) { must(replay.Check(ctx, s.history)) }})
	}
}

func (r *run) liveApps() {
	r.afresh("after an unanswered call: ask, answer, regenerate, list pending", 3, 200, "rounds", func(s *scratch, size int) time.Duration {
		must(s.chat.Append(ctx, callTurn(rawID(0))))
		return timed(func() {
			for n := range size {
				answer := must(s.chat.Append(ctx, canonical.User("Go on."), textTurn(n))).Head.Seq
				must(s.chat.AppendWith(ctx, history.AppendOptions{Replace: answer}, textTurn(n)))
				must(s.chat.Pending(ctx))
			}
		})
	})
	r.afresh("no call answered: call, regenerate, append an unpaired result", 3, 200, "rounds", func(s *scratch, size int) time.Duration {
		return timed(func() {
			for n := range size {
				call := must(s.chat.Append(ctx, canonical.User("Go on."), callTurn(rawID(n)))).Head.Seq
				must(s.chat.AppendWith(ctx, history.AppendOptions{Replace: call}, callTurn(rawID(n))))
				must(s.chat.Append(ctx, canonical.Result("unknown", "late")))
			}
		})
	})
}

// callInParallel appends one turn of many calls, and returns them.
func (s *scratch) callInParallel(size int) []history.Call {
	ids := make([]string, size)
	for n := range ids {
		ids[n] = rawID(n)
	}
	must(s.chat.Append(ctx, canonical.User("Look them all up."), callTurn(ids...)))
	return must(s.chat.Calls(ctx))
}

// An answering is a way to name calls in their results, and an order.
type answering struct {
	name    string
	id      func(history.Call) string
	reverse bool
}

func byRawID(c history.Call) string       { return c.RawID }
func byCanonicalID(c history.Call) string { return c.ID }
func byWireID(c history.Call) string      { return c.Wire[provider.Mistral] }

var answerings = []answering{
	{"by raw id", byRawID, false},
	{"by raw id, in reverse", byRawID, true},
	{"by canonical id", byCanonicalID, false},
	{"by canonical id, in reverse", byCanonicalID, true},
	{"by wire id", byWireID, false},
	{"by wire id, in reverse", byWireID, true},
	{"with no id", func(history.Call) string { return "" }, false},
}

func (a answering) results(calls []history.Call) []canonical.Block {
	var results []canonical.Block
	for _, c := range calls {
		results = append(results, canonical.Result(a.id(c), "found").Blocks...)
	}
	if a.reverse {
		slices.Reverse(results)
	}
	return results
}

func (s *scratch) answer(results []canonical.Block) {
	must(s.chat.Append(ctx, canonical.Turn{Role: canonical.RoleTool, Blocks: results}))
}

func (s *scratch) checkAllAnswered() {
	if pending := must(s.chat.Pending(ctx)); len(pending) > 0 {
		check(fmt.Errorf("%d calls are still unanswered", len(pending)))
	}
}

const parallelCalls = 500

func (r *run) oneByOne() {
	sizes, names := r.sizes(parallelCalls, "calls")
	for _, a := range answerings {
		work := "parallel calls answered one by one, " + a.name
		written := map[int]float64{} // by size
		r.afresh(work, 3, parallelCalls, "calls", func(s *scratch, size int) time.Duration {
			results := a.results(s.callInParallel(size))
			took := timed(func() {
				for one := range slices.Chunk(results, 1) {
					s.answer(one)
				}
			})
			s.checkAllAnswered()
			written[size] = float64(s.written)
			return took
		})
		for i, t := range []target{{}, {atMost: tenfoldAtMost}} {
			bytes := written[sizes[i]]
			r.add(row{Work: work, Contender: names[i], Median: bytes / 1e6, Unit: "MB", Ratio: bytes / written[sizes[0]], RatioIs: "bytes written"}, t)
		}
	}
}

func (r *run) wideTurns() {
	for _, a := range answerings {
		r.afresh("parallel calls answered in one turn, "+a.name, 5, parallelCalls, "calls", func(s *scratch, size int) time.Duration {
			results := a.results(s.callInParallel(size))
			defer s.checkAllAnswered()
			return timed(func() { s.answer(results) })
		})
	}
	exporting := func(name string, opts history.ExportOptions) task {
		opts.Model = model
		return task{name, func(s *scratch) { must(s.chat.Export(ctx, provider.Anthropic, opts)) }}
	}
	exports := []task{
		exporting("export", history.ExportOptions{}),
		exporting("export with Last", history.ExportOptions{Last: 20}),
		exporting("export with Budget", history.ExportOptions{Budget: 1 << 30}),
	}
	r.onceFilled("parallel calls with their results", parallelCalls, "calls", func(s *scratch, size int) {
		s.answer(answerings[0].results(s.callInParallel(size)))
	}, exports...)
	r.onceFilled("parallel calls with no results", parallelCalls, "calls", func(s *scratch, size int) { s.callInParallel(size) }, exports[0])
}
