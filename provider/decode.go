package provider

import (
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/mcp"
	"github.com/histstore/histstore/internal/wire"
)

// ErrUndetected is the error for JSON whose format cannot be told from its shape.
var ErrUndetected = formats.ErrUndetected

// Decode reads a request body, a bare list of messages, or the canonical format.
// If f is empty it is detected. The turns of a request share one
// [canonical.Setup], which holds its model, tools and other settings.
//
// It fails where the format does not account for the input, so that text, a call or a result would be
// lost in an unknown block or field. In what is plainly a provider's request, those are kept for that
// provider. In any other input, fields that no provider has are an app's, and become metadata.
func Decode(f Format, data []byte) (canonical.Conversation, error) {
	var c canonical.Conversation
	body, err := jsonx.Parse(data)
	if err != nil {
		return c, err
	}
	if isCanonical(body) && (f == "" || f == Canonical) {
		return c, c.UnmarshalJSON(data)
	}
	if f == Canonical {
		return c, errors.New(`this is not the canonical format: it has no "histstore" version`)
	}
	in := formats.Input{Body: body}
	if f != "" {
		in.Format, err = formats.Lookup(string(f))
		if err != nil {
			return c, err
		}
	}
	return in.Read()
}

func isCanonical(body *jsonx.Value) bool { return body.Get("histstore") != nil }

func lookupOrDetect(f Format, body *jsonx.Value) (*wire.Format, error) {
	if f == "" {
		return formats.Detect(body)
	}
	return formats.Lookup(string(f))
}

// DecodeTools reads tool definitions: a list as a format has it under "tools",
// or a request that holds one. If f is empty it is detected. This is also how to
// give a provider's own tools, or fields such as "input_examples", which then go to that
// format alone. A definition that is not understood is an error.
//
// If f is empty it also reads an MCP server's tools: the result of tools/list, the JSON-RPC
// response around it, or its list alone. Of each it keeps what a model is sent: the name, the
// description or else the title, and the input schema. If the result has a nextCursor,
// decode the further pages too, and join the lists.
func DecodeTools(f Format, data []byte) ([]canonical.Tool, error) {
	v, err := jsonx.Parse(data)
	if err != nil {
		return nil, err
	}
	tools, err := readTools(f, v)
	if err != nil {
		return nil, err
	}
	return append([]canonical.Tool{}, tools...), nil // never nil, which would mean the conversation's last tools
}

func readTools(f Format, v *jsonx.Value) ([]canonical.Tool, error) {
	v, err := mcp.Unwrap(v)
	if err != nil {
		return nil, err
	}
	list := toolListIn(v)
	if list.Kind() != jsonx.Array {
		return nil, errors.New(`want a list of tools, or an object with "tools"`)
	}
	if f == "" && slices.ContainsFunc(list.Items(), mcp.IsTool) {
		return mcp.ReadTools(list)
	}
	format := formats.DetectTools(list)
	if f != "" {
		format, err = formats.Lookup(string(f))
		if err != nil {
			return nil, err
		}
	}
	if old := format.Layout.OldTools; old != "" && !v.Get(old).Empty() {
		return nil, fmt.Errorf(`there are tools under %q too; move them to "tools"`, old)
	}
	if err := formats.ConfirmTools(format, list); err != nil {
		return nil, err
	}
	return format.ReadToolsStrictly(list)
}

// toolListIn returns the tools of a request in any format, or else v.
func toolListIn(v *jsonx.Value) *jsonx.Value {
	for _, f := range formats.All {
		if list := f.Layout.Tools.Get(v); list != nil {
			return list
		}
	}
	return v
}

// DecodeMCPResult reads the result of an MCP server's tools/call, or the JSON-RPC response
// around it, as the turn that answers a call. callID is as for [canonical.Result].
//
// Images, audio and binary resources become attachments. Text resources and links become text
// under their URI. Structured content is added as JSON, unless a text holds it already, and
// content of an unknown type stays as its JSON. A result with isError, or a JSON-RPC error,
// gives an error result, for the model to read.
func DecodeMCPResult(callID string, data []byte) (canonical.Turn, error) {
	v, err := jsonx.Parse(data)
	if err != nil {
		return canonical.Turn{}, err
	}
	return mcp.ReadResult(callID, v)
}
