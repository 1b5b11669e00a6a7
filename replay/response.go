package replay

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/provider"
)

// responseFor returns a stored assistant turn as a format's JSON response. model
// is the one that was asked for. The same arguments give the same bytes.
func responseFor(f *wire.Format, t canonical.Turn, model string, cut bool) (*jsonx.Value, error) {
	if t.Summary {
		t.Role = canonical.RoleAssistant
		t.Blocks = []canonical.Block{canonical.Text(t.Text())}
		t.Wire = ""
	}
	if cut {
		t.Blocks = withFillers(t.Blocks)
	}
	entries, err := entriesOf(f, t)
	if err != nil {
		return nil, err
	}
	if cut {
		entries = withoutFillers(entries)
	}
	if t.Origin.Format == f.Name {
		model = cmp.Or(t.Origin.Model, model)
	}
	id := fmt.Sprintf("%.12x", sha256.Sum256([]byte(t.Key)))
	return f.Answers.Write(id, wire.Answer{Entries: entries, Origin: canonical.Origin{Format: f.Name, Model: model}, Stop: stopOf(f, &t), Usage: t.Usage}), nil
}

// entriesOf returns a turn as the history of a request has it. That is how a response
// spells it too, so no encoder is written twice.
func entriesOf(f *wire.Format, t canonical.Turn) ([]*jsonx.Value, error) {
	// With empty settings of its own, the request gets no defaults that would cost it reasoning.
	opts := provider.EncodeOptions{Setup: &canonical.Setup{Format: f.Name, Settings: []byte("{}")}}
	if t.Origin.Format == f.Name {
		opts.IDs = provider.OriginalIDs
	}
	if !t.Imported {
		opts.Setup.Tools = toolsOf(&t) // its calls were mapped back to these, and are played as the model made them
	}
	// The turn follows one question and has no seal, so that its signed thinking is kept.
	t.Seq = 2
	t.Parent = 1
	t.Setup = opts.Setup
	t.Request = nil
	t.Summary = false
	t.KeepFrom = 0
	encoded, err := provider.Encode(provider.Format(f.Name), []canonical.Turn{canonical.User("?"), t}, opts)
	if err != nil {
		return nil, err
	}
	body, err := jsonx.Parse(encoded.Body)
	if err != nil {
		return nil, err
	}
	return body.Get(f.Layout.History).Items()[1:], nil
}

// stopOf returns why an answer ended, in a format's word.
func stopOf(f *wire.Format, t *canonical.Turn) string {
	switch reason := provider.StopReasonOf(*t); {
	case formats.Find(t.Origin.Format) == f && t.Stop != "" && t.Stop != "in_progress" && !wasCut(t):
		return t.Stop
	case reason == provider.StopRefused && t.Origin.Format != f.Name && f.Answers.Stops.Refused != "":
		return f.Answers.Stops.Refused
	case t.Partial || reason == provider.StopLength:
		return f.Answers.Stops.Full
	case len(t.Calls()) > 0:
		return f.Answers.Stops.Calls
	}
	return f.Answers.Stops.Done
}
