package chat

import (
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/schema"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

// Kimi is Moonshot's API.
var Kimi = vendor("kimi", func(f *wire.Format) {
	thinksByDefault(f)
	f.IsRequest = isKimiRequest
	f.Endpoint.Domains = []string{"moonshot.ai", "moonshot.cn", "kimi.com"}
	f.Portable.MaxTemperature = 1
	f.Portable.MaxStops = 5
	f.Portable.Parallel = nil
	f.Portable.StrictTools = false
	f.Forms.AssistantMessage = wire.Form(`{"role":"assistant","content":$content,"tool_calls":$calls,"reasoning_content":$think}`)
	f.Forms.Result = namedResult
	f.Forms.Media = kimiMedia
	f.Media.Vendor = models.Kimi
	f.Media.Limit = noAudioOrDocuments
	f.IDs = wire.IDs{
		Scheme:    &wire.IDScheme{Append: appendKimiID, Matches: isKimiID},
		Names:     ident.PortableName,
		IsBuiltin: isKimiBuiltin,
	}
	f.Rules.EmptyText = wire.NoEmptyText
	f.Rules.EmptyMessage = false
	f.Rules.ReasoningNeedsSequel = true
	f.Tools.Dialect = schema.Of(models.KimiDialect)
	f.Rules.StandIn = kimiStandIn
	f.Hooks.FitInherited = dropFixedSampling
	f.Answers.IsAnswer = func(v *jsonx.Value) bool { return hasAny(stream.FirstChoice(v.Get("choices")), "usage") }
})

// kimiStandIn is a space, as "" counts as missing.
var kimiStandIn = wire.StandIn{Reasoning: &stored.Block{Kind: canonical.KindReasoning, Text: " "}}

// dropFixedSampling leaves out the sampling that was chosen for another model, where only the default is taken.
func dropFixedSampling(x *wire.Export) {
	given := &x.Setup.Portable
	if x.Traits.Settings.FixedSampling && (x.SettingsModel != x.Model || given.Temperature != nil || given.TopP != nil) {
		x.DropSettings([]string{"temperature", "top_p"}, "the model takes only its default")
	}
}

func isKimiRequest(body, history *jsonx.Value) bool {
	isPartial := func(msg *jsonx.Value) bool { return hasAny(msg, "partial") }
	isBuiltin := func(tool *jsonx.Value) bool { return tool.Get("type").Str() == "builtin_function" }
	return slices.ContainsFunc(history.Items(), isPartial) || slices.ContainsFunc(body.Get("tools").Items(), isBuiltin)
}

var kimiVideo = wire.Form(`{"type":"video_url","video_url":{"url":$url}}`)

func kimiMedia(m *canonical.Media, _ *models.Traits) *jsonx.Template {
	switch {
	case !media.HasData(m):
		return nil
	case media.IsImage(m):
		return imageForm
	case media.Class(m) == "video":
		return kimiVideo
	}
	return nil
}

const kimiIDPrefix = "functions."

// appendKimiID appends functions.TOOL:N, the only shape that the model goes on from.
func appendKimiID(dst []byte, c wire.CallFacts, attempt int) []byte {
	dst = append(dst, kimiIDPrefix...)
	dst = append(dst, c.Tool...)
	dst = append(dst, ':')
	return strconv.AppendInt(dst, int64(c.Number+attempt), 10)
}

func isKimiID(id string, c wire.CallFacts) bool {
	rest, ok := strings.CutPrefix(id, kimiIDPrefix)
	if !ok {
		return false
	}
	tool, ok := strings.CutSuffix(rest, ":"+strconv.Itoa(c.Number))
	return ok && ident.IsSpelling(tool, c.Tool)
}

// isKimiBuiltin takes names such as $web_search.
func isKimiBuiltin(name string) bool {
	rest, ok := strings.CutPrefix(name, "$")
	return ok && ident.PortableName.Legal(rest)
}
