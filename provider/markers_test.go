package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

const (
	ephemeral    = `"cache_control":{"type":"ephemeral"}`
	ephemeral1h  = `"cache_control":{"type":"ephemeral","ttl":"1h"}`
	cachePoint   = `{"cachePoint":{"type":"default"}}`
	cachePoint1h = `{"cachePoint":{"type":"default","ttl":"1h"}}`
	onBedrock    = "us.anthropic.claude-sonnet-4-6"

	markedForAnthropic = `{"max_tokens":99,"tools":[{"name":"f","input_schema":{"type":"object"},` + ephemeral1h + `}],
		"system":[{"type":"text","text":"Rules",` + ephemeral1h + `}],"messages":[
		{"role":"user","content":[{"type":"text","text":"Hi",` + ephemeral + `}]},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"done",` + ephemeral + `}]}]}]}`
)

func convert(t *testing.T, from, to provider.Format, model, body string, cache bool) provider.Encoded {
	t.Helper()
	turns := decode(t, from, body)
	return encode(t, to, turns, provider.EncodeOptions{Setup: withModel(turns, to, model), Cache: cache})
}

func TestMarkersCrossBetweenAnthropicAndBedrock(t *testing.T) {
	there := convert(t, provider.Anthropic, provider.Bedrock, onBedrock, markedForAnthropic, false)
	expect(t, there.Body, "!cache_control", `}}}},`+cachePoint1h+`]`, `{"text":"Rules"},`+cachePoint1h, `{"text":"Hi"},`+cachePoint, `[{"text":"done"}]}},`+cachePoint)

	back := convert(t, provider.Bedrock, provider.Anthropic, "claude-sonnet-4-6", string(there.Body), false)
	expect(t, back.Body, "!cachePoint", `{"type":"object"},`+ephemeral1h, `"Rules",`+ephemeral1h, `"Hi",`+ephemeral, `"done",`+ephemeral)
	if len(there.Report)+len(back.Report) > 0 {
		t.Errorf("reported %v and %v", there.Report, back.Report)
	}
}

func TestMarkersThatCannotCrossAreReported(t *testing.T) {
	for model, want := range map[string]int{"meta.llama4-scout-17b-instruct-v1:0": 0, "amazon.nova-pro-v1:0": 2} {
		e := convert(t, provider.Anthropic, provider.Bedrock, model, markedForAnthropic, false)
		if sent := strings.Count(string(e.Body), cachePoint); sent != want || strings.Count(fmt.Sprint(e.Report), "cache") != 4-want {
			t.Errorf("%s gets %s, and the report %v", model, e.Body, e.Report)
		}
	}
}

func TestAutomaticCachingCrossesAsMarkers(t *testing.T) {
	e := convert(t, provider.Anthropic, provider.Bedrock, onBedrock, asking(provider.Anthropic, ephemeral), false)
	expect(t, e.Body, `{"text":"Hi"},`+cachePoint)
}

func TestAPlacedMarkerLastsAsLongAsTheNext(t *testing.T) {
	const rules = `"system":"Rules",`
	e := convert(t, provider.Anthropic, provider.Bedrock, onBedrock, asking(provider.Anthropic, rules+ephemeral1h), false)
	expect(t, e.Body, `{"text":"Rules"},`+cachePoint1h, `{"text":"Hi"},`+cachePoint1h)

	body := `{` + rules + `"messages":[{"role":"user","content":[{"type":"text","text":"Book",` + ephemeral1h + `},{"type":"text","text":"Hi"}]}]}`
	e = convert(t, provider.Anthropic, provider.Anthropic, "claude-sonnet-4-6", body, true)
	expect(t, e.Body, `"Rules",`+ephemeral1h, `"Book",`+ephemeral1h, `"Hi",`+ephemeral)
}

func TestBedrocksOldestClaudesGetNoMarkers(t *testing.T) {
	for _, model := range []string{"anthropic.claude-3-haiku-20240307-v1:0", "anthropic.claude-3-5-sonnet-20240620-v1:0"} {
		expect(t, encode(t, provider.Bedrock, []canonical.Turn{canonical.User("Hi")}, provider.EncodeOptions{Setup: withModel(nil, provider.Bedrock, model), Cache: true}).Body, "!cachePoint")
	}
}

func TestCacheKeepsImportedMarkersWithinFour(t *testing.T) {
	body := strings.TrimSuffix(markedForAnthropic, "]}") + `,{"role":"assistant","content":"Yes."},{"role":"user","content":"More"}]}`
	e := convert(t, provider.Anthropic, provider.Anthropic, "claude-sonnet-4-6", body, true)
	expect(t, e.Body, `"Rules",`+ephemeral1h, `"More",`+ephemeral, `!"Hi",`+ephemeral)
	if n := strings.Count(string(e.Body), "cache_control"); n != 4 {
		t.Errorf("%d markers in %s", n, e.Body)
	}
}

func TestCacheChangesNothingForOtherModels(t *testing.T) {
	turns := []canonical.Turn{canonical.System("Rules"), canonical.User("Hi")}
	for f, model := range map[provider.Format]string{
		provider.OpenAIChat: "gpt-5.5", provider.OpenAIResponses: "gpt-5.5", provider.Gemini: "gemini-2.5-pro", provider.Bedrock: "meta.llama4-scout-17b-instruct-v1:0",
	} {
		opts := provider.EncodeOptions{Setup: withModel(turns, f, model)}
		plain := encode(t, f, turns, opts)
		opts.Cache = true
		sameJSON(t, plain.Body, encode(t, f, turns, opts).Body)
	}
}
