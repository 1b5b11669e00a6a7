package migrations_test

import (
	"testing"

	"github.com/histstore/histstore/canonical"
)

func TestUsageOfRows(t *testing.T) {
	const answer = `{"chat_id":1,"role":"assistant","content":"A",`
	read := canonical.Usage{Input: 100, Output: 20, CacheRead: 30}
	written := canonical.Usage{Input: 100, Output: 20, CacheRead: 30, CacheWrite: 10}
	reasoned := canonical.Usage{Input: 100, Output: 20, CacheRead: 30, Reasoning: 5}
	for columns, want := range map[string]canonical.Usage{
		`"usage":"{\"prompt_tokens\":100,\"completion_tokens\":20,\"prompt_cache_hit_tokens\":30}"`:                                                            read,
		`"usage":{"prompt_tokens":100,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":30},"completion_tokens_details":{"reasoning_tokens":5}}`: reasoned,
		`"usage":{"input_tokens":100,"output_tokens":20,"input_tokens_details":{"cached_tokens":30}}`:                                                          read,
		`"usage":{"input_tokens":60,"output_tokens":20,"cache_read_input_tokens":30,"cache_creation_input_tokens":10}`:                                         written,
		`"usage":{"prompt_tokens":100,"completion_tokens":20,"cache_read_input_tokens":30,"cache_creation_input_tokens":10}`:                                   written,
		`"usage":{"inputTokens":60,"outputTokens":20,"cacheReadInputTokens":30,"cacheWriteInputTokens":10}`:                                                    written,
		`"usage":{"input":60,"output":20,"cacheRead":30,"cacheWrite":10,"totalTokens":120}`:                                                                    written,
		`"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":15,"thoughtsTokenCount":5,"cachedContentTokenCount":30}`:                               reasoned,
		`"usage":{"total_input_tokens":100,"total_output_tokens":15,"total_thought_tokens":5,"total_cached_tokens":30}`:                                        reasoned,
		`"usage":{"input_tokens":100,"output_tokens":20,"input_token_details":{"cache_read":30},"output_token_details":{"reasoning":5}}`:                       reasoned,
		`"prompt_tokens":100,"completion_tokens":15,"reasoning_tokens":5,"cached_tokens":30,"total_tokens":120`:                                                reasoned,
		`"Input Tokens":"100","Output Tokens":"20.0","Cache Read Tokens":30`:                                                                                   read,
		`"prompt_eval_count":100,"eval_count":20`: {Input: 100, Output: 20},
	} {
		if got := only(t, answer+columns+"}").Turns[0].Usage; got != want {
			t.Errorf("%s: got %+v", columns, got)
		}
	}
	same(t, map[string]string{"usage": `{"credits":3}`}, only(t, answer+`"usage":{"credits":3}}`).Turns[0].Metadata)
	checkCases(t, []readCase{{
		name: "a count with a separator", text: answer + `"input_tokens":"1.200"}`,
		want: []string{"1 [a: A]"}, warnings: []string{"f: line 1: input_tokens: want a count in plain digits"},
	}})
}
