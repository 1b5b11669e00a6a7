package replay

import (
	"bytes"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/provider"
)

// forStorage returns a request's body as a recorder stores it.
func forStorage(format provider.Format, data []byte) ([]byte, error) {
	body, err := jsonx.Parse(data)
	if err != nil {
		return nil, err
	}
	dropCredentials(body)
	if contents := body.Get("contents"); format == provider.Gemini && contents.Kind() == jsonx.Array {
		contents.Replace(jsonx.List(joinChunks(contents.Items())...))
	}
	return body.Append(nil), nil
}

// dropCredentials removes the keys and headers that a body carries for gateways and MCP servers.
func dropCredentials(body *jsonx.Value) {
	body.Delete("api_key", "headers", "extra_headers")
	for _, server := range body.Get("mcp_servers").Items() {
		server.Delete("authorization_token")
	}
	for _, tool := range body.Get("tools").Items() {
		tool.Delete("authorization", "headers")
		for _, server := range tool.Field("mcpServers").Items() {
			server.Field("streamableHttpTransport").Delete("headers")
		}
	}
}

// joinChunks makes one content of each run of the model's. Google's SDKs send a streamed
// answer back as a content for each chunk, which would not match the answer as it was stored.
func joinChunks(contents []*jsonx.Value) []*jsonx.Value {
	var joined []*jsonx.Value
	for len(contents) > 0 {
		n := 0
		for n < len(contents) && contents[n].Get("role").Str() == "model" {
			n++
		}
		if n > 1 {
			joined = append(joined, assemble(contents[:n])...)
		} else {
			joined = append(joined, contents[0])
		}
		contents = contents[max(n, 1):]
	}
	return joined
}

// assemble reads contents as the stream that they came in. What is none stays as it is.
func assemble(contents []*jsonx.Value) []*jsonx.Value {
	chunks := []byte("[")
	for _, content := range contents {
		chunks = append(content.Append(append(chunks, `{"candidates":[{"content":`...)), "}]},"...)
	}
	chunks = append(chunks, `{"candidates":[{"finishReason":"STOP"}]}]`...)
	response, _, err := stream.Read(string(provider.Gemini), bytes.NewReader(chunks), nil)
	if whole := response.Get("candidates").First().Get("content"); err == nil && whole != nil {
		return []*jsonx.Value{whole}
	}
	return contents
}
