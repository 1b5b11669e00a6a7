package history

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/stored"
)

// A correction turns estimates into a model's own tokens, by one earlier request of which both
// are known. The zero value changes nothing.
type correction struct{ estimate, reported int }

// A rate is a model's tokens for each one that is estimated. No tokenizer is outside these bounds:
// a request that is had a cost, or a saving, that further text will not have.
const (
	minRate   = 0.5
	usualRate = 0.8
	maxRate   = 2.0
)

// maxTokens keeps a corrected count within an int of 32 bits.
const maxTokens = 1 << 29

// rate is that of further text.
func (c correction) rate() float64 {
	const (
		additions = 4000 // the most that a provider is taken to add, such as its instructions for tools
		short     = 2000 // a request of this size says as much of the rate as the usual one does
	)
	if c.estimate == 0 {
		return 1
	}
	forText := max(c.reported-additions, min(c.reported, c.estimate))
	if float64(forText) < minRate*float64(c.estimate) {
		return usualRate // the saving hides how the model counts
	}
	return min((float64(forText)+usualRate*short)/float64(c.estimate+short), maxRate)
}

// share is the rate for a request that has lost turns. It errs high, as what was cheap may be what has gone.
func (c correction) share() float64 { return max(float64(c.reported)/float64(c.estimate), minRate) }

// tokens corrects the estimate of a request.
func (c correction) tokens(estimate int) int {
	if estimate < c.estimate {
		return int(float64(estimate) * c.share())
	}
	return c.reported + c.tokensOf(estimate-c.estimate)
}

// budget returns the largest estimate of a request that has at most so many tokens.
func (c correction) budget(tokens int) int {
	if tokens < c.reported {
		return int(float64(tokens) / c.share())
	}
	withoutSaving := int(float64(min(tokens, maxTokens)) / minRate) // what was cheap may leave the window
	return min(c.estimate+c.estimateOf(tokens-c.reported), withoutSaving)
}

// tokensOf corrects the estimate of a part of a request.
func (c correction) tokensOf(estimate int) int { return int(float64(estimate) * c.rate()) }

// estimateOf is the inverse of tokensOf.
func (c correction) estimateOf(tokens int) int {
	return int(float64(min(tokens, maxTokens)) / c.rate())
}

// calibrate takes the correction from the newest answer that has been read, and whose usage tells how the
// model counts. walked is how many turns are as they will be sent.
func (x *export) calibrate(walked int) error {
	b := x.branch
	summary := b.summary()
	for i := range b.turns {
		t := &b.turns[i]
		if len(b.cached) > 0 && t.Seq <= x.entry.end {
			x.correction = x.entry.correction // the export before this one has looked at the rest
			return nil
		}
		if summary != nil && summary.Seq > t.Seq && x.correctBy(summary, storedEstimate(summary)) {
			return nil
		}
		if !x.tellsUsage(t) {
			continue
		}
		if estimate := storedEstimate(t); estimate > 0 {
			if x.correctBy(t, estimate) {
				return nil
			}
			continue
		}
		estimate, err := x.estimateAsked(i, walked)
		if err == nil {
			x.correctBy(t, estimate)
		}
		return unlessUnreadable(err) // one try, as it reads turns
	}
	return nil
}

func storedEstimate(answer *stored.Turn) int {
	if answer.Request == nil {
		return 0
	}
	return answer.Request.Estimate
}

// tellsUsage reports whether t is an answer of the export's model whose usage is that of one request.
// An answer that ran the provider's own tools has the sum of several.
func (x *export) tellsUsage(t *stored.Turn) bool {
	if t.Usage.Input <= 0 || t.Role != canonical.RoleAssistant && !t.Summary || !x.isOwnModel(t) {
		return false
	}
	pairing.Show(t)
	return !slices.ContainsFunc(t.Blocks, func(b stored.Block) bool { return b.Kind == canonical.KindOpaque })
}

func (x *export) isOwnModel(t *stored.Turn) bool {
	asked := x.req.Model
	if asked == "" {
		return t.Origin.Format == x.req.how.Format
	}
	if t.Request != nil && t.Request.Model == asked {
		return true
	}
	return t.Origin.Model != "" && models.Lookup(t.Origin.Model).Name == models.Lookup(asked).Name
}

// correctBy takes the correction from an answer and the estimate of its request, if its usage can be that request's.
func (x *export) correctBy(t *stored.Turn, estimate int) bool {
	if estimate <= 0 || !x.tellsUsage(t) {
		return false
	}
	reported := t.Usage.Input
	least := estimate / 10 // less is from a server that counts only what it had not cached
	if t.Request == nil || t.Imported {
		least = estimate * 2 / 5 // or from a program that sent only some of the turns
	}
	isServerTool := func(tool canonical.Tool) bool { return tool.Name == "" }
	inflated := float64(reported) > maxRate*float64(estimate) && slices.ContainsFunc(x.req.sent().Tools, isServerTool)
	overWindow := x.req.Window > 0 && reported > x.req.Window && estimate < x.req.Window/2
	if reported < least || inflated || overWindow {
		return false
	}
	x.correction = correction{estimate, reported}
	return true
}

// estimateAsked works out the estimate of the request that the branch's turn i answers, where none is stored:
// in version 1, and for an answer that came without its request. It is zero if that cannot be told.
func (x *export) estimateAsked(i, walked int) (tokens int, err error) {
	b := x.branch
	answer, link := &b.turns[i], &b.links[i]
	then := cmp.Or(answer.Request, &canonical.Request{})
	if then.MaxOutput != x.MaxOutput && then.MaxOutput > 0 {
		return 0, nil
	}
	err = x.read(func(s *snapshot) error {
		setup, err := s.setup(link.Setup)
		if err != nil {
			return err
		}
		tokens = x.setupTokens(cmp.Or(setup, &canonical.Setup{}), x.estimate)
		from := max(link.Lead+1, then.From)
		var summary stored.Turn
		if link.Summary > 0 {
			summary, err = b.readOne(s, link.Summary)
			from = max(from, cmp.Or(summary.KeepFrom, summary.Seq))
		}
		if len(b.cached) > 0 && from > b.cached[0].Parent {
			return stored.ErrStale // the request had only some of the cached rounds
		}
		tokens += x.cachedTokens()
		next := answer.Parent // the newest turn that is not counted
		for j := i + 1; j < walked && b.turns[j].Seq >= from; j++ {
			tokens += x.estimate(&b.turns[j])
			next = b.turns[j].Parent
		}
		if summary.Seq < from || summary.Seq > next {
			tokens += x.estimate(&summary)
		}
		if err != nil || next < from {
			return err
		}
		rest, err := s.tokensBetween(from, next)
		tokens += rest
		return err
	})
	return tokens, err
}

// tokensBetween returns the stored estimate of a branch's turns from first to last.
func (s *snapshot) tokensBetween(first, last int) (int, error) {
	t, err := s.turnWithoutSetup(first)
	if err != nil {
		return 0, err
	}
	before, err := s.link(t.Parent)
	if err != nil {
		return 0, err
	}
	end, err := s.link(last)
	return end.Tokens - before.Tokens, err
}
