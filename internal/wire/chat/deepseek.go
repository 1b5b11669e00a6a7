package chat

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// DeepSeek is DeepSeek's API.
var DeepSeek = vendor("deepseek", func(f *wire.Format) {
	thinksByDefault(f)
	f.Endpoint.Domains = []string{"deepseek.com"}
	f.Portable.MaxStops = 16
	f.Portable.Parallel = nil
	f.Portable.StrictTools = false // only its beta has them
	f.Portable.SetSchema = nil
	f.Forms.Media = deepSeekMedia
	f.Media.Vendor = models.DeepSeek
	f.Media.Limit = limitDeepSeekMedia
	f.IDs.Unique = true
	f.Rules.ReasoningNeedsSequel = true
	f.Rules.StandIn = deepSeekStandIn
	f.Answers.IsAnswer = func(v *jsonx.Value) bool { return v.Get("usage", "prompt_cache_hit_tokens") != nil }
})

var deepSeekStandIn = wire.StandIn{Reasoning: &stored.Block{Kind: canonical.KindReasoning}, EveryTurn: true}
