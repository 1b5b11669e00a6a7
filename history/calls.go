package history

import (
	"context"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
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

func callsOf(id string, t *canonical.Turn) []Call {
	var calls []Call
	for i, b := range t.Calls() {
		calls = append(calls, Call{Conversation: id, Seq: t.Seq, ID: b.ID, RawID: b.RawID, Provider: t.Origin.Format, Tool: b.Name, TurnKey: t.Key, Index: i})
	}
	return calls
}

// Calls returns the calls of the live branch, in order.
func (c *Conversation) Calls(ctx context.Context) ([]Call, error) {
	var calls []Call
	for t, err := range c.Turns(ctx, TurnsOptions{}) {
		if err != nil {
			return nil, err
		}
		calls = append(calls, callsOf(c.id, &t)...)
	}
	for i := range calls {
		calls[i].Wire = map[provider.Format]string{}
	}
	for _, format := range formats {
		err := c.export(ctx, format, ExportOptions{}, func(_ *export, turns []canonical.Turn, opts provider.EncodeOptions) error {
			ids, err := wireIDs(format, turns, opts)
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

// wireIDs reads back from an export which id it gave each call, by canonical id.
func wireIDs(format provider.Format, turns []canonical.Turn, opts provider.EncodeOptions) (map[string]string, error) {
	stored := allCalls(turns)
	if len(stored) == 0 {
		return nil, nil
	}
	encoded, err := provider.Encode(format, turns, opts)
	if err != nil {
		return nil, err
	}
	sent, err := provider.Decode(format, encoded.Body)
	ids := map[string]string{}
	for i, call := range allCalls(sent.Turns) {
		if i < len(stored) {
			ids[stored[i].ID] = call.RawID
		}
	}
	return ids, err
}

func allCalls(turns []canonical.Turn) (calls []canonical.Block) {
	for _, t := range turns {
		calls = append(calls, t.Calls()...)
	}
	return calls
}

// FindCalls returns the calls, in any conversation, that an id could mean: a raw or a
// canonical one, under any of the prefixes hist_tool_, call_, toolu_ and tooluse_, or
// as Mistral was sent it. It reads every turn.
func (h *History) FindCalls(ctx context.Context, id string) ([]Call, error) {
	var found []Call
	wanted := ident.Bare(id)
	err := h.eachTurn(ctx, func(conversation string, t *canonical.Turn) error {
		for _, call := range callsOf(conversation, t) {
			mistral := ident.Mistral(call.ID, 0)
			// Some tools join a Responses call's two ids with a bar.
			known := append(strings.Split(call.RawID, "|"), call.RawID, call.ID, string(mistral[:]))
			if id != "" && slices.ContainsFunc(known, func(other string) bool { return other == id || wanted != "" && ident.Bare(other) == wanted }) {
				found = append(found, call)
			}
		}
		return nil
	})
	return found, err
}
