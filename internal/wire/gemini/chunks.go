package gemini

import (
	"bytes"
	"fmt"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// joinChunks makes one content of each run of the model's. Google's SDKs send a streamed
// answer back as a content for each chunk, which would not match the answer as it was stored.
func joinChunks(body *jsonx.Value) {
	history := body.Get("contents")
	if history.Kind() != jsonx.Array {
		return
	}
	var joined []*jsonx.Value
	for contents := history.Items(); len(contents) > 0; {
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
	history.Replace(jsonx.List(joined...))
}

// assemble reads contents as the stream that they came in. If they are none, they stay as they are.
func assemble(contents []*jsonx.Value) []*jsonx.Value {
	chunks := []byte("[")
	for _, content := range contents {
		chunks = fmt.Appendf(chunks, `{"candidates":[{"content":%s}]},`, content.JSON())
	}
	chunks = append(chunks, `{"candidates":[{"finishReason":"STOP"}]}]`...)
	response, _, err := stream.Read([]stream.Format{{Name: family.Name, Protocol: protocol}}, "", bytes.NewReader(chunks), nil)
	if whole := response.Get("candidates").First().Get("content"); err == nil && whole != nil {
		return []*jsonx.Value{whole}
	}
	return contents
}
