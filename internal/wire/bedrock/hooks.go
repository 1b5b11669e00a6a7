package bedrock

import (
	"encoding/base64"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

func rawGrammar(x *wire.Export, _ *stored.Turn) ident.Grammar {
	grammar := idGrammar
	if x.Traits.Line == models.Claude {
		grammar.Extra = claude.IDPunctuation
	}
	return grammar
}

func returns(x *wire.Export, t *stored.Turn, _ *wire.Format, b *stored.Block) bool {
	return x.Traits.Line == models.Claude && claude.Made(x, t, b)
}

func needsSignature(x *wire.Export, t *stored.Turn) bool {
	return x.Traits.Line == models.Claude || wire.MayHaveLostSignature(t)
}

// wrapRedacted takes redacted thinking from the Messages API, which has a string where Bedrock has its bytes in base64.
func wrapRedacted(_ *wire.Export, p *wire.Part) bool {
	if !p.Own && p.Block.Name == stored.RedactedThinking {
		b := p.Edit()
		b.Signature = base64.StdEncoding.EncodeToString([]byte(b.Signature))
	}
	return true
}

func precedesCalls(x *wire.Export, p *wire.Part) bool {
	return p.Is(canonical.KindText) && !x.AsSent(p.Turn)
}

// takesRichResults reports whether a model takes a status and images in results, and other content beside them.
func takesRichResults(model *models.Traits) bool {
	return model.Name == "" || model.Line == models.Claude || model.Line == models.Nova
}

func takesMediaInResult(m *canonical.Media, model *models.Traits) bool {
	return model.Line == models.Claude || media.Class(m) == "image" && takesRichResults(model)
}

func afterResults(x *wire.Export, p *wire.Part) wire.Sequel {
	if !takesRichResults(&x.Traits) || x.Traits.Line == models.Claude && isDocument(p) {
		return wire.Bridged
	}
	return wire.Together
}

func takesCachePoints(x *wire.Export) bool { return !x.Traits.Settings.NoCachePoints }

// cachePoint asks for an hour only of the models that AWS's guide to prompt caching gives that to.
func cachePoint(x *wire.Export, m wire.Marker) *jsonx.Value {
	if m == wire.OneHour && x.Traits.Line != models.Nova && !x.Traits.Before(models.Claude, 405) {
		return jsonx.Must(`{"cachePoint":{"type":"default","ttl":"1h"}}`)
	}
	return jsonx.Must(`{"cachePoint":{"type":"default"}}`)
}

func fitParts(x *wire.Export) {
	claude.FitCacheMarkers(x)
	for i := range x.Outputs {
		p := &x.Outputs[i]
		if p.HasOwnForm() && p.Form.Has(wire.HoleJSON) && !jsonx.IsObject(p.Block.Text.Unescape()) {
			x.Note(wire.ChangeForeignData, p.Turn, "a result's JSON is no object, and is sent inside one")
		}
	}
}
