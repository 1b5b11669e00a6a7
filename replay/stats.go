package replay

import (
	"cmp"
	"context"
	"embed"
	"maps"
	"slices"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// Totals are what [Stats] counts.
type Totals struct {
	Conversations int `json:"conversations"`
	// Turns are those of the live branches; Abandoned are the others.
	Turns     int                    `json:"turns"`
	Abandoned int                    `json:"abandoned"`
	Roles     map[canonical.Role]int `json:"roles"`
	// Usage and Models include abandoned answers, as they were paid for.
	Usage  canonical.Usage `json:"usage"`
	Models []ModelTotals   `json:"models"` // most tokens first
	Tools  []ToolTotals    `json:"tools"`  // of the live branches, most calls first
}

// ModelTotals count the answers of one model.
type ModelTotals struct {
	Model   string          `json:"model"` // empty where it is not known
	Answers int             `json:"answers"`
	Usage   canonical.Usage `json:"usage"`
}

// ToolTotals count the calls of one tool.
type ToolTotals struct {
	Tool   string `json:"tool"`
	Calls  int    `json:"calls"`
	Errors int    `json:"errors"`
}

//go:embed stats_fold.go
var statsSource embed.FS

// The fingerprints are pinned by a test, which fails if the code changes and the version does not.
var (
	turnStats = sync.OnceValues(func() (*Processor[turnCounts], error) {
		return newBuiltIn(countTurn, ProcessorOptions{Name: "stats.turns", Version: "1"})
	})
	tokenStats = sync.OnceValues(func() (*Processor[tokenCounts], error) {
		return newBuiltIn(countTokens, ProcessorOptions{Name: "stats.tokens", Version: "1", Abandoned: true})
	})
)

func newBuiltIn[S any](fold func(*S, canonical.Turn) error, opts ProcessorOptions) (*Processor[S], error) {
	opts.Source = statsSource
	p, err := NewProcessor(fold, opts)
	if err != nil {
		return nil, err
	}
	p.skipAttachments = true
	return p, nil
}

// statsWorkers is how many conversations are counted at once, so that their states share commits.
const statsWorkers = 32

// Stats counts the named conversations, or all, with two built-in processors. Their
// state makes the next count cheap; a database that cannot be written is counted
// all the same. If some conversations are damaged, the totals cover the others, and
// come together with the error.
func Stats(ctx context.Context, h *history.History, ids ...string) (Totals, error) {
	sum := tally{roles: map[canonical.Role]int{}, models: map[string]ModelTotals{}, tools: map[string]ToolTotals{}}
	err := eachAtOnce(ctx, h, ids, statsWorkers, func(chat *history.Conversation) error {
		turns, err := runBuiltIn(ctx, chat, turnStats)
		if err != nil {
			return err
		}
		tokens, err := runBuiltIn(ctx, chat, tokenStats)
		if err == nil {
			sum.add(&turns, &tokens)
		}
		return err
	})
	return sum.totals(), err
}

func runBuiltIn[S any](ctx context.Context, chat *history.Conversation, get func() (*Processor[S], error)) (state S, err error) {
	p, err := get()
	if err != nil {
		return state, err
	}
	// Each back end has its own way to refuse a write, and the counts are right without it.
	state, _, err = p.run(ctx, chat, runOptions{ignoreSaveError: func(error) bool { return true }})
	return state, err
}

type tally struct {
	mu                    sync.Mutex
	conversations, stored int
	roles                 map[canonical.Role]int
	models                map[string]ModelTotals
	tools                 map[string]ToolTotals
}

func (t *tally) add(turns *turnCounts, tokens *tokenCounts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.conversations++
	t.stored += tokens.Turns
	for role, n := range turns.Roles {
		t.roles[role] += n
	}
	for name, n := range turns.Tools {
		t.tools[name] = ToolTotals{name, t.tools[name].Calls + n.Calls, t.tools[name].Errors + n.Errors}
	}
	for name, n := range tokens.Models {
		t.models[name] = ModelTotals{name, t.models[name].Answers + n.Answers, t.models[name].Usage.Add(n.Usage)}
	}
}

func (t *tally) totals() Totals {
	all := Totals{
		Conversations: t.conversations, Roles: t.roles,
		Models: slices.AppendSeq([]ModelTotals{}, maps.Values(t.models)),
		Tools:  slices.AppendSeq([]ToolTotals{}, maps.Values(t.tools)),
	}
	for _, n := range t.roles {
		all.Turns += n
	}
	all.Abandoned = t.stored - all.Turns
	for _, m := range all.Models {
		all.Usage = all.Usage.Add(m.Usage)
	}
	slices.SortFunc(all.Models, func(a, b ModelTotals) int {
		return cmp.Or(cmp.Compare(b.Usage.Input+b.Usage.Output, a.Usage.Input+a.Usage.Output), cmp.Compare(a.Model, b.Model))
	})
	slices.SortFunc(all.Tools, func(a, b ToolTotals) int { return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Tool, b.Tool)) })
	return all
}
