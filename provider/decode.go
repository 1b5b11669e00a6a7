package provider

import (
	"errors"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// ErrUndetected is the error for JSON whose format cannot be told from its shape.
var ErrUndetected = formats.ErrUndetected

// Decode reads a request body, a bare list of messages, or the canonical format.
// If f is empty it is detected. The turns of a request share one
// [canonical.Setup], which holds its model, tools and other settings.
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
	format, err := lookupOrDetect(f, body)
	if err != nil {
		return c, err
	}
	if f != "" {
		if err := formats.Confirm(format, body); err != nil {
			return c, err
		}
	}
	turns, err := format.ReadRequest(body)
	if err != nil {
		return c, err
	}
	if len(turns) == 0 {
		return c, errors.New("there are no messages")
	}
	return canonical.Conversation{Turns: turns}, nil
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
// give a provider's own tools, or fields such as "strict", which then go to that
// format alone.
func DecodeTools(f Format, data []byte) ([]canonical.Tool, error) {
	v, err := jsonx.Parse(data)
	if err != nil {
		return nil, err
	}
	list := toolListIn(v)
	if list.Kind() != jsonx.Array {
		return nil, errors.New(`want a list of tools, or an object with "tools"`)
	}
	format := formats.DetectTools(list)
	if f != "" {
		format, err = formats.Lookup(string(f))
		if err != nil {
			return nil, err
		}
	}
	tools, err := format.ReadTools(list)
	return append([]canonical.Tool{}, tools...), err // never nil, which would mean the conversation's last tools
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
