package history_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// A promptCache follows Anthropic's guide to prompt caching. A request is a row of blocks: tools, system prompt,
// messages. Each of at most four markers writes the prefix that it ends, if that has 1,024 tokens, and reads the
// longest that was written and ends within 20 blocks of it. Four bytes count as a token.
type promptCache map[[sha256.Size]byte]bool

type promptBlock struct {
	text   string
	marked bool
}

func (cache promptCache) use(blocks []promptBlock) (usage canonical.Usage, markers int) {
	prefixes := make([][sha256.Size]byte, len(blocks)+1)
	tokens := make([]int, len(blocks)+1)
	for i, b := range blocks {
		prefixes[i+1] = sha256.Sum256(append(prefixes[i][:], b.text...))
		tokens[i+1] = tokens[i] + len(b.text)/4
	}
	var ends []int
	for i, b := range blocks {
		if !b.marked {
			continue
		}
		ends = append(ends, i+1)
		for end := i + 1; end > max(i+1-20, 0); end-- {
			if cache[prefixes[end]] {
				usage.CacheRead = max(usage.CacheRead, tokens[end])
			}
		}
	}
	for _, end := range ends {
		if tokens[end] >= 1024 {
			cache[prefixes[end]] = true
			usage.CacheWrite = tokens[end] - usage.CacheRead
		}
	}
	usage.Input = tokens[len(blocks)]
	return usage, len(ends)
}

// blocksOf reads a request to any of the three hosts.
func blocksOf(body []byte) (blocks []promptBlock) {
	var request struct {
		Tools      []any
		ToolConfig struct{ Tools []any }
		System     any
		Messages   []struct {
			Role    string
			Content any
			Calls   []any `json:"tool_calls"`
		}
	}
	must(0, json.Unmarshal(body, &request))
	add := func(role string, content any) {
		if text, ok := content.(string); ok {
			content = []any{map[string]any{"type": "text", "text": text}}
		}
		list, _ := content.([]any)
		for _, item := range list {
			block := item.(map[string]any)
			if block["cachePoint"] != nil {
				blocks[len(blocks)-1].marked = true
				continue
			}
			marked := block["cache_control"] != nil
			delete(block, "cache_control")
			blocks = append(blocks, promptBlock{role + string(must(json.Marshal(block))), marked})
		}
	}
	add("tool", append(request.Tools, request.ToolConfig.Tools...))
	add("system", request.System)
	for _, m := range request.Messages {
		add(m.Role, m.Content)
		add(m.Role, m.Calls)
	}
	return blocks
}

// A cachingHost is a model that only ever makes calls, and how its answers are written.
type cachingHost struct {
	format        provider.Format
	model         string
	call, answers string // the second takes the calls, and the tokens that were not cached, read, written, and all of them
}

var cachingHosts = []cachingHost{
	{
		provider.Anthropic, "claude-sonnet-4-6", `{"type":"tool_use","id":"c%d","name":"read","input":{}}`,
		`{"role":"assistant","content":[%[1]s],"stop_reason":"tool_use","usage":{"input_tokens":%[2]d,"cache_read_input_tokens":%[3]d,"cache_creation_input_tokens":%[4]d}}`,
	},
	{
		provider.Bedrock, "us.anthropic.claude-sonnet-4-6", `{"toolUse":{"toolUseId":"c%d","name":"read","input":{}}}`,
		`{"output":{"message":{"role":"assistant","content":[%[1]s]}},"stopReason":"tool_use","usage":{"inputTokens":%[2]d,"cacheReadInputTokens":%[3]d,"cacheWriteInputTokens":%[4]d}}`,
	},
	{
		provider.OpenAIChat, "anthropic/claude-sonnet-4.6", `{"id":"c%d","type":"function","function":{"name":"read","arguments":"{}"}}`,
		`{"choices":[{"message":{"role":"assistant","tool_calls":[%[1]s]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":%[5]d,"prompt_tokens_details":{"cached_tokens":%[3]d}}}`,
	},
}

// serve makes one call in most answers. In every fifth it makes 12, which with their results are more than a marker looks back over.
func (host cachingHost) serve(t *testing.T) *httptest.Server {
	cache := promptCache{}
	step := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u, markers := cache.use(blocksOf(must(io.ReadAll(r.Body))))
		if markers > 4 {
			t.Errorf("step %d has %d markers", step, markers)
		}
		step++
		calls := []string{fmt.Sprintf(host.call, step*100)}
		for step%5 == 0 && len(calls) < 12 {
			calls = append(calls, fmt.Sprintf(host.call, step*100+len(calls)))
		}
		must(fmt.Fprintf(w, host.answers, strings.Join(calls, ","), u.Input-u.CacheRead-u.CacheWrite, u.CacheRead, u.CacheWrite, u.Input))
	}))
	t.Cleanup(server.Close)
	return server
}

// shareRead runs a tool loop of 50 steps, and returns the share of its input tokens that were read from the cache.
func (host cachingHost) shareRead(t *testing.T, cache bool) float64 {
	server := host.serve(t)
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Read every file."))
	opts := history.ExportOptions{Model: host.model, System: strings.Repeat("Be careful. ", 500), Tools: []canonical.Tool{{Name: "read"}}, Cache: cache}
	for step := range 50 {
		req := export(t, c, host.format, opts)
		resp := must(server.Client().Post(server.URL, "application/json", bytes.NewReader(req.Body)))
		answer := must(c.AppendResponse(background, req, resp.Body))
		ok(t, resp.Body.Close())
		for _, call := range answer.Calls() {
			say(c, canonical.Result(call.ID, fmt.Sprint("File ", step), canonical.Text(strings.Repeat("A line of code.\n", 100))))
		}
	}
	usage := must(c.Info(background)).Usage
	return float64(usage.CacheRead) / float64(usage.Input)
}

func TestCacheIsReadInAToolLoop(t *testing.T) {
	for _, host := range cachingHosts {
		t.Run(string(host.format), func(t *testing.T) {
			equal(t, host.shareRead(t, false), 0)
			share := host.shareRead(t, true)
			t.Logf("%.1f%% of input tokens were read from the cache", share*100)
			if share < 0.9 {
				t.Fail()
			}
		})
	}
}
