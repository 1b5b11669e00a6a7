package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/avoid"
)

func (req *Request) target() avoid.Target {
	return avoid.Target{Format: req.how.Format, Model: req.how.Model}
}

// avoided returns what the request avoids.
func (req *Request) avoided() []canonical.Avoidance { return req.target().Own(req.setup.Avoid) }

// alsoAvoiding returns a copy of req that hands more avoidances on to the next export. Its body stays as it is.
func (req *Request) alsoAvoiding(more []canonical.Avoidance) *Request {
	next := new(*req)
	next.setup = new(*req.setup)
	next.setup.Avoid = req.target().With(req.setup.Avoid, more)
	return next
}

// settleAvoided decides what the export avoids, and its answer is stored with. last is the conversation's setup.
func (x *export) settleAvoided(s *snapshot, last *canonical.Setup) error {
	setup, target := x.req.setup, x.req.target()
	isGiven := x.Setup != nil && len(x.Setup.Avoid) > 0
	if !isGiven {
		setup.Avoid = cmp.Or(last, &canonical.Setup{}).Avoid
	}
	if x.ForgetRefusals {
		setup.Avoid = target.Without(setup.Avoid)
	}
	if x.Refused == nil && !isGiven {
		return nil
	}
	if x.Refused != nil && x.Refused.Request != nil {
		earlier := x.Refused.Request
		if earlier.conversation != s.id || earlier.target() != target {
			return fmt.Errorf("%w: the refused request was not exported from conversation %q, for this format and model", ErrInvalid, s.id)
		}
		setup.Avoid = target.With(setup.Avoid, earlier.avoided())
	}
	return s.requireVersion2(storingRefusals)
}

const storingRefusals = "storing what a model has refused"

// limitWindow holds the budget to what the model has been found to take.
func (x *export) limitWindow() {
	limit := avoid.Window(x.req.avoided())
	how := &x.req.how
	if limit == 0 || how.Budget > 0 && how.Budget < limit {
		return
	}
	x.limited = true
	if x.repeatsWindow() && how.Budget == limit {
		return
	}
	x.Budget = limit
	how.Budget = limit
	how.From = 0
	how.Pinned = 0
	how.CutNewest = false
}

// renumberAvoided returns the setup of an input's turn i, with the seqs under which the turns that it avoids are stored.
func (m *match) renumberAvoided(setup *canonical.Setup, i int) *canonical.Setup {
	if setup == nil || len(setup.Avoid) == 0 {
		return setup
	}
	setup = new(*setup)
	setup.Avoid = slices.Clone(setup.Avoid)
	for n, a := range setup.Avoid {
		if 0 < a.Seq && a.Seq <= i {
			setup.Avoid[n].Seq = m.seq(a.Seq)
		}
	}
	return setup
}
