package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/wire"
)

// ReadResult reads the result of tools/call, or the response around it, as the answer to a call.
func ReadResult(callID string, v *jsonx.Value) (canonical.Turn, error) {
	result, failure := Unwrap(v)
	if failure != nil {
		return canonical.ErrorResult(callID, failure.Error()), nil //nolint:nilerr // the model is to read it
	}
	if err := checkResult(result); err != nil {
		return canonical.Turn{}, err
	}
	var blocks []canonical.Block
	for i, item := range result.Get("content").Items() {
		read, err := readContent(item)
		if err != nil {
			return canonical.Turn{}, fmt.Errorf("content[%d]: %w", i, err)
		}
		blocks = append(blocks, read...)
	}
	structured := result.Field("structuredContent")
	holdsIt := func(b canonical.Block) bool { return holds(b.Text, structured) }
	if !structured.Missing() && !slices.ContainsFunc(blocks, holdsIt) {
		blocks = append(blocks, canonical.Text(structured.JSON()))
	}
	turn := canonical.Result(callID, "", blocks...)
	turn.Blocks[0].IsError = result.Field("isError").True()
	return turn, nil
}

func checkResult(result *jsonx.Value) error {
	kind := result.Field("resultType").Str()
	content, isError := result.Get("content"), result.Field("isError")
	switch {
	case kind != "" && kind != "complete":
		return fmt.Errorf("the call has not finished: its resultType is %.40q", kind)
	case content == nil && result.Field("structuredContent") == nil:
		return errors.New(`this is no result of an MCP tool: want an object with "content" or "structuredContent"`)
	case !content.Missing() && content.Kind() != jsonx.Array:
		return fmt.Errorf("content: want a list, not %s", content.Kind())
	case !isError.Missing() && isError.Kind() != jsonx.Bool:
		return fmt.Errorf("isError: want a boolean, not %s", isError.Kind())
	}
	return nil
}

// holds reports whether a text says what structured content does. Python's SDK
// puts a value that is no object under "result", and has only the value in the text.
func holds(text string, structured *jsonx.Value) bool {
	spells := func(v *jsonx.Value) bool {
		_, err := jsonx.ParseString(text)
		return text == v.Literal() || err == nil && jsonx.Normal(text) == jsonx.Normal(v.JSON())
	}
	wrapped := structured.Get("result")
	return spells(structured) || len(structured.Members()) == 1 && !wrapped.Missing() && spells(wrapped)
}

func readContent(v *jsonx.Value) ([]canonical.Block, error) {
	switch kind := v.Get("type").Str(); kind {
	case "":
		return nil, errors.New(`want an object with a "type"`)
	case "text":
		if v.Get("text").Kind() != jsonx.String {
			return nil, fmt.Errorf("text: want a string, not %s", v.Get("text").Kind())
		}
		return []canonical.Block{canonical.Text(v.Get("text").Str())}, nil
	case "image", "audio":
		block, err := readMedia(v, "data", kind+"/*")
		return []canonical.Block{block}, err
	case "resource":
		return readResource(v.Get("resource"))
	case "resource_link":
		return []canonical.Block{canonical.Text(describe("resource link", v))}, nil
	default:
		return []canonical.Block{canonical.Text(v.JSON())}, nil
	}
}

// readMedia reads the base64 that v has under key. mimeType is its type, if v names none.
func readMedia(v *jsonx.Value, key, mimeType string) (canonical.Block, error) {
	data := v.Get(key)
	if data.Kind() != jsonx.String {
		return canonical.Block{}, fmt.Errorf("%s: want base64, not %s", key, data.Kind())
	}
	encoded := data.Str()
	if _, err := media.DecodeBase64(encoded); err != nil {
		return canonical.Block{}, fmt.Errorf("%s: %w", key, err)
	}
	return wire.MediaBlock(cmp.Or(v.Field("mimeType").Str(), mimeType), encoded, ""), nil
}

func readResource(v *jsonx.Value) ([]canonical.Block, error) {
	if v.Kind() != jsonx.Object {
		return nil, fmt.Errorf("resource: want an object, not %s", v.Kind())
	}
	blocks := []canonical.Block{canonical.Text(describe("resource", v))}
	if v.Get("blob").Empty() {
		return blocks, nil
	}
	blob, err := readMedia(v, "blob", "application/octet-stream")
	return append(blocks, blob), err
}

// describe returns a resource or a link as text: a line that names it, then what it says of itself, then any text that it holds.
func describe(kind string, v *jsonx.Value) string {
	text := "[" + kind + ": " + v.Get("uri").Str() + "]"
	for _, key := range []string{"name", "title", "description", "mimeType", "size"} {
		if member := v.Field(key); !member.Empty() {
			text += "\n" + key + ": " + member.Literal()
		}
	}
	if body := v.Get("text"); !body.Empty() {
		text += "\n\n" + body.Literal()
	}
	return text
}
