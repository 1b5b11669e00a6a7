package chat

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

// Mistral is Mistral's API.
var Mistral = vendor("mistral", func(f *wire.Format) {
	f.IsRequest = isMistralRequest
	f.Endpoint.Domains = []string{"mistral.ai"}
	f.Layout.Stream = `{"stream":true}`
	f.Portable.MaxTemperature = 1.5
	f.Portable.MaxStops = 0
	f.Portable.SetThinking = setMistralEffort
	f.Read.Entry = quirks{untypedCalls: true, objectArguments: true}.readMessage
	f.Forms.AssistantMessage = wire.Form(`{"role":"assistant","content":$content|"","tool_calls":$calls}`)
	f.Forms.Result = namedResult
	f.Forms.Media = mistralMedia
	f.Media.Vendor = models.Mistral
	f.Media.Limit = limitMistralMedia
	useMistralIDs(&f.IDs)
	f.Rules.NoFinalAnswer = true
	mistralTools(&f.Tools)
	f.Rules.ReasoningNeedsSequel = true
	f.Hooks.TakesSystem = func(_ *wire.Export, _ *stored.Turn, after canonical.Role) bool {
		return after == canonical.RoleSystem || after == canonical.RoleUser
	}
	f.Hooks.FitInherited = func(x *wire.Export) {
		fitOpenAISettings(x)
		fitGreedySampling(x)
	}
	f.Hooks.AfterResults = func(*wire.Export, *wire.Part) wire.Sequel { return wire.Bridged }
	f.Hooks.FitMessages = fitOwnForms(keepMistralMembers) // it takes an empty list of calls
	f.Answers.IsAnswer = isMistralAnswer
})

// setMistralEffort picks one of the two levels that Mistral's models take.
func setMistralEffort(x *wire.Export, t portable.Thinking) {
	if !t.IsOff() {
		t = portable.Thinking{Effort: "high"}
	}
	wire.SetEffort(x, t)
}

// fitOpenAISettings deals with what an OpenAI client sends, and Mistral lacks or spells otherwise.
func fitOpenAISettings(x *wire.Export) {
	x.DropSettings([]string{"store", "user", "thinking", "logit_bias"}, "it is another host's")
	x.RenameSetting(wire.Path{"max_completion_tokens"}, wire.Path{"max_tokens"})
	x.RenameSetting(wire.Path{"seed"}, wire.Path{"random_seed"})
}

// fitGreedySampling avoids Mistral's error 3054. It changes no answer, as the likeliest token is taken either way.
func fitGreedySampling(x *wire.Export) {
	temperature, hasTemperature := x.Portable.Temperature.Number(x.Settings)
	topP, hasTopP := x.Portable.TopP.Number(x.Settings)
	if hasTemperature && temperature == 0 && hasTopP && topP != 1 {
		x.FitSetting(x.Portable.TopP, jsonx.Int(1), "the temperature is 0")
	}
}

func isMistralRequest(body, history *jsonx.Value) bool {
	if hasAny(body, "random_seed", "safe_prompt", "prompt_mode") {
		return true
	}
	return slices.ContainsFunc(history.Items(), func(msg *jsonx.Value) bool {
		return hasAny(msg, "prefix") || slices.ContainsFunc(msg.Get("content").Items(), isMistralBlock)
	})
}

func isMistralBlock(block *jsonx.Value) bool {
	kind := block.Get("type").Str()
	return kind == "document_url" || kind == thinkingChunk && hasThinkingList(block)
}

func hasThinkingList(block *jsonx.Value) bool { return block.Get("thinking").Kind() == jsonx.Array }

func isMistralAnswer(v *jsonx.Value) bool {
	choice := stream.FirstChoice(v.Get("choices"))
	content := choice.Any("delta", "message").Get("content")
	return choice.Get("finish_reason").Str() == "model_length" || slices.ContainsFunc(content.Items(), hasThinkingList)
}

var (
	mistralDocument = wire.Form(`{"type":"document_url","document_url":$url}`)
	mistralAudio    = wire.Form(`{"type":"input_audio","input_audio":$data}`)
)

func mistralMedia(m *canonical.Media, model *models.Traits) *jsonx.Template {
	hears := model.Name == "" || model.Line == models.Mistral && !model.Media.NoAudio
	switch {
	case media.IsImage(m) && !model.Media.NoImages:
		return imageForm
	case media.IsPDF(m):
		return mistralDocument
	case media.IsSpeech(m) && hears:
		return mistralAudio
	}
	return nil
}

const mistralIDLength = 9

var mistralIDs = &wire.IDScheme{Append: appendMistralID, Matches: isMistralID, Collides: true}

func useMistralIDs(ids *wire.IDs) {
	ids.Prefix = ""
	ids.Scheme = mistralIDs
	ids.Grammar = ident.Grammar{Min: mistralIDLength, Max: mistralIDLength, Limited: true}
}

// appendMistralID appends base-62 digits of a hash of the canonical id.
func appendMistralID(dst []byte, c wire.CallFacts, attempt int) []byte {
	const base62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	input := ident.AppendSegment(make([]byte, 0, 80), "id", c.ID)
	input = ident.AppendSegment(input, "attempt", strconv.Itoa(attempt))
	sum := sha256.Sum256(input)
	n := binary.BigEndian.Uint64(sum[:])
	for range mistralIDLength {
		dst = append(dst, base62[n%62])
		n /= 62
	}
	return dst
}

// isMistralID allows for one collision, which is rare enough.
func isMistralID(id string, c wire.CallFacts) bool {
	if len(id) != mistralIDLength {
		return false
	}
	return id == string(appendMistralID(nil, c, 0)) || id == string(appendMistralID(nil, c, 1))
}
