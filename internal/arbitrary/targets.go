package arbitrary

import (
	"cmp"
	"fmt"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// Tight is a model that [Overrides] gives limits so low that small files pass them.
const Tight = "tight"

// Overrides go with every export and lint of these tests.
var Overrides = provider.Models{
	Tight: {Like: "claude-sonnet-4-6", MaxOutput: 2000, MaxImages: 4, MaxImageBytes: 2000, MaxImageSide: 500},
}

// Models has a model of each line, more where the rules change within one, and one that is unknown.
var Models = []string{
	"claude-3-5-haiku-latest", "claude-sonnet-4-5", "claude-opus-4-6", "claude-opus-5-5",
	"gpt-4.1", "gpt-5.5", "o3", "gpt-oss-120b",
	"gemini-2.5-flash", "gemini-3.6-flash", "gemma-3-27b-it",
	"grok-4.3", "deepseek-v4-pro", "kimi-k2.7-code", "mistral-large-latest", "Qwen/Qwen3.6-35B-A3B",
	"meta.llama3-3-70b-instruct-v1:0", "us.amazon.nova-2-lite-v1:0", "glm-5.3", "MiniMax-M2.7",
	"local-model", Tight,
}

// modelsAt returns models that requests in a format are usually made for.
func modelsAt(format provider.Format) []string {
	switch format {
	case provider.Anthropic:
		return []string{"claude-sonnet-4-5", "claude-opus-5-5", "glm-5.3"}
	case provider.Bedrock:
		return []string{"claude-sonnet-4-5", "us.amazon.nova-2-lite-v1:0"}
	case provider.OpenAIResponses:
		return []string{"gpt-5.5", "gpt-4.1", "grok-4.3"}
	case provider.Gemini, provider.GeminiInteractions:
		return []string{"gemini-3.6-flash", "gemini-2.5-flash"}
	case provider.Mistral:
		return []string{"mistral-large-latest"}
	case provider.Kimi:
		return []string{"kimi-k2.7-code"}
	case provider.DeepSeek:
		return []string{"deepseek-v4-pro"}
	}
	return Models
}

// A Case is a conversation, and the options to export it with.
type Case struct {
	Turns   []canonical.Turn
	Options provider.EncodeOptions
	// Source is what the turns were read from.
	Source Request
}

// CaseFrom draws a case that arrived in a format.
func CaseFrom(t *rapid.T, format provider.Format) Case {
	source := RequestIn(t, format)
	conversation, err := provider.Decode(format, []byte(source.Body))
	if err != nil {
		t.Fatalf("%v in %s", err, source.Body)
	}
	options := provider.EncodeOptions{
		IDs:      pick(t, "ids", "", provider.OriginalIDs, provider.NoIDs),
		Continue: pick(t, "continue", false, true),
		Stream:   oneIn(t, 4, "stream"),
		Models:   Overrides,
		Setup:    conversation.Turns[len(conversation.Turns)-1].Setup,
	}
	return Case{Turns: conversation.Turns, Options: options, Source: source}
}

// WithSettings returns the case with portable settings, and perhaps with the wish for cache markers.
func (c Case) WithSettings(t *rapid.T) Case {
	const (
		closed = `{"type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}`
		loose  = `{"type":"object","properties":{"n":{"type":"integer","minimum":1},"any":{"type":"object"}}}`
	)
	s := canonical.Settings{
		Temperature:   pick(t, "temperature", nil, new(0.0), new(1.0), new(1.7)),
		TopP:          pick(t, "top-p", nil, new(0.9)),
		Stop:          pick(t, "stop", nil, []string{}, []string{"\n", "a", "b", "c", "d", "e", "f"}),
		Effort:        pick(t, "effort", "", "", "none", "minimal", "medium", "max"),
		Schema:        []byte(pick(t, "schema", "", "null", closed, loose)),
		StrictTools:   pick(t, "strict tools", nil, new(true), new(false)),
		ParallelCalls: pick(t, "parallel calls", nil, new(true), new(false)),
	}
	if s.Effort == "" {
		s.ThinkingBudget = pick(t, "budget", 0, 1, 5000, 200_000)
	}
	c.Options.Setup = new(*cmp.Or(c.Options.Setup, &canonical.Setup{}))
	c.Options.Setup.Portable = s
	c.Options.Cache = pick(t, "cache", false, true)
	return c
}

func (c Case) optionsFor(to Target) provider.EncodeOptions {
	setup := *cmp.Or(c.Options.Setup, &canonical.Setup{})
	setup.Models = map[string]string{string(to.Format): to.Model}
	options := c.Options
	options.Setup = &setup
	return options
}

// A Target is a model in a format.
type Target struct {
	Format provider.Format
	Model  string
}

// Targets draws a format for each model, so that every model and every format occurs in one draw, and every pair in a few.
// The last target is the one that the case was made for.
func (c Case) Targets(t *rapid.T) []Target {
	formats := provider.Formats()
	shift := rapid.IntRange(0, len(formats)-1).Draw(t, "shift")
	targets := make([]Target, len(Models))
	for i, model := range Models {
		targets[i] = Target{formats[(i+shift)%len(formats)], model}
	}
	return append(targets, Target{c.Source.Format, c.Source.Model})
}

// An Export is a case, written for a model in a format.
type Export struct {
	provider.Encoded
	Target
	Case Case
}

// Export writes the case for a model in a format.
func (c Case) Export(t *rapid.T, to Target) Export {
	encoded, err := provider.Encode(to.Format, c.Turns, c.optionsFor(to))
	e := Export{Encoded: encoded, Target: to, Case: c}
	if err != nil {
		t.Fatalf("%v\n%s", err, e)
	}
	return e
}

// String says all that it takes to make the export again.
func (e Export) String() string {
	o := e.Case.Options
	return fmt.Sprintf("from %s to %s, model %s, ids %q, continue %t, stream %t, cache %t\ninput:  %s\noutput: %s\nreport: %v",
		e.Case.Source.Format, e.Format, e.Model, o.IDs, o.Continue, o.Stream, o.Cache, e.Case.Source.Body, e.Body, e.Report)
}
