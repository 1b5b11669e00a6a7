package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/avoid"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// IDs says which call ids go on the wire. The zero value is the canonical ones,
// as the target spells them.
type IDs string

// The other choices. Each holds only where the target allows it.
const (
	OriginalIDs IDs = "original" // the raw ids, or lack of them, that the calls arrived with
	NoIDs       IDs = "none"
)

// EncodeOptions are the choices of one [Encode].
type EncodeOptions struct {
	// Setup holds the model, system prompt, tools, token limit and settings. Nil means the last turn's.
	Setup      *canonical.Setup
	IDs        IDs
	ToolChoice ToolChoice
	Stream     bool                       // ask for a stream, with usage
	Set        map[string]json.RawMessage // further top-level fields; null removes one
	Strict     bool                       // fail with a [*StrictError] in place of repairing
	// Cache places the markers by which Claude caches a prompt.
	Cache bool
	// Continue adds a short user message after a final answer, if the model needs one or none is named.
	Continue bool
	// Models adds to or corrects what is known of models.
	Models Models

	// Text is for package history, which hands over turns as they are stored.
	Text stored.Form
}

// Encoded is a request, ready to send.
type Encoded struct {
	Body   json.RawMessage
	Report []Change
	// Seal is a digest of what Body tells the model, where signed thinking is bound
	// to that. It belongs in the canonical.Request of the answer.
	Seal uint32
}

// Encode writes one branch of a conversation as a request that the format takes.
// Turns that were never stored get the ids that an import would give them. The
// turns are not changed, and the result does not refer to them.
func Encode(f Format, turns []canonical.Turn, opts EncodeOptions) (Encoded, error) {
	format, err := formats.Lookup(string(f))
	if err != nil {
		return Encoded{}, err
	}
	if opts.IDs != "" && opts.IDs != OriginalIDs && opts.IDs != NoIDs {
		return Encoded{}, fmt.Errorf("unknown choice of ids %q: use %s or %s", opts.IDs, OriginalIDs, NoIDs)
	}
	branch := stored.Carried(opts.Text)
	if branch == nil {
		branch = asStored(turns)
	}
	return encode(format, branch, opts, math.MaxInt, nil)
}

// encode runs the pipeline. The data of the attachments takes no more of the body than room.
// spare is a body that was too large, whose memory can be used again.
func encode(format *wire.Format, branch *stored.Branch, opts EncodeOptions, room int, spare []byte) (Encoded, error) {
	e := newEncoder(format, branch, opts)
	defer e.release()
	if err := opts.Models.check(e.Model); err != nil {
		return Encoded{}, err
	}

	// This is the one pipeline of every target.
	if err := e.startSettings(); err != nil {
		return Encoded{}, err
	}
	avoid.InHistory(&e.Export, e.refused)
	e.planTools() // before the calls, which must fit their tools
	e.adapt()     // block by block: what the target can take at all
	e.checkLandmarks()
	e.spellIDs() // before the seal, which covers them
	e.arrange()  // every call answered, just after its turn
	e.fitMedia(room)
	e.fitEnding()
	seal := e.checkSeals()
	e.run(e.Hooks.FitParts)
	e.group() // into messages, in an order of roles that the target takes
	e.finishSettings()
	avoid.InSettings(&e.Export, e.refused)

	body := e.writeBody(spare)
	if e.output.err != nil {
		return Encoded{}, e.output.err
	}
	if e.rounds.isStale() {
		return Encoded{}, stored.ErrStale
	}
	if less, again := e.lessRoom(e.output.size + len(body)); again {
		return encode(format, branch, opts, less, body)
	}
	sortNotes(e.Report)
	report := publish(e.Report, e.rounds.cached)
	if opts.Strict {
		if err := checkStrict(report); err != nil {
			return Encoded{}, err
		}
	}
	e.keepRounds(body)
	return Encoded{Body: slices.Clip(body), Report: report, Seal: seal}, nil
}

// asStored returns turns as the store would hand them over.
func asStored(turns []canonical.Turn) *stored.Branch {
	conversation := canonical.ContextID(turns)
	needsPairing := slices.ContainsFunc(turns, func(t canonical.Turn) bool { return t.Seq == 0 })
	branch := &stored.Branch{Turns: make([]stored.Turn, len(turns))}
	var pairs pairing.State
	for i, t := range turns {
		if t.Seq == 0 {
			t.Seq = 1
			if i > 0 {
				t.Parent = branch.Turns[i-1].Seq
				t.Seq = t.Parent + 1
			}
			t.Key = cmp.Or(t.Key, canonical.TurnKey(conversation, t.Seq))
		}
		if needsPairing {
			t.Blocks = slices.Clone(t.Blocks)
			pairs.Step(&t)
		}
		branch.Turns[i] = stored.Escape(&t)
	}
	return branch
}
