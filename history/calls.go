package history

import (
	"context"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/provider"
)

// Call is a tool call's id, and the facts that it is derived from.
type Call struct {
	Conversation string `json:"conversation"`
	Seq          int    `json:"seq"`
	ID           string `json:"id"`
	RawID        string `json:"raw_id"`
	Provider     string `json:"provider"` // the format that its turn arrived in
	Tool         string `json:"tool"`
	TurnKey      string `json:"turn_key"`
	Index        int    `json:"index"` // among its turn's calls
	// Wire is the id that a default export sends to each format. [Conversation.Calls] fills it.
	Wire map[provider.Format]string `json:"wire,omitempty"`
}

func callsOf(id string, t *canonical.Turn, blocks []canonical.Block) []Call {
	var calls []Call
	for i, b := range blocks {
		calls = append(calls, Call{Conversation: id, Seq: t.Seq, ID: b.ID, RawID: b.RawID, Provider: t.Origin.Format, Tool: b.Name, TurnKey: t.Key, Index: i})
	}
	return calls
}

// withBuiltins returns the calls of t in the order of their indexes, which has the built-in ones last.
func withBuiltins(t *canonical.Turn) []canonical.Block {
	calls := t.Calls()
	if !pairing.MayHoldBuiltins(t) {
		return calls
	}
	for _, b := range pairing.Shown(t).Blocks {
		if b.Builtin && b.Kind == canonical.KindCall {
			calls = append(calls, b.WithoutText())
		}
	}
	return calls
}

// Calls returns the calls of the live branch, in order. Built-in calls, whose ids are not stored, are not among them.
func (c *Conversation) Calls(ctx context.Context) ([]Call, error) {
	var calls []Call
	for t, err := range c.Turns(ctx, TurnsOptions{SkipAttachments: true}) {
		if err != nil {
			return nil, err
		}
		calls = append(calls, callsOf(c.id, &t, t.Calls())...)
	}
	if len(calls) == 0 {
		return nil, nil
	}
	for i := range calls {
		calls[i].Wire = map[provider.Format]string{}
	}
	for _, format := range provider.Formats() {
		err := c.export(ctx, format, ExportOptions{}, nil, func(x *export) error {
			ids, err := x.wireIDs(format)
			for _, call := range calls {
				if id, sent := ids[call.ID]; sent {
					call.Wire[format] = id
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// wireIDs reads back from a request which id it gave each call, by canonical id.
func (x *export) wireIDs(format provider.Format) (map[string]string, error) {
	var order []string // canonical ids
	for i := range x.selected {
		for _, b := range x.selected[i].Blocks {
			if b.Kind == canonical.KindCall {
				order = append(order, b.ID)
			}
		}
	}
	if len(order) == 0 {
		return nil, nil
	}
	encoded, err := x.encode(format)
	if err != nil {
		return nil, err
	}
	sent, err := formats.ReadSent(formats.Find(string(format)), encoded.Body)
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, t := range sent {
		for _, b := range pairing.Shown(&t).Blocks {
			if b.Kind == canonical.KindCall && len(order) > 0 {
				ids[order[0]] = b.RawID
				order = order[1:]
			}
		}
	}
	return ids, nil
}

// FindCalls returns the calls, in any conversation, that an id could mean: a raw or a
// canonical one, under any of the prefixes hist_tool_, call_, toolu_ and tooluse_, or
// as Mistral was sent it. It reads every turn.
func (h *History) FindCalls(ctx context.Context, id string) ([]Call, error) {
	var found []Call
	err := h.eachTurn(ctx, func(conversation string, t *canonical.Turn) error {
		for _, call := range callsOf(conversation, t, withBuiltins(t)) {
			if id != "" && call.knownAs(id) {
				found = append(found, call)
			}
		}
		return nil
	})
	return found, err
}

func (c *Call) knownAs(id string) bool {
	bare := formats.BareID(id)
	// A call's number depends on the branch, so the ids that are made from it are not looked for.
	if formats.IsWireID(bare, wire.CallFacts{ID: c.ID, Number: -1}) {
		return true
	}
	// Some tools join a Responses call's two ids with a bar.
	known := append(strings.Split(c.RawID, "|"), c.RawID, c.ID)
	return slices.ContainsFunc(known, func(other string) bool {
		return other == id || bare != "" && formats.BareID(other) == bare
	})
}
