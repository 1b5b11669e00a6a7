// Package mcp reads what a server of the Model Context Protocol says of its tools: their list, and their results.
//
// MCP is no format, as no model is sent it. So what is read here keeps no template, and is alike for every target.
package mcp

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// Unwrap returns the result in a JSON-RPC response, or its error. It returns any other value as it is.
func Unwrap(v *jsonx.Value) (*jsonx.Value, error) {
	if v.Get("jsonrpc") == nil {
		return v, nil
	}
	failure := v.Get("error")
	if failure.Missing() {
		return v.Get("result"), nil
	}
	cause := cmp.Or(failure.Get("message"), failure).Literal() + " " + failure.Get("data").Literal()
	return nil, fmt.Errorf("MCP error %s: %s", failure.Get("code").Str(), strings.TrimSpace(cause))
}

// IsTool reports whether a definition is in MCP's shape.
func IsTool(tool *jsonx.Value) bool { return tool.Get("inputSchema") != nil && tool.Get("type") == nil }

// ReadTools reads a list of tools. It changes list.
func ReadTools(list *jsonx.Value) ([]canonical.Tool, error) { return toolList.ReadToolsStrictly(list) }

// toolList has as much of a format as reading tools needs.
var toolList = &wire.Format{
	Name:  "MCP",
	Read:  wire.Reading{Tool: readTool},
	Forms: wire.Forms{Tool: wire.Form(`{"name":$name,"description":$description,"inputSchema":$schema}`)},
}

func readTool(r *wire.Reader, v *jsonx.Value) []canonical.Tool {
	if kind := v.Get("type").Str(); kind != "" {
		r.Fail("a tool of the type %.40q is in a list of MCP tools, which have none", kind)
	}
	if member := foreignMember(v.Get("inputSchema")); member != nil {
		r.Fail("the inputSchema of %.80q is no JSON Schema of an object: it has %.40q, and no type", v.Get("name").Str(), member.Name)
	}
	tool := r.Function(v, v, "inputSchema")
	description := cmp.Or(tool.Description, v.Get("title").Str(), v.Get("annotations", "title").Str())
	return []canonical.Tool{{Name: tool.Name, Description: description, Parameters: tool.Parameters}}
}

// foreignMember returns the member by which a value wraps a schema, or lists arguments without one. It is nil for a schema.
func foreignMember(schema *jsonx.Value) *jsonx.Value {
	if schema.Any("type", "properties", "additionalProperties", "$schema", "$ref", "allOf", "anyOf", "oneOf") != nil {
		return nil
	}
	for _, member := range schema.Members() {
		if member.Kind() == jsonx.Object {
			return member
		}
	}
	return nil
}
