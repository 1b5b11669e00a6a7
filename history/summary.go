package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// SummaryOptions are the choices of [ExportOptions.Summarize]. The zero value suits an agent.
type SummaryOptions struct {
	// Keep is about how many tokens of the newest turns are still sent after the summary. Zero means
	// a fifth of the history or of the model's window, and at most 20,000. The last step is always kept.
	Keep int
	// Prompt replaces the message that asks for the summary.
	Prompt string
}

const summaryPrompt = `Write a summary of the conversation so far. It will replace these messages, and you will go on from it alone, so include:
- what the user wants, with every instruction, preference and refusal that still holds;
- what has been done, found and decided, and what failed;
- the exact names, paths, ids and numbers that will be needed again;
- what is left to do.
Include what still matters of any earlier summary. Do not go on with the task, and call no tool. Answer with the summary only.`

// The default of SummaryOptions.Keep.
const (
	keepOneIn   = 5
	maxKeptSize = 20_000
)

// asksForSummary reports whether a request, which may be nil, is one for a summary.
func asksForSummary(how *canonical.Request) bool { return how != nil && how.Prompt != "" }

// settleSummary gives the request for a summary its prompt, and settings under which the answer is free text.
func (x *export) settleSummary() error {
	if x.Summarize == nil {
		return nil
	}
	prompt := cmp.Or(x.Summarize.Prompt, x.req.how.Prompt, summaryPrompt)
	if x.Summarize.Keep < 0 {
		return fmt.Errorf("%w: a summary cannot keep a negative number of tokens", ErrInvalid)
	}
	if strings.TrimSpace(prompt) == "" || !utf8.ValidString(prompt) {
		return fmt.Errorf("%w: the prompt for a summary is blank, or is not UTF-8", ErrInvalid)
	}
	x.req.summarize = new(*x.Summarize)
	x.req.how.Prompt = prompt
	x.Once = true
	x.Settings.Schema = json.RawMessage("null")
	x.Settings.Stop = []string{}
	return nil
}

// forbidCalls is for the request for a summary, which still has the tools so that it hits the prompt cache.
func (x *export) forbidCalls() {
	x.ToolChoice = ""
	if len(x.req.sent().Tools) > 0 {
		x.ToolChoice = provider.ChooseNone
	}
}

// selectToSummarize leaves in the branch the turns that the summary will replace, and the prompt. It returns their number.
func (x *export) selectToSummarize() (int, error) {
	b := x.branch
	if err := x.read(b.loadAll); err != nil {
		return 0, err
	}
	starts, total, err := x.keptStarts()
	if err != nil {
		return 0, err
	}
	if err := x.calibrate(len(b.turns)); err != nil {
		return 0, err
	}
	prompt := stored.Escape(new(canonical.User(x.req.how.Prompt)))
	i := slices.IndexFunc(starts, func(s start) bool { return s.seq == x.req.keepFrom })
	if i < 0 || !x.repeatsWindow() {
		i, err = x.chooseKept(starts, total, x.count(&prompt))
		if err != nil {
			return 0, err
		}
	}
	kept := starts[i]
	x.req.keepFrom = kept.seq
	x.noteWindow(kept.seq, "the summary is of the turns before this one")
	prompt.Parent = b.turns[kept.turns].Seq
	b.turns = slices.Replace(b.turns, 0, kept.turns, prompt)
	b.links = slices.Replace(b.links, 0, kept.turns, record.Link{})
	return len(b.turns), nil
}

// keptStarts returns the places at which the kept turns can begin, newest first, and the tokens of all the turns.
func (x *export) keptStarts() (starts []start, total int, err error) {
	end := &x.branch.end
	mayRun := end.Open > 0 && end.Latest > end.Ask // the latest calls, whose results are yet to come
	worthwhile := 0                                // how many starts have an answer before them
	w := walk{export: x}
	for {
		t, err := w.step()
		if t == nil {
			return starts[:worthwhile], total, err
		}
		if t.Role == canonical.RoleAssistant {
			worthwhile = len(starts)
		}
		total += x.count(t)
		if w.whole() && (!mayRun || t.Seq <= end.Latest) {
			starts = append(starts, w.start(total))
		}
	}
}

// chooseKept returns the index of the start to keep the turns from. If the turns before it do not
// fit in one request, only the oldest are summarized, so that none is replaced unread.
func (x *export) chooseKept(starts []start, total, prompt int) (int, error) {
	keep := x.keptTokens(total)
	if len(starts) == 0 || total <= keep {
		return 0, ErrNothingToSummarize
	}
	wanted := 0
	for i, s := range starts {
		if s.tokens <= keep && (s.asks || !starts[wanted].asks) {
			wanted = i
		}
	}
	if err := x.budgetFromWindow(); err != nil {
		return 0, err
	}
	need := x.fixedTokens(x.count) + total + prompt
	for i := wanted; i < len(starts); i++ {
		if x.Budget > 0 && need-starts[i].tokens > x.Budget {
			continue
		}
		if i > wanted {
			x.noteWindow(0, "only the oldest turns fit in one request, so another summary may be needed")
		}
		return i, nil
	}
	return 0, x.overBudget(need - starts[len(starts)-1].tokens)
}

// keptTokens returns how much to keep, as x.count counts.
func (x *export) keptTokens(total int) int {
	counted := x.correction.estimateOf
	if x.CountTokens != nil {
		counted = func(tokens int) int { return tokens }
	}
	if x.Summarize != nil && x.Summarize.Keep > 0 {
		return counted(x.Summarize.Keep)
	}
	most := min(maxKeptSize, cmp.Or(x.req.Window/keepOneIn, maxKeptSize))
	return min(total/keepOneIn, counted(most))
}
