package history

import (
	"cmp"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// usedShare is how much of the room in a model's window a request may fill, in percent, as no count is exact.
const usedShare = 95

// fitWindow sets the budget for FitWindow. It reads as far back as it takes to correct the count.
func (x *export) fitWindow() error {
	if x.req.Window == 0 {
		detail := fmt.Sprintf("the window of the model %q is not known, so the request is not fitted to it", x.req.Model)
		x.report = append(x.report, provider.Change{Kind: provider.ChangeNote, Detail: detail})
		return nil
	}
	w := walk{export: x}
	for tokens := 0; float64(tokens)*minRate < float64(x.req.Window); {
		t, err := w.step()
		if err != nil {
			return err
		}
		if t == nil || x.correctBy(t, storedEstimate(t)) {
			break
		}
		tokens += x.estimate(t)
	}
	if err := x.calibrate(w.n); err != nil {
		return err
	}
	return x.budgetFromWindow()
}

// budgetFromWindow lowers the budget to what the model's window has room for, unless the caller gave one.
func (x *export) budgetFromWindow() error {
	isGiven := x.Budget > 0 && !x.limited
	if x.req.Window == 0 || isGiven {
		return nil
	}
	limit, err := x.answerLimit()
	if err != nil {
		return err
	}
	room := (x.req.Window - limit) * usedShare / 100
	if room <= 0 {
		return fmt.Errorf("%w: a token limit of %d leaves no room in the model's window of %d", ErrInvalid, limit, x.req.Window)
	}
	if budget := max(x.correction.budget(room), 1); x.Budget == 0 || budget < x.Budget {
		x.Budget = budget
		x.req.how.Budget = budget
		x.room = room
		x.limited = false
	}
	return nil
}

// answerLimit returns how much of the window the answer may take. The pipeline decides that from
// many things, so it is asked, by a request with no turns.
func (x *export) answerLimit() (int, error) {
	setup := *x.req.sent()
	setup.System = ""
	setup.Tools = nil
	format := x.req.how.Format
	opts := provider.EncodeOptions{Setup: &setup, Set: x.Set, Models: x.Models}
	encoded, err := provider.Encode(provider.Format(format), []canonical.Turn{canonical.User("?")}, opts)
	if err != nil {
		return 0, err
	}
	body, err := jsonx.Parse(encoded.Body)
	if limit := formats.Find(format).Layout.TokenLimit(body).Int(); limit > 0 || err != nil {
		return limit, err
	}
	// The request sets no limit. The model's own is often its whole window, so at most a third is kept free.
	most := x.req.Window / 3
	return min(cmp.Or(x.Models.Lookup(x.req.Model).MaxOutput, most), most), nil
}

// overBudget returns the error for a request that needs so many tokens, as x.count counts.
func (x *export) overBudget(need int) error {
	if x.room > 0 {
		return &BudgetError{Budget: x.room, Need: max(x.correction.tokens(need), x.room+1)}
	}
	return &BudgetError{Budget: x.Budget, Need: need}
}

// hadSameBudget reports whether the window of an earlier request, which may be nil, is one to stay with.
// A budget from the model's window changes a little with every answer.
func (x *export) hadSameBudget(then *canonical.Request) bool {
	if then == nil {
		return false
	}
	if x.FitWindow && then.Model == x.req.Model {
		return then.Budget > x.Budget/2
	}
	return then.Budget == x.Budget
}
