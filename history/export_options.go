package history

import (
	"cmp"
	"maps"

	"github.com/histstore/histstore/canonical"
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
	}
	x.req.parent = cmp.Or(at, root)
	if err := x.settleSetup(s, setup, format); err != nil {
		return err
	}
	if err := x.describe(format); err != nil {
		return err
	}
	if err := x.settleAvoided(s, setup); err != nil {
		return err
	}
	x.limitWindow()
	return x.branch.begin(s, at, link)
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
	if x.repeatsWindow() {
		x.req.how = canonical.Request{From: then.From, Pinned: then.Pinned, Budget: then.Budget, CutNewest: then.CutNewest}
	}
	if then.Format != string(format) || len(then.Set) == 0 {
		return nil
	}
	set, err := parseSet(then.Set)
	maps.Copy(set, x.Set)
	x.Set = set
	return err
}

// repeatsWindow reports whether the export has the window of an earlier request.
func (x *export) repeatsWindow() bool { return x.repeated != nil && x.Last == 0 && x.Budget == 0 }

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
