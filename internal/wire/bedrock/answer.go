package bedrock

import (
	"net/url"
	"path"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

var protocol = &stream.Protocol{
	Recognizes:  recognizes,
	IsResponse:  stream.Has("output"),
	Assemble:    newAssembler,
	Write:       writeStream,
	ContentType: stream.Frames,
}

func recognizes(e stream.Event) bool {
	kind := e.Kind()
	isEvent := kind == "messageStart" || kind == "messageStop" || strings.HasPrefix(kind, "contentBlock")
	return isEvent || e.Data.Get("output", "message") != nil
}

func readAnswer(response *jsonx.Value) wire.Answer {
	usage := response.Get("usage")
	read := usage.Get("cacheReadInputTokens").Int()
	written := usage.Get("cacheWriteInputTokens").Int()
	a := wire.Answer{
		Entries: wire.AssistantEntry(response.Get("output", "message"), "assistant", "content"),
		Stop:    response.Get("stopReason").Str(),
		Usage: canonical.Usage{
			Input:      usage.Get("inputTokens").Int() + read + written,
			Output:     usage.Get("outputTokens").Int(),
			CacheRead:  read,
			CacheWrite: written,
		},
	}
	readBilling(&a, response)
	return a
}

func writeAnswer(_ string, a wire.Answer) *jsonx.Value {
	u := a.Usage
	response := wire.Build(`{"output":{"message":{"role":"assistant","content":[]}},"stopReason":%s,"metrics":{"latencyMs":0},`+
		`"usage":{"inputTokens":%d,"outputTokens":%d,"totalTokens":%d,"cacheReadInputTokens":%d,"cacheWriteInputTokens":%d}}`,
		a.Stop, max(u.Input-u.CacheRead-u.CacheWrite, 0), u.Output, u.Input+u.Output, u.CacheRead, u.CacheWrite)
	response.Get("output", "message").Set("content", jsonx.List(a.Message("assistant").Get("content").Items()...))
	return response
}

func deliver(u *url.URL, _, response *jsonx.Value) (*jsonx.Value, bool) {
	return response, path.Base(u.Path) == "converse-stream"
}

func writeError(_ int, message string) *jsonx.Value {
	return wire.Build(`{"message":%s,"__type":"ValidationException"}`, message)
}
