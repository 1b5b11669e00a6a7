package anthropic

import (
	"encoding/base64"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

// takesSystem allows a system message only where it was sent to this model before.
func takesSystem(x *wire.Export, t *stored.Turn, after canonical.Role) bool {
	if after != canonical.RoleUser && after != canonical.RoleTool {
		return false
	}
	wasAccepted := x.Native(t) && t.Imported && x.SameModel(t)
	return wasAccepted && !x.Traits.Roles.NoLaterSystem
}

func returns(x *wire.Export, t *stored.Turn, _ *wire.Format, b *stored.Block) bool {
	toClaude := x.Model == "" || x.Traits.Line == models.Claude
	return toClaude && claude.Made(x, t, b)
}

// unwrapRedacted takes redacted thinking from Bedrock, which has the string's bytes in base64.
func unwrapRedacted(x *wire.Export, p *wire.Part) bool {
	if p.Own || p.Block.Name != stored.RedactedThinking {
		return true
	}
	data, err := base64.StdEncoding.DecodeString(p.Block.Signature)
	if err != nil {
		x.Note(wire.ChangeReasoning, p.Turn, "redacted reasoning that is no base64 is left out")
		return false
	}
	p.Edit().Signature = string(data)
	return true
}

func fitSettings(x *wire.Export) {
	claude.FitSettings(x)
	if x.Layout.TokenLimit(x.Settings) == nil {
		limit := claude.AnswerTokens + claude.Budget(x)
		x.Layout.Limit[0].Set(x.Settings, jsonx.Int(limit))
		x.Notef(wire.ChangeSetting, nil, "no token limit is known, so max_tokens is %d", limit)
	}
}

// assumeClaude gives a request that names no model the demand that every Claude makes of its ending.
func assumeClaude(_ *wire.Format, model *models.Traits) {
	if model.Name == "" {
		model.Roles.NoFinalSpace = true
	}
}
