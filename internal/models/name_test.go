package models

import (
	"strconv"
	"strings"
	"testing"
)

func TestNamesOnEveryHost(t *testing.T) {
	tests := []struct {
		name    string
		line    Line
		version int
		row     string // empty if the model has none
	}{
		{"claude-sonnet-4-5", Claude, 405, "claude-sonnet-4-5"},
		{"anthropic/claude-sonnet-4.5", Claude, 405, "claude-sonnet-4-5"},
		{"anthropic/claude-4.5-sonnet-20250929", Claude, 405, "claude-sonnet-4-5"},
		{"us.anthropic.claude-sonnet-4-5-20250929-v1:0", Claude, 405, "claude-sonnet-4-5"},
		{"us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0:200k", Claude, 405, "claude-sonnet-4-5"},
		{"arn:aws:bedrock:us-east-1:123456789012:inference-profile/global.anthropic.claude-opus-4-6-v1", Claude, 406, "claude-opus-4-6"},
		{"bedrock:eu.anthropic.claude-opus-4-1-20250805-v1:0", Claude, 401, "claude-opus-4-1"},
		{"anthropic:claude-sonnet-4-20250514", Claude, 400, "claude-sonnet-4"},
		{"claude-sonnet-4-0", Claude, 400, "claude-sonnet-4"},
		{"claude-3-5-haiku@20241022", Claude, 305, "claude-3-5-haiku"},
		{"claude-3-5-sonnet-v2@20241022", Claude, 305, "claude-3-5-sonnet"},
		{"claude-3-7-sonnet-latest", Claude, 307, "claude-3-7-sonnet"},
		{"claude-opus-4-6[1m]", Claude, 406, "claude-opus-4-6"},
		{"claude-opus4-7", Claude, 407, "claude-opus-4-7"},
		{" Claude Opus 4.8 ", Claude, 408, "claude-opus-4-8"},
		{"anthropic.claude-v2:1", Claude, 200, ""},
		{"databricks-claude-opus-5-5", Claude, 505, ""},
		{"claude-opus-10", Claude, 1000, ""},
		{"~anthropic/claude-opus-latest", Claude, newest, ""},
		{"sonnet", Claude, newest, ""},

		{"openai.gpt-5.5", GPT, 505, "gpt-5.5"},
		{"openai:gpt-5-2025-08-07", GPT, 500, "gpt-5"},
		{"openai-gpt-54-mini", GPT, 504, "gpt-5.4-mini"},
		{"gpt-4o-2024-08-06", GPT, 400, "gpt-4o"},
		{"gpt-4o-2024-05-13", GPT, 400, "gpt-4o-2024-05-13"},
		{"ft:gpt-4o-mini-2024-07-18:acme:claude-audio:9abc", GPT, 400, "gpt-4o-mini"},
		{"gpt-35-turbo", GPT, 305, "gpt-3.5-turbo"},
		{"gpt-4-1106-preview", GPT, 400, ""},
		{"gpt-4-32k", GPT, 400, ""},
		{"prod2-gpt-4o", GPT, 400, ""},
		{"chatgpt-4o-latest", GPT, 400, ""},
		{"codex-mini-latest", GPT, newest, ""},
		{"o3-mini-2025-01-31", OSeries, 300, "o3-mini"},
		{"o1-2024-12-17", OSeries, 100, "o1"},
		{"o1-preview-2024-09-12", OSeries, 100, "o1-preview"},
		{"azure:o3", OSeries, 300, "o3"},
		{"openai.gpt-oss-120b-1:0", GPTOSS, newest, "gpt-oss-120b"},
		{"gpt-oss:20b", GPTOSS, newest, "gpt-oss-20b"},

		{"models/gemini-2.5-pro", Gemini, 205, "gemini-2.5-pro"},
		{"publishers/google/models/gemini-3-flash", Gemini, 300, "gemini-3-flash-preview"},
		{"vertex:gemini-3-pro-preview", Gemini, 300, "gemini-3-pro-preview"},
		{"gemini-2.0-flash-001", Gemini, 200, "gemini-2.0-flash"},
		{"gemini-exp-1206", Gemini, newest, ""},
		{"gemma3:27b", Gemma, 300, "gemma-3-27b-it"},
		{"gemma4:e2b", Gemma, 400, ""},

		{"x-ai/grok-4.20", Grok, 402, "grok-4.20"},
		{"us.deepseek.r1-v1:0", DeepSeek, 100, "deepseek-r1"},
		{"DeepSeek-R1-Distill-Qwen-32B", DeepSeek, 100, ""},
		{"deepseek-reasoner", DeepSeek, newest, ""},
		{"moonshotai/Kimi-K2-Instruct-0905:groq", Kimi, 200, "kimi-k2-0905"},
		{"accounts/fireworks/models/kimi-k2p7-code", Kimi, 207, "kimi-k2.7-code"},
		{"zai.glm-4.7", GLM, 407, "glm-4.7"},
		{"MiniMax-M2.5", MiniMax, 205, "minimax-m2.5"},
		{"mistral-large-latest", Mistral, newest, ""},
		{"mistral:7b", Mistral, newest, ""},
		{"open-mixtral-8x7b", Mistral, newest, ""},
		{"mistral.mistral-large-2407-v1:0", Mistral, newest, "mistral-large-2407"},
		{"qwen3:4b", Qwen, 300, ""},
		{"ollama:qwen3:14b", Qwen, 300, "qwen-3-14b"},
		{"Qwen/Qwen3-1.7B", Qwen, 300, ""},
		{"qwen-plus-2025-01-25", Qwen, newest, ""},
		{"Qwen3.5-27B-Claude-4.6-Opus-Distilled", Qwen, 305, ""},
		{"meta.llama3-3-70b", Llama, 303, "llama-3.3-70b"},
		{"us.meta.llama3-1-8b-instruct-v1:0", Llama, 301, "llama-3.1-8b"},
		{"Meta-Llama-3-8B-Instruct", Llama, 300, ""},
		{"us.amazon.nova-2-lite-v1:0", Nova, 200, "nova-2-lite"},
		{"amazon/nova-pro", Nova, 100, "nova-pro"},

		{"", "", 0, ""},
		{"local-model", "", 0, ""},
		{"my-ollama-model", "", 0, ""},
		{"gpt4all-falcon", "", 0, ""},
		{"gpt-j-6b", "", 0, ""},
		{"omni-moderation-latest", "", 0, ""},
		{"arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/o1x9k2", "", 0, ""},
	}
	for _, test := range tests {
		id := Parse(test.name)
		name := ""
		if r := rowOf(id); r != nil {
			name = r.name
		}
		if id.Line != test.line || id.Version != test.version || name != test.row {
			t.Errorf("%q is %q %d in row %q, want %q %d in row %q", test.name, id.Line, id.Version, name, test.line, test.version, test.row)
		}
	}
}

func TestVendor(t *testing.T) {
	makers := [][]string{
		{"claude-opus-4-6", "us.anthropic.claude-sonnet-4-6", "Anthropic/Claude-Haiku-4.5"},
		{"gpt-5", "o3", "openai.gpt-5.5", "ft:gpt-4o:acme::1", "chatgpt-4o-latest"},
		{"openai/gpt-oss-120b", "gpt-oss:20b"},
		{"mistral-large-latest", "magistral-medium-latest"},
		{"qwen3:4b", "Qwen3.5-27B-Claude-4.6-Opus-Distilled"},
		{"command-a", "cohere/command-r-08-2024"},
		{"phi-4"},
	}
	for i, names := range makers {
		for _, name := range names {
			if got := Table(nil).IsClaude(name); got != (i == 0) {
				t.Errorf("IsClaude(%q) = %t", name, got)
			}
			for j, others := range makers {
				if same := Vendor(name) == Vendor(others[0]); same != (i == j) {
					t.Errorf("%q and %q have one vendor: %t", name, others[0], same)
				}
			}
		}
	}
}

func TestAKnownNameAllocatesNothing(t *testing.T) {
	name := strings.Clone("us.anthropic.claude-sonnet-4-5-20250929-v1:0")
	allocations := testing.AllocsPerRun(10, func() {
		Lookup(name)
		Vendor(name)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	for i := range 2 * maxCached {
		Lookup(strconv.Itoa(i))
	}
	long := strings.Repeat("x", 1<<20)
	Lookup(long)
	size := 0
	for name := range cache.Range {
		size++
		if name == long {
			t.Error("a huge name is kept")
		}
	}
	if size > maxCached+1 {
		t.Errorf("%d names are kept", size)
	}
}

func BenchmarkLookup(b *testing.B) {
	for b.Loop() {
		Lookup("us.anthropic.claude-sonnet-4-5-20250929-v1:0")
	}
}
