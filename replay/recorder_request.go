package replay

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// forStorage returns a request's body as a recorder stores it.
func forStorage(format *wire.Format, data []byte) ([]byte, error) {
	body, err := jsonx.Parse(data)
	if err != nil {
		return nil, err
	}
	dropCredentials(body)
	if format.Read.Normalize != nil {
		format.Read.Normalize(body)
	}
	return body.Append(nil), nil
}

// dropCredentials removes the keys and headers that a body carries for gateways and MCP servers.
// It looks for all of them in every format, as gateways take one vendor's fields in another's request.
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
