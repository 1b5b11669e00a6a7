package provider

import (
	"cmp"
	"slices"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// An encoder is one run of the pipeline: the state that hooks see, and its own.
type encoder struct {
	wire.Export
	format  wire.Format // the target, as it is for this model
	opts    EncodeOptions
	branch  *stored.Branch
	choice  wire.Choice // what the settings have yet to say
	tools   toolPlan
	refused []canonical.Avoidance // by this model, before
	media   mediaState
	rounds  roundsState
	output  outputState

	portable      canonical.Settings // those that are to be written
	thinkingAsked portable.Thinking  // by them, if anything was written for it

	hasBuiltins bool

	open     []int       // the calls with no result so far
	heldBack []wire.Part // media that waits for a place
	ids      []byte      // the memory of the calls' derived ids
	extras   map[foreignTemplate]string
}

// encoders lets one export leave its memory to the next.
var encoders = sync.Pool{New: func() any { return new(encoder) }}

func newEncoder(f *wire.Format, branch *stored.Branch, opts EncodeOptions) *encoder {
	e := encoders.Get().(*encoder)
	e.opts = opts
	e.branch = branch
	e.Turns = branch.Turns
	e.NoOpaque = branch.NoOpaque
	e.Attachments = branch.Attachments
	e.OriginalIDs = opts.IDs == OriginalIDs
	e.Set = opts.Set
	e.Cache = opts.Cache
	if c := branch.Cache; c != nil {
		e.rounds = roundsState{cache: c, cached: c.Stretches, seals: map[int]sealsAt{}}
		for i := range c.Stretches {
			e.Size += len(c.Stretches[i].JSON)
		}
	}

	e.Setup = opts.Setup
	if e.Setup == nil && len(e.Turns) > 0 {
		e.Setup = e.Turns[len(e.Turns)-1].Setup
	}
	e.Setup = cmp.Or(e.Setup, &canonical.Setup{})
	e.Model = e.Setup.Models[f.Name]
	e.Models = opts.Models.table()
	e.Traits = e.Models.Lookup(e.Model)
	e.Traits.Media = f.Media.For(&e.Traits)
	e.format = *f
	e.Format = &e.format
	e.recallRefusals()
	if f.Hooks.ForModel != nil {
		f.Hooks.ForModel(e.Format, &e.Traits)
	}

	// This is room for an ordinary history, as growing would cost more than the repair.
	n := len(e.Turns)
	e.Parts = slices.Grow(e.Parts, n*5/3)
	e.Ordered = slices.Grow(e.Ordered, n*5/3)
	e.Messages = slices.Grow(e.Messages, n)
	e.Calls = slices.Grow(e.Calls, n/2)
	e.Outputs = slices.Grow(e.Outputs, n/2)
	return e
}

func (e *encoder) release() {
	*e = encoder{
		Export: wire.Export{
			System:   emptied(e.System),
			Parts:    emptied(e.Parts),
			Ordered:  emptied(e.Ordered),
			Outputs:  emptied(e.Outputs),
			Calls:    emptied(e.Calls),
			Messages: emptied(e.Messages),
			Report:   emptied(e.Report),

			Templates: e.Templates.Next(),
		},
		open:     e.open[:0],
		heldBack: emptied(e.heldBack),
		ids:      e.ids[:0],
	}
	encoders.Put(e)
}

// emptied returns s with no items, and no hold on what they referred to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// run calls a hook, if the target has it.
func (e *encoder) run(hook func(*wire.Export)) {
	if hook != nil {
		hook(&e.Export)
	}
}

// owns reports whether a turn keeps the templates that it arrived with.
func (e *encoder) owns(t *stored.Turn) bool {
	if !e.Native(t) {
		return false
	}
	if e.Rules.SharedByVendors && t.Role == canonical.RoleAssistant {
		return e.SameVendor(t)
	}
	return true
}
