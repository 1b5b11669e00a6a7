package migrations

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// codexUsage gives each count of tokens to its answer. Some versions of Codex write a
// count before the items of its response and some after them, and all repeat counts.
type codexUsage struct {
	total   string          // the running total at the last count, as JSON
	waiting canonical.Usage // counted, and not yet given to an answer
	answer  int             // the seq of the latest answer, or zero

	hasAnswer     bool // there is one since the user last spoke
	comesFirst    bool // a count came before it
	everCameFirst bool
	hasRecords    bool
}

// count takes the info of a token_count event.
func (u *codexUsage) count(t *tree, info *jsonx.Value) {
	last := info.Get("last_token_usage")
	total := cmp.Or(info.Get("total_token_usage"), last).Literal()
	if last.Missing() || total == u.total || u.hasRecords {
		return
	}
	u.total = total
	u.add(t, last)
}

// record takes a line that newer versions write as soon as a response ends. Their counts repeat it, once its tools have run.
func (u *codexUsage) record(t *tree, usage *jsonx.Value) {
	u.hasRecords = true
	u.add(t, usage)
}

func (u *codexUsage) add(t *tree, usage *jsonx.Value) {
	u.waiting = u.waiting.Add(canonical.Usage{
		Input:     usage.Get("input_tokens").Int(),
		Output:    usage.Get("output_tokens").Int(),
		CacheRead: usage.Get("cached_input_tokens").Int(),
		Reasoning: usage.Get("reasoning_output_tokens").Int(),
	})
	if !u.hasAnswer {
		u.comesFirst = true
		u.everCameFirst = true
	}
	if !u.comesFirst {
		u.settle(t)
	}
}

// answered notes that the head is an answer, and has got an item.
func (u *codexUsage) answered(t *tree) {
	u.answer = t.head
	u.hasAnswer = true
	u.settle(t)
}

// asked notes that the user has spoken. A resumed session may go on in a version with the other order.
func (u *codexUsage) asked(t *tree) {
	u.settle(t)
	u.hasAnswer = false
	u.comesFirst = false
}

// settle gives what is waiting to the latest answer, if there is one.
func (u *codexUsage) settle(t *tree) {
	if u.answer == 0 {
		return
	}
	answer := t.turn(u.answer)
	answer.Usage = answer.Usage.Add(u.waiting)
	u.waiting = canonical.Usage{}
}
