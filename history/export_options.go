package history

import (
	"cmp"
	"maps"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
)

// begin settles where the export ends, and its options.
func (x *export) begin(s *snapshot, format provider.Format) error {
	x.req = Request{conversation: s.id, born: s.header.Born, head: s.head()}
	x.redactions = s.header.Redactions
	at := cmp.Or(x.At, x.Repeat, s.header.Head)
	if err := s.has(at); err != nil {
		return err
	}
	link, err := s.link(at)
	if err != nil {
		return err
	}
	setup, err := s.setup(link.Setup)
	if err != nil {
		return err
	}
	if x.Repeat != 0 {
		answer, err := s.turn(at)
		if err != nil {
			return err
		}
		if err := x.repeat(answer.Request, format); err != nil {
			return s.damagedTurn(at, err)
		}
		link, err = s.link(answer.Parent)
		if err != nil {
			return err
		}
		at = answer.Parent
		x.req.keepFrom = answer.KeepFrom
	}
	x.req.parent = cmp.Or(at, root)
	x.req.how.KeepScreenshots = x.KeepScreenshots
	if err := x.settleSummary(); err != nil {
		return err
	}
	if err := s.requireRoomFor(&x.req.how); err != nil {
		return err
	}
	if err := x.settleDraft(s); err != nil {
		return err
	}
	if err := x.settleSetup(s, setup, format); err != nil {
		return err
	}
	x.req.Window = x.Models.Lookup(x.req.Model).Window
	if x.Summarize != nil {
		x.forbidCalls()
	}
	if err := x.describe(format); err != nil {
		return err
	}
	if err := x.settleAvoided(s, setup); err != nil {
		return err
	}
	x.limitWindow()
	return x.beginBranch(s, at, link)
}

// beginBranch gives the branch a summary to borrow, if there is one. A request that borrows is
// stored with a From that is none of the replaced turns, by which it is known when it is repeated.
func (x *export) beginBranch(s *snapshot, at int, link record.Link) error {
	shape, err := s.tree()
	if err != nil {
		return err
	}
	x.branch.shape = shape
	borrowed, err := s.borrowSummary(shape, at, link.Summary, x.unsummarized)
	if err != nil {
		return err
	}
	if err := x.branch.begin(s, at, link, borrowed); err != nil {
		return err
	}
	if x.branch.borrowed && x.repeatsWindow() && x.repeated.From < x.branch.first {
		return x.branch.begin(s, at, link, loan{})
	}
	return nil
}

// repeat takes the options that were not given from an earlier request.
func (x *export) repeat(then *canonical.Request, format provider.Format) error {
	if then == nil {
		return nil
	}
	x.repeated = then
	x.IDs = cmp.Or(x.IDs, provider.IDs(then.IDs))
	x.ToolChoice = cmp.Or(x.ToolChoice, provider.ToolChoice(then.ToolChoice))
	x.Stream = x.Stream || then.Stream
	x.Cache = x.Cache || then.Cache
	x.MaxOutput = cmp.Or(x.MaxOutput, then.MaxOutput)
	x.KeepScreenshots = cmp.Or(x.KeepScreenshots, then.KeepScreenshots)
	if x.repeatsWindow() {
		x.req.how = canonical.Request{From: then.From, Pinned: then.Pinned, Budget: then.Budget, CutNewest: then.CutNewest}
	}
	x.req.how.Prompt = then.Prompt
	if then.Format != string(format) || len(then.Set) == 0 {
		return nil
	}
	set, err := parseSet(then.Set)
	maps.Copy(set, x.Set)
	x.Set = set
	return err
}

// repeatsWindow reports whether the export has the window of an earlier request.
func (x *export) repeatsWindow() bool {
	asksForWindow := x.Last > 0 || x.Budget > 0 || x.FitWindow
	return x.repeated != nil && !asksForWindow && x.Summarize == nil
}

// describe notes the options that the answer is stored with.
func (x *export) describe(format provider.Format) error {
	how := &x.req.how
	how.Format = string(format)
	how.Model = x.req.Model
	how.IDs = string(x.IDs)
	how.ToolChoice = string(x.ToolChoice)
	how.Stream = x.Stream
	how.Cache = x.Cache
	how.MaxOutput = x.MaxOutput
	how.Budget = cmp.Or(x.Budget, how.Budget)
	var err error
	how.Set, err = joinSet(x.Set)
	return err
}
