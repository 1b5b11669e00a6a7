package anthropic

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// ReadUsage reads the usage of an answer. The API counts cached tokens apart from the input, so they are added to it.
func ReadUsage(usage *jsonx.Value) canonical.Usage {
	read := usage.Get("cache_read_input_tokens").Int()
	written := usage.Get("cache_creation_input_tokens").Int()
	return canonical.Usage{
		Input:      usage.Get("input_tokens").Int() + read + written,
		Output:     usage.Get("output_tokens").Int(),
		CacheRead:  read,
		CacheWrite: written,
		Reasoning:  usage.Get("output_tokens_details", "thinking_tokens").Int(),
	}
}

// readBilling gives an answer its usage and its billing.
func readBilling(a *wire.Answer, response *jsonx.Value) {
	usage := response.Get("usage")
	a.Billing.ResponseID = response.Get("id").Str()
	a.Billing.Tier = usage.Get("service_tier").Str()
	if speed := usage.Get("speed").Str(); speed != "" && speed != "standard" {
		a.Billing.Tier = speed
	}
	for _, block := range response.Get("content").Items() {
		a.AddServerCall(serverToolOf(block))
	}
	a.TakeCounters(usage.Get("server_tool_use"))

	addUsage(a, usage)
	for _, iteration := range usage.Get("iterations").Items() {
		// Both kinds are billed, but the totals leave them out.
		switch iteration.Get("type").Str() {
		case compaction:
			addUsage(a, iteration)
		case "advisor_message":
			addAdvisor(a, iteration)
		}
	}
}

func addUsage(a *wire.Answer, usage *jsonx.Value) {
	a.Usage = a.Usage.Add(ReadUsage(usage))
	a.Billing.CacheWriteHour += usage.Get("cache_creation", "ephemeral_1h_input_tokens").Int()
}

// addAdvisor counts an advisor by its tokens. It stays a mere call in a stream that was cut before those.
func addAdvisor(a *wire.Answer, iteration *jsonx.Value) {
	if a.Billing.Advisors == nil {
		a.Billing.Advisors = map[string]canonical.Usage{}
	}
	model := iteration.Get("model").Str()
	a.Billing.Advisors[model] = a.Billing.Advisors[model].Add(ReadUsage(iteration))
	a.SetServerCalls("advisor", 0)
}

// serverToolOf returns the provider's tool that a block calls, or "". The variants of a tool share a name.
func serverToolOf(block *jsonx.Value) string {
	kind := block.Get("type").Str()
	name := block.Get("name").Str()
	switch {
	case kind == "mcp_tool_use":
		return "mcp"
	case kind != "server_tool_use":
		return ""
	case strings.HasSuffix(name, "code_execution"):
		return "code_execution"
	case strings.HasPrefix(name, "tool_search"):
		return "tool_search"
	}
	return name
}
